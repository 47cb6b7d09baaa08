// The read half of the AXI4 port. Beats go through a pipeline that never stalls, into a queue
// with room for all that are under way.
module bus_reader
  import card_pkg::*;
  import protocol_pkg::*;
(
    input logic clock,
    input logic reset,

    input  axi_address_t       address,
    input  logic               s_axi_arvalid,
    output logic               s_axi_arready,
    output axi_id_t            s_axi_rid,
    output bus_data_t          s_axi_rdata,
    output logic         [1:0] s_axi_rresp,
    output logic               s_axi_rlast,
    output logic               s_axi_rvalid,
    input  logic               s_axi_rready,

    output logic      lanes_wanted,
    input  logic      lanes_granted,
    output bus_read_t bus_read,
    input  bus_data_t bus_data,       // COLUMN_CLOCKS after `bus_read`
    output logic      reading         // a burst is asked for and not yet delivered
);

  localparam int STAGES = $bits(tile_t);
  localparam int TILE_BEATS = RESULT_BYTES * TILE_LANES / BUS_BYTES;
  localparam int QUEUE_BEATS = 2 * (STAGES + COLUMN_CLOCKS + 4);

  logic valid, beats_pile_up, arrives;
  region_t region;
  beat_t beat;
  answer_t answer, arriving, given;
  bus_data_t data;
  logic [STAGES:0] lanes_under_way;
  logic [$clog2(QUEUE_BEATS)+1:0] open_bursts;

  wire for_lanes = valid && holds_lanes(region);
  wire moves = valid && !beats_pile_up && (lanes_granted || !for_lanes);

  burst #(.REGIONS(READABLE)) bursts (
      .address_valid(s_axi_arvalid),
      .address_ready(s_axi_arready),
      .ready(moves),
      .*
  );

  // A tile of results is no power of two long. Long division finds a beat's tile, a bit per clock.
  bus_read_t [STAGES:0] division;

  always_ff @(posedge clock) begin
    division[STAGES] <= '{valid: moves && !answer.refused, region: region, tile: '0, beat: beat};
    for (int digit = 0; digit < STAGES; digit++) begin
      automatic bus_read_t read = division[digit+1];
      if (read.region == REGION_RESULTS && 32'(read.beat) >= TILE_BEATS << digit) begin
        read.tile[digit] = 1'b1;
        read.beat -= beat_t'(TILE_BEATS << digit);
      end
      division[digit] <= read;
    end
    data <= bus_data;
  end

  assign bus_read = division[0];

  delay #(.BITS(1 + $bits(answer_t)), .CLOCKS(STAGES + COLUMN_CLOCKS + 2)) beside_data (
      .in ({moves, answer}),
      .out({arrives, arriving}),
      .*
  );

  fifo #(.BITS($bits({arriving, data})), .DEPTH(QUEUE_BEATS)) beats (
      .push(arrives),
      .push_data({arriving, data}),
      .half_full(beats_pile_up),
      .valid(s_axi_rvalid),
      .ready(s_axi_rready),
      .data({given, s_axi_rdata}),
      .*
  );

  assign s_axi_rid   = given.id;
  assign s_axi_rlast = given.last;
  assign s_axi_rresp = given.refused ? AXI_SLVERR : AXI_OKAY;

  wire opens = s_axi_arvalid && s_axi_arready;
  wire closes = s_axi_rvalid && s_axi_rready && s_axi_rlast;

  always_ff @(posedge clock) begin
    lanes_under_way <= for_lanes ? '1 : lanes_under_way >> 1;
    if (opens != closes) open_bursts <= opens ? open_bursts + 1'b1 : open_bursts - 1'b1;
    if (reset) {lanes_under_way, open_bursts} <= '0;
  end

  assign lanes_wanted = for_lanes || lanes_under_way[0];
  assign reading = s_axi_arvalid || open_bursts != 0;

endmodule
