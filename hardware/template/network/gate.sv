// Lets an episode into the network, if that has had FOLD clocks for the one before.
module gate
  import build_pkg::*;
  import fold_pkg::*;
(
    input  logic   clock,
    input  logic   reset,
    input  logic   asks,
    input  owner_t owner,
    output cue_t   cue     // a clock later. The episode is let in if this `is_first`
);

  logic is_free;

  wire enters = asks && (FOLD == 1 || is_free);

  always_ff @(posedge clock) begin
    cue.is_first <= enters;
    if (enters) begin
      {cue.turn, cue.owner, is_free} <= {turn_t'(0), owner, 1'b0};
    end else if (FOLD > 1 && !is_free) begin
      cue.turn <= cue.turn + 1'b1;
      is_free  <= cue.turn == turn_t'(FOLD - 2);
    end
    if (reset) is_free <= 1'b1;
  end

endmodule
