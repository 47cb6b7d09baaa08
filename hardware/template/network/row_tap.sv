// A tap with no multiplier: each input is an index, and chooses a row of weights to add.
//
// A one-hot element has a row for each value. A few flags have a row for each of their patterns,
// which the host has added up. A layer's biases are the one row of an index that has no bits.
module row_tap
  import card_pkg::*;
  import fold_pkg::*;
#(
    parameter  int WIDTH       = 1,
    parameter  int TURNS       = 1,
    parameter  int DUE         = 6,   // clocks from a turn's cue to its `sums`
    parameter  int BITS        = 0,   // of an input
    parameter  int ROWS_AT     = 0,   // in an owner's bytes
    parameter  int WEIGHT_BITS = 32,
    parameter  int SHIFT       = 0,   // a weight counts 2**SHIFT times
    localparam int INDEX_BITS  = max(BITS, 1)
) (
    input  logic                                clock,
    input  bus_write_t                          bus_write,
    input  cue_t                                cue,
    input  logic       [TURNS*INDEX_BITS-1:0]   inputs,
    input  logic       [WIDTH-1:0][31:0]        sums,
    output logic       [WIDTH-1:0][31:0]        sums_next   // a clock later
);

  localparam int READ = DUE - 1 - TABLE_CLOCKS;

  logic [INDEX_BITS-1:0] value, index;
  logic [WIDTH-1:0][WEIGHT_BITS-1:0] row;
  owner_t owner;
  turn_t turn;
  logic counts;

  serialiser #(TURNS, INDEX_BITS) in_turn (.load(cue.is_first), .*);
  lag #(INDEX_BITS, READ - 1) index_wait (.clock, .in(value), .out(index));
  lag #($bits({owner, turn}), READ) cue_wait (
      .clock,
      .in ({cue.owner, cue.turn}),
      .out({owner, turn})
  );
  lag #(1, TABLE_CLOCKS) beside_rows (.clock, .in(is_within(turn, TURNS)), .out(counts));

  weight_table #(ROWS_AT, $bits(row), TURNS << BITS) rows (
      .entry(32'(turn) << BITS | 32'(index)),
      .data (row),
      .*
  );

  for (genvar j = 0; j < WIDTH; j++) begin : g_output
    logic signed [WEIGHT_BITS-1:0] weight;

    always_ff @(posedge clock) begin
      weight <= counts ? row[j] : '0;
      sums_next[j] <= sums[j] + (32'(weight) << SHIFT);
    end
  end

endmodule
