// Our logic as AWS's shell wants it. The list of ports comes from AWS's kit.
//
//   BAR0 -- OCL -------------------------+
//                                        +-- clocked_pipeline
//   BAR4 -- PCIS -- window -- mover -----+
module cl_fpga_gym
  import window_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
`include "cl_ports.vh"
    /* verilator lint_on UNUSEDSIGNAL */
);

`include "cl_id_defines.vh"

  assign cl_sh_id0 = `CL_SH_ID0;
  assign cl_sh_id1 = `CL_SH_ID1;

  // The port `reset` is JTAG's. The shell's reset has far to go, so it gets a register.
  logic running;

  always_ff @(posedge clk_main_a0) running <= rst_main_n;

  order_t order;
  receipt_t receipt;
  window_beat_t beat;
  data_t outgoing, incoming;
  strobe_t m_axi_wstrb;
  logic [63:0] address;
  logic [7:0] len;
  logic [3:0] unused_bid, unused_rid;
  logic [1:0] m_axi_bresp, m_axi_rresp;
  logic arrives, m_axi_wlast, m_axi_rlast;
  logic m_axi_awvalid, m_axi_wvalid, m_axi_bvalid, m_axi_arvalid, m_axi_rvalid;
  logic m_axi_awready, m_axi_wready, m_axi_bready, m_axi_arready, m_axi_rready;

  window buffers (
      .clock(clk_main_a0), .reset(!running),
      .awid(sh_cl_dma_pcis_awid), .awaddr(sh_cl_dma_pcis_awaddr), .awlen(sh_cl_dma_pcis_awlen),
      .awvalid(sh_cl_dma_pcis_awvalid), .awready(cl_sh_dma_pcis_awready),
      .wdata(sh_cl_dma_pcis_wdata), .wstrb(sh_cl_dma_pcis_wstrb),
      .wvalid(sh_cl_dma_pcis_wvalid), .wready(cl_sh_dma_pcis_wready),
      .bid(cl_sh_dma_pcis_bid), .bvalid(cl_sh_dma_pcis_bvalid), .bready(sh_cl_dma_pcis_bready),
      .arid(sh_cl_dma_pcis_arid), .araddr(sh_cl_dma_pcis_araddr), .arlen(sh_cl_dma_pcis_arlen),
      .arvalid(sh_cl_dma_pcis_arvalid), .arready(cl_sh_dma_pcis_arready),
      .rid(cl_sh_dma_pcis_rid), .rdata(cl_sh_dma_pcis_rdata), .rlast(cl_sh_dma_pcis_rlast),
      .rvalid(cl_sh_dma_pcis_rvalid), .rready(sh_cl_dma_pcis_rready),
      .*
  );

  assign {cl_sh_dma_pcis_bresp, cl_sh_dma_pcis_rresp} = {2{card_pkg::AXI_OKAY}};

  mover transfers (.clock(clk_main_a0), .reset(!running), .*);

  localparam logic [2:0] FULL_WIDTH = 3'($clog2(BEAT_BYTES));
  localparam logic [1:0] INCREMENTING = 2'b01;

  clocked_pipeline clocked (
      .axi_aclk(clk_main_a0), .axi_aresetn(running),
      .m_axi_awid(4'd0), .m_axi_awaddr(address), .m_axi_awlen(len),
      .m_axi_awsize(FULL_WIDTH), .m_axi_awburst(INCREMENTING),
      .m_axi_wdata(outgoing), .m_axi_bid(unused_bid),
      .m_axi_arid(4'd0), .m_axi_araddr(address), .m_axi_arlen(len),
      .m_axi_arsize(FULL_WIDTH), .m_axi_arburst(INCREMENTING),
      .m_axi_rdata(incoming), .m_axi_rid(unused_rid),
      .m_axil_awaddr(ocl_cl_awaddr),
      .m_axil_awvalid(ocl_cl_awvalid), .m_axil_awready(cl_ocl_awready),
      .m_axil_wdata(ocl_cl_wdata), .m_axil_wstrb(ocl_cl_wstrb),
      .m_axil_wvalid(ocl_cl_wvalid), .m_axil_wready(cl_ocl_wready),
      .m_axil_bresp(cl_ocl_bresp),
      .m_axil_bvalid(cl_ocl_bvalid), .m_axil_bready(ocl_cl_bready),
      .m_axil_araddr(ocl_cl_araddr),
      .m_axil_arvalid(ocl_cl_arvalid), .m_axil_arready(cl_ocl_arready),
      .m_axil_rdata(cl_ocl_rdata), .m_axil_rresp(cl_ocl_rresp),
      .m_axil_rvalid(cl_ocl_rvalid), .m_axil_rready(ocl_cl_rready),
      .*
  );

`include "unused_ports.vh"

endmodule
