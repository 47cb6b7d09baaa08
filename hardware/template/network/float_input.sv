// A float32 of an observation as an input: times 2**exponent. A NaN counts as an infinity.
module float_input
  import network_pkg::*;
(
    input  logic   [31:0] value,
    input  range_t        scale,
    output logic   [15:0] result
);

  wire signed [9:0] places = 10'sd141 - 10'(value[30:23]) - 10'($signed(scale.exponent));
  wire [15:0] halves = places < 0 ? '1 : {1'b1, value[22:8]} >> places[8:0];

  assign result = held(value[31], halves, scale.low, scale.high);

endmodule
