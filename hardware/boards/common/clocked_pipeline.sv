// `pipeline` on the clock that it was built for, behind ports on the shell's. `m_` signals are on
// the shell's clock and `s_` signals on the pipeline's. They are the same unless OWN_CLOCK is set.
module clocked_pipeline
  import board_pkg::*;
  import build_pkg::*;
(
    input logic axi_aclk,
    input logic axi_aresetn,

    input  logic [           3:0] m_axi_awid, m_axi_arid,
    input  logic [          63:0] m_axi_awaddr, m_axi_araddr,
    input  logic [           7:0] m_axi_awlen, m_axi_arlen,
    input  logic [           2:0] m_axi_awsize, m_axi_arsize,
    input  logic [           1:0] m_axi_awburst, m_axi_arburst,
    input  logic                  m_axi_awvalid, m_axi_arvalid,
    output logic                  m_axi_awready, m_axi_arready,
    input  logic [  BUS_BITS-1:0] m_axi_wdata,
    input  logic [BUS_BITS/8-1:0] m_axi_wstrb,
    input  logic                  m_axi_wlast, m_axi_wvalid,
    output logic                  m_axi_wready,
    output logic [           3:0] m_axi_bid, m_axi_rid,
    output logic [           1:0] m_axi_bresp, m_axi_rresp,
    output logic [  BUS_BITS-1:0] m_axi_rdata,
    output logic                  m_axi_rlast, m_axi_bvalid, m_axi_rvalid,
    input  logic                  m_axi_bready, m_axi_rready,

    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [31:0] m_axil_awaddr, m_axil_araddr,  // the registers take 1 MiB
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [31:0] m_axil_wdata,
    input  logic [ 3:0] m_axil_wstrb,
    input  logic        m_axil_awvalid, m_axil_wvalid, m_axil_arvalid,
    output logic        m_axil_awready, m_axil_wready, m_axil_arready,
    output logic [ 1:0] m_axil_bresp, m_axil_rresp,
    output logic [31:0] m_axil_rdata,
    output logic        m_axil_bvalid, m_axil_rvalid,
    input  logic        m_axil_bready, m_axil_rready
);

  logic axi_reset, clock, reset, unused_busy;

  logic [3:0] s_axi_awid, s_axi_bid, s_axi_arid, s_axi_rid;
  logic [63:0] s_axi_awaddr, s_axi_araddr;
  logic [7:0] s_axi_awlen, s_axi_arlen;
  logic [2:0] s_axi_awsize, s_axi_arsize;
  logic [1:0] s_axi_awburst, s_axi_arburst, s_axi_bresp, s_axi_rresp, s_axil_bresp, s_axil_rresp;
  logic [BUS_BITS-1:0] s_axi_wdata, s_axi_rdata;
  logic [BUS_BITS/8-1:0] s_axi_wstrb;
  logic [31:0] s_axil_wdata, s_axil_rdata;
  logic [3:0] s_axil_wstrb;
  logic s_axi_wlast, s_axi_rlast;
  logic s_axi_awvalid, s_axi_wvalid, s_axi_bvalid, s_axi_arvalid, s_axi_rvalid;
  logic s_axi_awready, s_axi_wready, s_axi_bready, s_axi_arready, s_axi_rready;
  logic s_axil_awvalid, s_axil_wvalid, s_axil_bvalid, s_axil_arvalid, s_axil_rvalid;
  logic s_axil_awready, s_axil_wready, s_axil_bready, s_axil_arready, s_axil_rready;
  logic [19:0] s_axil_awaddr, s_axil_araddr;

  pipeline card (.busy(unused_busy), .*);

  if (OWN_CLOCK) begin : g_own_clock
    logic locked;

    pipeline_clock mmcm (.clk_in1(axi_aclk), .resetn(axi_aresetn), .clk_out1(clock), .locked);

    xpm_cdc_async_rst #(.DEST_SYNC_FF(8), .RST_ACTIVE_HIGH(1)) until_locked (
        .src_arst(!locked),
        .dest_clk(clock),
        .dest_arst(reset)
    );

    // The shell leaves reset long before the MMCM locks. A FIFO needs both of its clocks to run
    // before its reset ends, so the shell's side waits for the pipeline's.
    xpm_cdc_sync_rst #(.DEST_SYNC_FF(8), .INIT(1)) until_running (
        .src_rst(reset),
        .dest_clk(axi_aclk),
        .dest_rst(axi_reset)
    );
  end else begin : g_same_clock
    assign clock = axi_aclk;
    assign reset = !axi_aresetn;
    assign axi_reset = reset;
  end

  crossing #(.BITS(81), .TO_CARD(1)) axi_aw (
      .in({m_axi_awid, m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst}),
      .in_valid(m_axi_awvalid), .in_ready(m_axi_awready),
      .out({s_axi_awid, s_axi_awaddr, s_axi_awlen, s_axi_awsize, s_axi_awburst}),
      .out_valid(s_axi_awvalid), .out_ready(s_axi_awready),
      .*
  );
  crossing #(.BITS(BUS_BITS + BUS_BITS / 8 + 1), .TO_CARD(1)) axi_w (
      .in({m_axi_wdata, m_axi_wstrb, m_axi_wlast}),
      .in_valid(m_axi_wvalid), .in_ready(m_axi_wready),
      .out({s_axi_wdata, s_axi_wstrb, s_axi_wlast}),
      .out_valid(s_axi_wvalid), .out_ready(s_axi_wready),
      .*
  );
  crossing #(.BITS(6), .TO_CARD(0)) axi_b (
      .in({s_axi_bid, s_axi_bresp}),
      .in_valid(s_axi_bvalid), .in_ready(s_axi_bready),
      .out({m_axi_bid, m_axi_bresp}),
      .out_valid(m_axi_bvalid), .out_ready(m_axi_bready),
      .*
  );
  crossing #(.BITS(81), .TO_CARD(1)) axi_ar (
      .in({m_axi_arid, m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst}),
      .in_valid(m_axi_arvalid), .in_ready(m_axi_arready),
      .out({s_axi_arid, s_axi_araddr, s_axi_arlen, s_axi_arsize, s_axi_arburst}),
      .out_valid(s_axi_arvalid), .out_ready(s_axi_arready),
      .*
  );
  crossing #(.BITS(BUS_BITS + 7), .TO_CARD(0)) axi_r (
      .in({s_axi_rid, s_axi_rdata, s_axi_rresp, s_axi_rlast}),
      .in_valid(s_axi_rvalid), .in_ready(s_axi_rready),
      .out({m_axi_rid, m_axi_rdata, m_axi_rresp, m_axi_rlast}),
      .out_valid(m_axi_rvalid), .out_ready(m_axi_rready),
      .*
  );
  crossing #(.BITS(20), .TO_CARD(1)) axil_aw (
      .in(m_axil_awaddr[19:0]),
      .in_valid(m_axil_awvalid), .in_ready(m_axil_awready),
      .out(s_axil_awaddr),
      .out_valid(s_axil_awvalid), .out_ready(s_axil_awready),
      .*
  );
  crossing #(.BITS(36), .TO_CARD(1)) axil_w (
      .in({m_axil_wdata, m_axil_wstrb}),
      .in_valid(m_axil_wvalid), .in_ready(m_axil_wready),
      .out({s_axil_wdata, s_axil_wstrb}),
      .out_valid(s_axil_wvalid), .out_ready(s_axil_wready),
      .*
  );
  crossing #(.BITS(2), .TO_CARD(0)) axil_b (
      .in(s_axil_bresp),
      .in_valid(s_axil_bvalid), .in_ready(s_axil_bready),
      .out(m_axil_bresp),
      .out_valid(m_axil_bvalid), .out_ready(m_axil_bready),
      .*
  );
  crossing #(.BITS(20), .TO_CARD(1)) axil_ar (
      .in(m_axil_araddr[19:0]),
      .in_valid(m_axil_arvalid), .in_ready(m_axil_arready),
      .out(s_axil_araddr),
      .out_valid(s_axil_arvalid), .out_ready(s_axil_arready),
      .*
  );
  crossing #(.BITS(34), .TO_CARD(0)) axil_r (
      .in({s_axil_rdata, s_axil_rresp}),
      .in_valid(s_axil_rvalid), .in_ready(s_axil_rready),
      .out({m_axil_rdata, m_axil_rresp}),
      .out_valid(m_axil_rvalid), .out_ready(m_axil_rready),
      .*
  );

endmodule
