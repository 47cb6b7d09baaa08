// Fixed-point arithmetic. A number with F fraction bits is the integer value * 2**F.
//
// The functions take 32-bit operands, but cost only what their arguments need: the compiler
// sees through sign extension, so narrowing a signal with a cast narrows its multipliers.
package fixed_pkg;

  typedef logic signed [31:0] fixed_t;

  // The number with `frac` fraction bits that is nearest to a constant.
  function automatic fixed_t fixed_const(real value, int frac);
    return fixed_t'(value * 2.0 ** frac);
  endfunction

  // a * b with `shift` fraction bits dropped, rounded down. The result must fit 32 bits.
  function automatic fixed_t fixed_mul(fixed_t a, fixed_t b, int shift);
    return fixed_t'((64'(a) * 64'(b)) >>> shift);
  endfunction

endpackage
