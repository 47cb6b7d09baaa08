// An IEEE 754 single as a fixed-point number, rounded towards zero.
//
// What is too large, infinities and NaNs too, saturates at +-(2**31 - 1).
module from_float
  import fixed_pkg::*;
#(
    parameter int FRAC = 24
) (
    input  logic   [31:0] value,
    output fixed_t        result
);

  if (FRAC < 0 || FRAC > 64) begin : g_bad_format
    $error("from_float takes 0 to 64 FRAC");
  end

  // With this exponent, a number's leading one is the magnitude's top bit.
  localparam logic [7:0] LARGEST = 8'(127 + 30 - FRAC);

  logic [7:0] exponent;
  logic [30:0] magnitude;

  assign exponent = value[30:23];
  assign magnitude = exponent > LARGEST ? '1 : {1'b1, value[22:0], 7'b0} >> (LARGEST - exponent);
  assign result = value[31] ? -fixed_t'(magnitude) : fixed_t'(magnitude);

endmodule
