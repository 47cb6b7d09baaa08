// Stands in for AWS's shell, around `cl_fpga_gym`. Its own ports are named as `pipeline`'s, so that
// the same masters can drive it. Like the real one, it times every access, and once one has taken
// 8 us, it answers every read with all ones.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSEDSIGNAL */
/* verilator public_flat_rw_on */
module shell (
    input clock, reset,
    output busy,
    output int slowest,  // the most clocks that any access has taken

    input [15:0] s_axi_awid, s_axi_arid,
    input [63:0] s_axi_awaddr, s_axi_araddr, s_axi_wstrb,
    input [7:0] s_axi_awlen, s_axi_arlen,
    input [2:0] s_axi_awsize, s_axi_arsize,
    input [1:0] s_axi_awburst, s_axi_arburst,
    input [511:0] s_axi_wdata,
    input s_axi_awvalid, s_axi_wvalid, s_axi_wlast, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output [15:0] s_axi_bid, s_axi_rid,
    output [1:0] s_axi_bresp, s_axi_rresp,
    output [511:0] s_axi_rdata,
    output s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid, s_axi_rlast,

    input [31:0] s_axil_awaddr, s_axil_araddr, s_axil_wdata,
    input [3:0] s_axil_wstrb,
    input s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output [31:0] s_axil_rdata,
    output [1:0] s_axil_bresp, s_axil_rresp,
    output s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid
);
/* verilator public_off */

  localparam int TIME_OUT = 2000;  // clocks of 4 ns

  // The wrapper is a clock late out of reset, and no real access comes so soon.
  logic awake;
  logic [3:0] ready, answers;
  logic [511:0] block;
  logic [31:0] register;
  int waits[4];

  always_ff @(posedge clock) awake <= !reset;

  wire heard = awake && !reset;

  assign {s_axi_awready, s_axi_arready, s_axil_awready, s_axil_arready} = awake ? ready : '0;
  assign {s_axi_bvalid, s_axi_rvalid, s_axil_bvalid, s_axil_rvalid} = heard ? answers : '0;
  assign {s_axi_rdata, s_axil_rdata} = slowest < TIME_OUT ? {block, register} : '1;
  assign busy = cl.clocked.unused_busy;

  /* verilator lint_off PINMISSING */
  cl_fpga_gym cl (
      .clk_main_a0(clock), .rst_main_n(!reset),
      .sh_cl_dma_pcis_awid(s_axi_awid), .sh_cl_dma_pcis_awaddr(s_axi_awaddr),
      .sh_cl_dma_pcis_awlen(s_axi_awlen),
      .sh_cl_dma_pcis_awvalid(s_axi_awvalid), .cl_sh_dma_pcis_awready(ready[3]),
      .sh_cl_dma_pcis_wdata(s_axi_wdata), .sh_cl_dma_pcis_wstrb(s_axi_wstrb),
      .sh_cl_dma_pcis_wvalid(s_axi_wvalid), .cl_sh_dma_pcis_wready(s_axi_wready),
      .cl_sh_dma_pcis_bid(s_axi_bid), .cl_sh_dma_pcis_bresp(s_axi_bresp),
      .cl_sh_dma_pcis_bvalid(answers[3]), .sh_cl_dma_pcis_bready(s_axi_bready),
      .sh_cl_dma_pcis_arid(s_axi_arid), .sh_cl_dma_pcis_araddr(s_axi_araddr),
      .sh_cl_dma_pcis_arlen(s_axi_arlen),
      .sh_cl_dma_pcis_arvalid(s_axi_arvalid), .cl_sh_dma_pcis_arready(ready[2]),
      .cl_sh_dma_pcis_rid(s_axi_rid), .cl_sh_dma_pcis_rdata(block),
      .cl_sh_dma_pcis_rresp(s_axi_rresp), .cl_sh_dma_pcis_rlast(s_axi_rlast),
      .cl_sh_dma_pcis_rvalid(answers[2]), .sh_cl_dma_pcis_rready(s_axi_rready),
      .ocl_cl_awaddr(s_axil_awaddr), .ocl_cl_awvalid(s_axil_awvalid), .cl_ocl_awready(ready[1]),
      .ocl_cl_wdata(s_axil_wdata), .ocl_cl_wstrb(s_axil_wstrb),
      .ocl_cl_wvalid(s_axil_wvalid), .cl_ocl_wready(s_axil_wready),
      .cl_ocl_bresp(s_axil_bresp), .cl_ocl_bvalid(answers[1]), .ocl_cl_bready(s_axil_bready),
      .ocl_cl_araddr(s_axil_araddr), .ocl_cl_arvalid(s_axil_arvalid), .cl_ocl_arready(ready[0]),
      .cl_ocl_rdata(register), .cl_ocl_rresp(s_axil_rresp),
      .cl_ocl_rvalid(answers[0]), .ocl_cl_rready(s_axil_rready)
  );
  /* verilator lint_on PINMISSING */

  wire [3:0] asks = {s_axi_awvalid, s_axi_arvalid, s_axil_awvalid, s_axil_arvalid};
  wire [3:0] takes = {s_axi_bready, s_axi_rready && s_axi_rlast, s_axil_bready, s_axil_rready};

  for (genvar i = 0; i < 4; i++) begin : g_channel
    stopwatch watch (
        .clock, .reset, .asked(asks[i]), .taken(awake && ready[i]),
        .answered(awake && answers[i] && takes[i]), .waited(waits[i])
    );
  end

  always_ff @(posedge clock) begin
    foreach (waits[i]) if (waits[i] > slowest) slowest <= waits[i];
    if (reset) slowest <= 0;
  end

endmodule

// How long a channel's oldest access has waited, from when its address was first offered.
module stopwatch (
    input clock, reset, asked, taken, answered,
    output int waited
);

  int now, starts[256];
  logic [7:0] oldest, next;
  logic is_counted;

  assign waited = oldest == next ? 0 : now - starts[oldest];

  always_ff @(posedge clock) begin
    now <= now + 1;
    is_counted <= asked && !taken;
    if (asked && !is_counted) {starts[next], next} <= {now, next + 8'd1};
    if (answered) oldest <= oldest + 8'd1;
    if (reset) {now, oldest, next, is_counted} <= '0;
  end

endmodule
