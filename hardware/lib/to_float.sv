// A signed fixed-point number as the nearest IEEE 754 single; ties go to the even one.
//
// The CPU uses its own conversion instruction for this module. That is exact for up to 53 bits,
// and no FRAC in range can make a subnormal.
module to_float #(
    parameter int BITS = 32,
    parameter int FRAC = 24
) (
    input  logic signed [BITS-1:0] value,
    output logic        [    31:0] result
);

  if (BITS < 2 || BITS > 53 || FRAC < 0 || FRAC > 64) begin : g_bad_format
    $error("to_float takes 2 to 53 BITS and 0 to 64 FRAC");
  end

  // Room for the 24 significant bits, the rounding bit and at least one bit below it.
  localparam int WIDE = BITS > 26 ? BITS : 26;
  localparam int STEPS = $clog2(BITS);

  logic [BITS-1:0] magnitude;
  logic [WIDE-1:0] aligned;  // the leading one moved to the top
  logic [STEPS-1:0] zeros;  // how far it moved
  logic [7:0] exponent;
  logic round_up;

  always_comb begin
    magnitude = value < 0 ? -value : value;
    aligned   = WIDE'(magnitude) << (WIDE - BITS);
    for (int step = STEPS - 1; step >= 0; step--) begin
      zeros[step] = aligned >> (WIDE - 2 ** step) == 0;
      if (zeros[step]) aligned = aligned << 2 ** step;
    end
    exponent = 8'(127 + BITS - 1 - FRAC) - 8'(zeros);
    round_up = aligned[WIDE-25] && (aligned[WIDE-24] || aligned[WIDE-26:0] != 0);
    // A carry out of the fraction lands in the exponent, which is where it belongs.
    result   = {value[BITS-1], {exponent, aligned[WIDE-2-:23]} + 31'(round_up)};
    if (!aligned[WIDE-1]) result = 0;
  end

endmodule
