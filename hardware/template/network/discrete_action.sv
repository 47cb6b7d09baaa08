// The first of the best legal outputs or, at random, any legal one. It is 0 if none is legal.
module discrete_action #(
    parameter int OUTPUTS = 2,
    parameter int BITS    = 1,
    parameter int NUMBER  = 0   // of its draw
) (
    input  logic [OUTPUTS-1:0][31:0] sums,
    input  logic [OUTPUTS-1:0]       legal,
    input  logic                     random,
    input  logic [       31:0]       luck,
    output logic [   BITS-1:0]       action
);

  localparam int LEVELS = $clog2(OUTPUTS);

  typedef logic [$clog2(OUTPUTS+1)-1:0] count_t;

  function automatic count_t count_of(logic [OUTPUTS-1:0] flags, int first_few);
    count_of = '0;
    for (int i = 0; i < first_few; i++) count_of += count_t'(flags[i]);
  endfunction

  // A knockout, in which the winner of each match takes the lower place.
  logic [OUTPUTS-1:0][31:0] tops;
  logic [OUTPUTS-1:0][BITS-1:0] bests;

  always_comb begin
    for (int i = 0; i < OUTPUTS; i++) begin
      {tops[i], bests[i]} = {legal[i] ? sums[i] : 32'h8000_0000, BITS'(i)};
    end
    for (int gap = 1; gap < OUTPUTS; gap *= 2) begin
      for (int i = 0; i + gap < OUTPUTS; i += 2 * gap) begin
        if ($signed(tops[i+gap]) > $signed(tops[i])) begin
          {tops[i], bests[i]} = {tops[i+gap], bests[i+gap]};
        end
      end
    end
  end

  // A search by halves for the legal action that has `skipped` others before it.
  logic [31:0] draw;
  logic [OUTPUTS-1:0] rest;
  logic [BITS-1:0] drawn;
  count_t skipped, lower;

  luck_draw #(.NUMBER(NUMBER)) dice (.*);

  always_comb begin
    {rest, drawn, lower} = {legal, BITS'(0), count_t'(0)};
    skipped = count_t'(64'(draw) * 64'(count_of(legal, OUTPUTS)) >> 32);
    for (int level = LEVELS - 1; level >= 0; level--) begin
      lower = count_of(rest, 1 << level);
      if (skipped >= lower) begin
        skipped -= lower;
        rest >>= 1 << level;
        drawn |= BITS'(1 << level);
      end
    end
  end

  assign action = !random ? bests[0] : legal != 0 ? drawn : '0;

endmodule
