// The AXI-Lite port: the card's identity, its counters, the doorbell and the slots' statuses.
//
// It serves one access at a time, so a status read sees every doorbell answered before it.
// No read is refused: AMD's driver reads every BAR at 0x2000 and 0x3000 to find its own.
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
  logic [COUNTERS-1:0][31:0] counters;

  always_ff @(posedge clock) begin
    happened <= reset ? '0 : events;
    for (int i = 0; i < COUNTERS; i++) counters[i] <= reset ? '0 : counters[i] + 32'(happened[i]);
  end

  enum logic [2:0] {IDLE, ACCEPT, DECODE, ASK, RESPOND} state;

  logic [19:0] address;
  logic whole_word, failed;

  // Every register but the statuses, by its word's address.
  localparam int WORDS = 32'(REGISTER_MEMBERS) / 4 + 1;
  logic [2**$clog2(WORDS)-1:0][31:0] words;

  always_comb begin
    words = '0;
    words[REGISTER_MAGIC/4] = MAGIC;
    words[REGISTER_VERSION/4] = VERSION;
    words[REGISTER_LANES/4] = LANES;
    words[REGISTER_UNITS/4] = UNITS;
    words[REGISTER_BUS_BITS/4] = BUS_BITS;
    words[REGISTER_LATENCY/4] = LATENCY;
    words[REGISTER_CLOCK_KHZ/4] = CLOCK_KHZ;
    words[REGISTER_ENV/4+:$bits(ENV)/32] = ENV;
    words[REGISTER_FINGERPRINT/4+:$bits(FINGERPRINT)/32] = FINGERPRINT;
    words[REGISTER_COUNTERS/4+:COUNTERS] = counters;
    words[REGISTER_NETWORK/4+:$bits(NETWORK)/32] = NETWORK;
    words[REGISTER_OWN_WORDS/4] = OWN_WORDS;
    words[REGISTER_FOLD/4] = FOLD;
    words[REGISTER_MEMBERS/4] = MEMBERS;
  end

  wire is_word = 32'(address) < 4 * WORDS && address[1:0] == 0;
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
        s_axil_rdata <= is_word ? words[address[2+:$clog2(WORDS)]] : '0;
        failed <= ring;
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
  assign s_axil_rresp = AXI_OKAY;

endmodule
