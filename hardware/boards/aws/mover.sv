// Stands where a DMA engine would: it carries out an order as one burst between `window` and the
// pipeline, however long the pipeline makes it wait.
module mover
  import window_pkg::*;
(
    input logic clock,
    input logic reset,

    input  order_t       order,    // which holds still while it is pending
    output receipt_t     receipt,
    output window_beat_t beat,
    output logic         arrives,

    output logic    [63:0] address,
    output logic    [ 7:0] len,
    output logic           m_axi_awvalid, m_axi_arvalid,
    input  logic           m_axi_awready, m_axi_arready,
    output strobe_t        m_axi_wstrb,
    output logic           m_axi_wlast, m_axi_wvalid,
    input  logic           m_axi_wready,
    input  logic    [ 1:0] m_axi_bresp, m_axi_rresp,
    input  logic           m_axi_bvalid, m_axi_rvalid, m_axi_rlast,
    output logic           m_axi_bready, m_axi_rready
);

  enum logic [2:0] {IDLE, ASK, FETCH, WAIT, SEND, CONFIRM, RECEIVE, FINISH} state;

  logic [7:0] finished_tag;
  logic refused;

  wire offset_t first = offset_t'(order.address);
  wire strobe_t from_first = beat == first.beat ? '1 << first.lane : '1;
  wire strobe_t until_last = beat == order.last.beat ? '1 >> ~order.last.lane : '1;

  assign receipt = '{refused: refused, pending: order.tag != finished_tag, tag: order.tag};

  always_ff @(posedge clock) begin
    m_axi_wstrb <= from_first & until_last;
    m_axi_wlast <= beat == order.last.beat;
    case (state)
      IDLE: if (receipt.pending) state <= ASK;
      ASK: begin
        beat <= first.beat;
        if (m_axi_awvalid && m_axi_awready) state <= FETCH;
        if (m_axi_arvalid && m_axi_arready) state <= RECEIVE;
      end
      FETCH: state <= WAIT;
      WAIT: state <= SEND;
      SEND: begin
        if (m_axi_wready) begin
          beat  <= beat + 1'b1;
          state <= m_axi_wlast ? CONFIRM : FETCH;
        end
      end
      CONFIRM: begin
        refused <= m_axi_bresp != card_pkg::AXI_OKAY;
        if (m_axi_bvalid) state <= FINISH;
      end
      RECEIVE: begin
        if (m_axi_rvalid) begin
          beat <= beat + 1'b1;
          refused <= m_axi_rresp != card_pkg::AXI_OKAY;  // a burst is refused whole
          if (m_axi_rlast) state <= FINISH;
        end
      end
      FINISH: begin
        finished_tag <= order.tag;
        state <= IDLE;
      end
    endcase
    if (reset) begin
      {finished_tag, refused} <= '0;
      state <= IDLE;
    end
  end

  assign address = 64'(order.address);
  assign len = order.last.beat - first.beat;
  assign m_axi_awvalid = state == ASK && order.to_card;
  assign m_axi_arvalid = state == ASK && !order.to_card;
  assign m_axi_wvalid = state == SEND;
  assign m_axi_bready = state == CONFIRM;
  assign m_axi_rready = state == RECEIVE;
  assign arrives = m_axi_rvalid && m_axi_rready;

endmodule
