// Fixed-point arithmetic. A number with F fraction bits is the integer value * 2**F.
//
// The functions take 32-bit operands, but cost only what their arguments need: the compiler
// sees through sign extension, so narrowing a signal with a cast narrows its multipliers.
package fixed_pkg;

  typedef logic signed [31:0] fixed_t;

  // An angle in turns, with 32 fraction bits. Its sums and products wrap as a circle does.
  typedef logic signed [31:0] angle_t;

  /* verilator lint_off UNUSEDPARAM */
  localparam real PI = 3.141592653589793;
  /* verilator lint_on UNUSEDPARAM */

  // The number with `frac` fraction bits that is nearest to a constant.
  function automatic fixed_t fixed_const(real value, int frac);
    return fixed_t'(value * 2.0 ** frac);
  endfunction

  // a * b with `shift` fraction bits dropped, rounded down. The result must fit 32 bits.
  function automatic fixed_t fixed_mul(fixed_t a, fixed_t b, int shift);
    return fixed_t'((64'(a) * 64'(b)) >>> shift);
  endfunction

  // The number from `low` to `high` that is nearest to `value`.
  function automatic fixed_t fixed_clamp(fixed_t value, fixed_t low, fixed_t high);
    fixed_t raised = value < low ? low : value;
    return high < raised ? high : raised;
  endfunction

endpackage
