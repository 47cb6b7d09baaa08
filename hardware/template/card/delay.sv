// `out` is what `in` was CLOCKS clocks ago, or zero if there has been a reset since.
module delay #(
    parameter int BITS   = 1,
    parameter int CLOCKS = 1
) (
    input  logic            clock,
    input  logic            reset,
    input  logic [BITS-1:0] in,
    output logic [BITS-1:0] out
);

  logic [CLOCKS-1:0][BITS-1:0] stages;

  always_ff @(posedge clock) stages <= reset ? '0 : $bits(stages)'({stages, in});
  assign out = stages[CLOCKS-1];

endmodule
