// What every board outside AWS shares: AMD's XDMA core, and `pipeline` behind it.
module pcie_shell
  import board_pkg::*;
  import build_pkg::*;
(
    input  logic                  sys_clk,
`ifdef ULTRASCALE
    input  logic                  sys_clk_gt,
`endif
    input  logic                  pcie_reset_n,
    input  logic [PCIE_WIDTH-1:0] pci_exp_rxp,
    input  logic [PCIE_WIDTH-1:0] pci_exp_rxn,
    output logic [PCIE_WIDTH-1:0] pci_exp_txp,
    output logic [PCIE_WIDTH-1:0] pci_exp_txn
);

  logic axi_aclk, axi_aresetn;

  logic [3:0] m_axi_awid, m_axi_bid, m_axi_arid, m_axi_rid;
  logic [63:0] m_axi_awaddr, m_axi_araddr;
  logic [7:0] m_axi_awlen, m_axi_arlen;
  logic [2:0] m_axi_awsize, m_axi_arsize;
  logic [1:0] m_axi_awburst, m_axi_arburst, m_axi_bresp, m_axi_rresp, m_axil_bresp, m_axil_rresp;
  logic [BUS_BITS-1:0] m_axi_wdata, m_axi_rdata;
  logic [BUS_BITS/8-1:0] m_axi_wstrb;
  logic [31:0] m_axil_awaddr, m_axil_araddr, m_axil_wdata, m_axil_rdata;
  logic [3:0] m_axil_wstrb;
  logic m_axi_wlast, m_axi_rlast;
  logic m_axi_awvalid, m_axi_wvalid, m_axi_bvalid, m_axi_arvalid, m_axi_rvalid;
  logic m_axi_awready, m_axi_wready, m_axi_bready, m_axi_arready, m_axi_rready;
  logic m_axil_awvalid, m_axil_wvalid, m_axil_bvalid, m_axil_arvalid, m_axil_rvalid;
  logic m_axil_awready, m_axil_wready, m_axil_bready, m_axil_arready, m_axil_rready;

  // The outputs that are left out differ between the core's versions, and none is needed.
  /* verilator lint_off PINMISSING */
  xdma_0 xdma (
`ifdef ULTRASCALE
      .sys_clk_gt,
`endif
      .sys_clk, .sys_rst_n(pcie_reset_n), .axi_aclk, .axi_aresetn, .usr_irq_req(1'b0),
      .pci_exp_rxp, .pci_exp_rxn, .pci_exp_txp, .pci_exp_txn,
      .m_axi_awid, .m_axi_awaddr, .m_axi_awlen, .m_axi_awsize, .m_axi_awburst, .m_axi_awvalid,
      .m_axi_awready, .m_axi_wdata, .m_axi_wstrb, .m_axi_wlast, .m_axi_wvalid, .m_axi_wready,
      .m_axi_bid, .m_axi_bresp, .m_axi_bvalid, .m_axi_bready, .m_axi_arid, .m_axi_araddr,
      .m_axi_arlen, .m_axi_arsize, .m_axi_arburst, .m_axi_arvalid, .m_axi_arready, .m_axi_rid,
      .m_axi_rdata, .m_axi_rresp, .m_axi_rlast, .m_axi_rvalid, .m_axi_rready, .m_axil_awaddr,
      .m_axil_awvalid, .m_axil_awready, .m_axil_wdata, .m_axil_wstrb, .m_axil_wvalid,
      .m_axil_wready, .m_axil_bresp, .m_axil_bvalid, .m_axil_bready, .m_axil_araddr,
      .m_axil_arvalid, .m_axil_arready, .m_axil_rdata, .m_axil_rresp, .m_axil_rvalid,
      .m_axil_rready
  );
  /* verilator lint_on PINMISSING */

  clocked_pipeline clocked (.*);

endmodule
