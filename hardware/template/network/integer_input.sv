// An integer of an observation as an input: times 2**exponent.
module integer_input
  import network_pkg::*;
(
    input  logic   [24:0] value,  // signed, and small enough that a float32 would hold it
    input  range_t        scale,
    output logic   [15:0] result
);

  wire signed [7:0] exponent = scale.exponent;
  wire [23:0] magnitude = value[24] ? -value[23:0] : value[23:0];
  wire [5:0] places = exponent > 15 ? 0 : 6'(15 - exponent);
  wire [39:0] scaled = {magnitude, 16'b0} >> places;

  assign result = held(value[24], scaled[39:16] != 0 ? '1 : scaled[15:0], scale.low, scale.high);

endmodule
