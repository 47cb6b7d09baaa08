// The AXI-Lite port: the card's identity, its counters, the doorbell and the slots' statuses.
//
// It serves one access at a time, so a status read sees every doorbell answered before it.
module control
  import build_pkg::*;
  import card_pkg::*;
  import protocol_pkg::*;
(
    input logic clock,
    input logic reset,

    input  logic [19:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [19:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    output logic      ask,
    output logic      ring,
    output doorbell_t doorbell,
    input  logic      answered,
    input  status_t   status,
    input  logic      refused,

    input events_t events  // each adds one to the counter of its name
);

  localparam int COUNTERS = $bits(events_t);

  events_t happened;
  logic [31:0] counters[COUNTERS];

  always_ff @(posedge clock) begin
    happened <= reset ? '0 : events;
    for (int i = 0; i < COUNTERS; i++) counters[i] <= reset ? '0 : counters[i] + 32'(happened[i]);
  end

  enum logic [2:0] {IDLE, ACCEPT, DECODE, ASK, RESPOND} state;

  logic [19:0] address;
  logic whole_word, failed;

  // The register at `address`, unless it is a status.
  logic [31:0] value;
  logic known;

  always_comb begin
    known = 1'b1;
    value = '0;
    case (address)
      REGISTER_MAGIC: value = MAGIC;
      REGISTER_VERSION: value = VERSION;
      REGISTER_LANES: value = LANES;
      REGISTER_UNITS: value = UNITS;
      REGISTER_BUS_BITS: value = BUS_BITS;
      REGISTER_LATENCY: value = LATENCY;
      REGISTER_CLOCK_KHZ: value = CLOCK_KHZ;
      default: known = 1'b0;
    endcase
    for (int i = 0; i < 8; i++) begin
      if (address == REGISTER_ENV + 20'(4 * i)) {known, value} = {1'b1, ENV[32*i+:32]};
      if (address == REGISTER_FINGERPRINT + 20'(4 * i)) {known, value} = {1'b1, FINGERPRINT[32*i+:32]};
    end
    for (int i = 0; i < COUNTERS; i++) begin
      if (address == REGISTER_COUNTERS + 20'(4 * i)) {known, value} = {1'b1, counters[i]};
    end
  end

  wire is_status = address[19:16] == REGISTER_STATUS[19:16] && address[1:0] == 0;
  wire for_slots = (ring ? address == REGISTER_DOORBELL && whole_word : is_status)
      && 32'(doorbell.slot) < TILES;

  always_ff @(posedge clock) begin
    case (state)
      IDLE: begin
        ring <= s_axil_awvalid && s_axil_wvalid;
        if (s_axil_awvalid && s_axil_wvalid || s_axil_arvalid) state <= ACCEPT;
      end
      ACCEPT: begin
        address <= ring ? s_axil_awaddr : s_axil_araddr;
        whole_word <= s_axil_wstrb == '1;
        doorbell <= s_axil_wdata;
        if (!ring) doorbell.slot <= s_axil_araddr[15:2];
        state <= DECODE;
      end
      DECODE: begin
        s_axil_rdata <= value;
        failed <= ring || !known;
        state <= for_slots ? ASK : RESPOND;
      end
      ASK: begin
        s_axil_rdata <= 32'(status);
        failed <= refused;
        if (answered) state <= RESPOND;
      end
      default: if (ring ? s_axil_bready : s_axil_rready) state <= IDLE;
    endcase
    if (reset) state <= IDLE;
  end

  assign ask = state == ASK;
  assign s_axil_awready = state == ACCEPT && ring;
  assign s_axil_wready = s_axil_awready;
  assign s_axil_arready = state == ACCEPT && !ring;
  assign s_axil_bvalid = state == RESPOND && ring;
  assign s_axil_rvalid = state == RESPOND && !ring;
  assign s_axil_bresp = failed ? AXI_SLVERR : AXI_OKAY;
  assign s_axil_rresp = s_axil_bresp;

endmodule
