// a / b with SHIFT fraction bits added, rounded towards zero: the inverse of `fixed_mul`.
//
// The quotient saturates at +-(2**(BITS-1) - 1), as it does if b is 0, where it has a's sign.
// Each of its BITS costs a subtraction on the card. The CPU divides doubles, to the same result.
module fixed_div
  import fixed_pkg::*;
#(
    parameter int BITS  = 32,
    parameter int SHIFT = 24
) (
    input  fixed_t a,
    input  fixed_t b,
    output fixed_t quotient
);

  if (BITS < 2 || BITS > 32 || SHIFT < 0 || SHIFT >= BITS) begin : g_bad_format
    $error("fixed_div takes 2 to 32 BITS and a SHIFT below BITS");
  end

  logic [31:0] top, bottom, remainder;
  logic [32:0] difference;
  logic [BITS-2:0] digits;  // those of the dividend leave at the top as the quotient's come in
  logic too_big;

  always_comb begin
    top = a < 0 ? -a : a;
    bottom = b < 0 ? -b : b;
    {remainder, digits} = (BITS + 31)'(top) << SHIFT;
    too_big = remainder >= bottom;
    for (int step = 1; step < BITS; step++) begin
      {remainder, digits} = {remainder, digits} << 1;
      difference = 33'(remainder) - 33'(bottom);
      digits[0] = !difference[32];
      if (digits[0]) remainder = difference[31:0];
    end
    if (too_big) digits = '1;
    quotient = (a < 0) != (b < 0) ? -fixed_t'(digits) : fixed_t'(digits);
  end

endmodule
