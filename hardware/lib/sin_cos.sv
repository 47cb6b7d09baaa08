// The sine and cosine of an angle in turns, with 24 fraction bits.
//
// Each is within 2.5e-7, never beyond +-1, and exact at every quarter turn.
module sin_cos
  import fixed_pkg::*;
(
    input  angle_t angle,
    output fixed_t sine,
    output fixed_t cosine
);

  // Minimax polynomials for sin(x * pi / 4) and cos(x * pi / 4), with x from -1 to 1.
  // S1 is raised by two units, to make up for the products' rounding down.
  localparam fixed_t S1 = fixed_const(0.78539827, 24), S3 = fixed_const(-0.08074537, 24);
  localparam fixed_t S5 = fixed_const(0.00248987, 24), S7 = fixed_const(-0.00003588, 24);
  localparam fixed_t C0 = fixed_const(1.0, 24), C2 = fixed_const(-0.30842449, 24);
  localparam fixed_t C4 = fixed_const(0.01585040, 24), C6 = fixed_const(-0.00031916, 24);

  logic [1:0] quarter;  // the nearest quarter turn
  fixed_t x;  // the way from there, in eighths of a turn
  fixed_t square;  // 23 fraction bits, to fit a DSP block's port
  fixed_t rough;  // 15, so that the small terms' products fit 32 bits
  fixed_t odd, even;

  always_comb begin
    quarter = 2'((angle + 2 ** 29) >>> 30);
    x = (angle <<< 2) >>> 7;
    square = fixed_mul(x, x, 25);
    rough = square >>> 8;

    odd = S3 + fixed_mul(rough, S5 + fixed_mul(rough, S7, 15), 15);
    odd = fixed_mul(x, S1 + fixed_mul(square, odd, 23), 24);
    even = C2 + fixed_mul(square, C4 + fixed_mul(rough, C6, 15), 23);
    even = C0 + fixed_mul(square, even, 23);

    sine = quarter[0] ? even : odd;
    cosine = quarter[0] ? -odd : even;
    if (quarter[1]) begin
      sine   = -sine;
      cosine = -cosine;
    end
  end

endmodule
