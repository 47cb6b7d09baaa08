// The end of a layer's chain of taps: adds up its turns. The host has ruled out an overflow.
module totals
  import fold_pkg::*;
#(
    parameter int WIDTH = 1,
    parameter int TURNS = 1,
    parameter int DUE   = 1   // clocks from a turn's cue to its `sums`
) (
    input  logic                     clock,
    input  cue_t                     cue,
    input  logic [WIDTH-1:0][31:0]   sums,
    output cue_t                     cue_next,  // for the next layer, whose inputs are `outputs`
    output logic [WIDTH-1:0][31:0]   outputs
);

  cue_t due;

  lag #($bits(cue_t), DUE) along_chain (.clock, .in(cue), .out(due));
  lag #($bits(cue_t), TURNS) over_turns (.clock, .in(due), .out(cue_next));

  wire starts = TURNS == 1 || due.is_first;

  for (genvar j = 0; j < WIDTH; j++) begin : g_output
    always_ff @(posedge clock) outputs[j] <= sums[j] + (starts ? '0 : outputs[j]);
  end

endmodule
