// Gives a tap its inputs one at a time, the lowest first, from the clock after `load`.
module serialiser #(
    parameter int TURNS = 1,
    parameter int BITS  = 1
) (
    input  logic                  clock,
    input  logic                  load,
    input  logic [TURNS*BITS-1:0] inputs,
    output logic [      BITS-1:0] value
);

  logic [TURNS*BITS-1:0] waiting;

  always_ff @(posedge clock) waiting <= TURNS == 1 || load ? inputs : waiting >> BITS;
  assign value = waiting[BITS-1:0];

endmodule
