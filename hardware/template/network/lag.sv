// A `delay` of data, which needs no reset.
module lag #(
    parameter int BITS   = 1,
    parameter int CLOCKS = 1
) (
    input  logic            clock,
    input  logic [BITS-1:0] in,
    output logic [BITS-1:0] out
);

  delay #(BITS, CLOCKS) line (.reset(1'b0), .*);

endmodule
