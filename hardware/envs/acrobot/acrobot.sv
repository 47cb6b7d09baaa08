// Acrobot (Sutton, 1996): swing the tip of a two-link chain above a line, by a motor at its elbow.
//
// Angles are in turns, the first from straight down and the second from the first link. A step is
// one round of the classic Runge-Kutta method: four copies of `acrobot_slope`, one after another.

/* verilator lint_off DECLFILENAME */

package acrobot_pkg;
  import fixed_pkg::*;

  localparam int FRAC = 21;

  typedef struct packed {
    angle_t theta1_turns;
    angle_t theta2_turns;
    fixed_t theta1_dot;
    fixed_t theta2_dot;
  } state_t;

  // What `acrobot_slope` calls its coefficients. The host works them out from the links.
  typedef struct packed {
    fixed_t turns_per_speed;  // 32 fraction bits
    fixed_t sixth;  // of the time step: 30 fraction bits
    fixed_t k;  // these four have 24
    fixed_t k_a;
    fixed_t k_b;
    fixed_t k_a_b;
    fixed_t motor;  // these three have 20
    fixed_t weight1;
    fixed_t weight2;  // negated
    // For each stage, in its TORQUE_FRAC: the most that may be multiplied by its ease.
    fixed_t most1;
    fixed_t most2;
    fixed_t most3;
    fixed_t most4;
    fixed_t low;
    fixed_t high;
  } options_t;

  function automatic fixed_t q(real value);
    return fixed_const(value, FRAC);
  endfunction

  // from + times * change
  function automatic state_t moved(state_t from, int times, state_t change);
    return '{
        theta1_turns: from.theta1_turns + times * change.theta1_turns,
        theta2_turns: from.theta2_turns + times * change.theta2_turns,
        theta1_dot: from.theta1_dot + times * change.theta1_dot,
        theta2_dot: from.theta2_dot + times * change.theta2_dot
    };
  endfunction

endpackage

module acrobot_reset
  import acrobot_pkg::*;
  import fixed_pkg::*;
  import random_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  options_t             options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic     [3:0][23:0] random,
    output state_t               next
);

  localparam fixed_t TURNS_PER_RADIAN = fixed_const(1.0 / (2.0 * PI), 32);

  fixed_t draws[4];

  for (genvar i = 0; i < 4; i++) begin : g_draw
    assign draws[i] = random_uniform(random[i], options.low, options.high);
  end

  assign next.theta1_turns = fixed_mul(draws[0], TURNS_PER_RADIAN, FRAC);
  assign next.theta2_turns = fixed_mul(draws[1], TURNS_PER_RADIAN, FRAC);
  assign next.theta1_dot = draws[2];
  assign next.theta2_dot = draws[3];

endmodule

// The equations of motion: how a state changes in a sixth of a step, at its present rates.
//
// With w1 and w2 the links' speeds against the ground, and s and c the sine and cosine at the elbow:
//
//     a w1'   + c/2 w2' = s/2 w2**2 - weight1 sin(theta1) - torque           = upper
//     c/2 w1' + b w2'   = torque - s/2 w1**2 - weight2 sin(theta1 + theta2)  = lower
//
// Both sides of Cramer's rule are scaled by k, which is at most 1, so that k a is at most 9/4 and
// k b at most 5/4. Gymnasium's links have just those values, and meet none of the limits below.
// With others, a step that overshoots further is held at the limits, so nothing overflows.
module acrobot_slope
  import acrobot_pkg::*;
  import fixed_pkg::*;
  import math_pkg::*;
#(
    // As many as leave room for Cramer's rule at these speeds.
    parameter int     TORQUE_FRAC = 20,
    parameter fixed_t MAX_W1      = 0,  // 0 if the state is a legal one
    parameter fixed_t MAX_W2      = 0,
    parameter int     MAX_CHANGE  = 512,
    parameter bit     IS_LAST     = 1'b0
) (
    input  state_t         state,
    /* verilator lint_off UNUSEDSIGNAL */
    input  options_t       options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  fixed_t         most,
    input  fixed_t         torque,   // 20 fraction bits
    output state_t         change
);

  localparam int CHANGE_FRAC = TORQUE_FRAC + 6 < FRAC ? TORQUE_FRAC + 6 : FRAC;

  fixed_t sine1, cosine1, s, c, k_c, sine12, determinant, ease;
  fixed_t w1, w2, upper, lower, w1_change, w2_change;

  sin_cos at_shoulder (.angle(state.theta1_turns), .sine(sine1), .cosine(cosine1));
  sin_cos at_elbow (.angle(state.theta2_turns), .sine(s), .cosine(c));
  assign sine12 = fixed_mul(sine1, c, 24) + fixed_mul(cosine1, s, 24);
  assign k_c = fixed_mul(c, options.k, 24);

  // sixth / determinant, with 30 fraction bits. No links' determinant is as low as its floor, which
  // tells the compiler that the quotient fits.
  assign determinant = fixed_max(options.k_a_b - fixed_mul(k_c, c, 24 + 2), fixed_const(0.07, 24));
  fixed_div #(.BITS(32), .SHIFT(24)) invert (
      .a({5'b0, options.sixth[26:0]}), .b(determinant), .quotient(ease));

  function automatic fixed_t half_square(fixed_t speed, fixed_t limit);
    fixed_t held = limit > 0 ? fixed_clamp(speed, -limit, limit) : speed;
    return fixed_mul(held, held, 2 * FRAC - TORQUE_FRAC + 1);
  endfunction

  function automatic fixed_t eased(fixed_t value);
    return fixed_mul(fixed_clamp(value, -most, most), ease, TORQUE_FRAC + 30 - CHANGE_FRAC);
  endfunction

  function automatic fixed_t saturated(fixed_t speed_change);
    fixed_t limit = MAX_CHANGE <<< CHANGE_FRAC;
    return fixed_clamp(speed_change, -limit, limit) << (FRAC - CHANGE_FRAC);
  endfunction

  always_comb begin
    w1 = state.theta1_dot;
    w2 = state.theta1_dot + state.theta2_dot;

    // Each sum adds one product and subtracts the other, so their rounding down cancels out.
    upper = fixed_mul(s, half_square(w2, MAX_W2), 24) - (torque >>> 20 - TORQUE_FRAC)
        - fixed_mul(sine1, options.weight1, 24 + 20 - TORQUE_FRAC);
    lower = (torque >>> 20 - TORQUE_FRAC) - fixed_mul(s, half_square(w1, MAX_W1), 24)
        + fixed_mul(sine12, options.weight2, 24 + 20 - TORQUE_FRAC);

    // Cramer's rule.
    w1_change = eased(fixed_mul(upper, options.k_b, 24) - fixed_mul(k_c, lower, 24 + 1));
    w2_change = eased(fixed_mul(lower, options.k_a, 24) - fixed_mul(k_c, upper, 24 + 1));

    change.theta1_turns = fixed_mul(state.theta1_dot, options.turns_per_speed, FRAC);
    change.theta2_turns = fixed_mul(state.theta2_dot, options.turns_per_speed, FRAC);
    // In the other stages `most` already keeps each link's change within MAX_CHANGE.
    change.theta1_dot = IS_LAST ? saturated(w1_change) : w1_change;
    change.theta2_dot = saturated(w2_change - w1_change);
  end

endmodule

module acrobot_tick
  import acrobot_pkg::*;
  import fixed_pkg::*;
(
    input  state_t            state,
    input  options_t          options,
    input  logic        [1:0] action,     // the torque, plus 1
    output state_t            next,
    output logic signed [1:0] reward,
    output logic              terminated
);

  localparam fixed_t MAX_SPEED1 = q(4.0 * PI), MAX_SPEED2 = q(9.0 * PI);

  state_t k1, k2, k3, k4;
  fixed_t drop1, drop2;  // how far each link's end is below its start
  fixed_t torque;

  assign torque = action[1] ? options.motor : action[0] ? 0 : -options.motor;

  // From the fastest legal states the method overshoots wildly: a link's speed reaches 41, 54, 138
  // and 761 in the four stages. Each stage trades just enough precision for that range. With the
  // changes' limits, no sum of speeds reaches 1,024.
  acrobot_slope #(.TORQUE_FRAC(20), .MAX_CHANGE(40))
      first (.state, .most(options.most1), .change(k1), .*);
  acrobot_slope #(.TORQUE_FRAC(19), .MAX_CHANGE(65), .MAX_W1(q(52.5)), .MAX_W2(q(56.0)))
      second (.state(moved(state, 3, k1)), .most(options.most2), .change(k2), .*);
  acrobot_slope #(.TORQUE_FRAC(16), .MAX_CHANGE(155), .MAX_W1(q(150.0)), .MAX_W2(q(150.0)))
      third (.state(moved(state, 3, k2)), .most(options.most3), .change(k3), .*);
  acrobot_slope #(.TORQUE_FRAC(11), .MAX_W1(q(860.0)), .MAX_W2(q(860.0)), .IS_LAST(1'b1))
      fourth (.state(moved(state, 6, k3)), .most(options.most4), .change(k4), .*);

  always_comb begin
    next = moved(moved(moved(moved(state, 1, k1), 2, k2), 2, k3), 1, k4);
    next.theta1_dot = fixed_clamp(next.theta1_dot, -MAX_SPEED1, MAX_SPEED1);
    next.theta2_dot = fixed_clamp(next.theta2_dot, -MAX_SPEED2, MAX_SPEED2);
  end

  /* verilator lint_off PINCONNECTEMPTY */
  sin_cos link1 (.angle(next.theta1_turns), .sine(), .cosine(drop1));
  sin_cos link2 (.angle(next.theta1_turns + next.theta2_turns), .sine(), .cosine(drop2));
  /* verilator lint_on PINCONNECTEMPTY */

  assign terminated = drop1 + drop2 < fixed_const(-1.0, 24);
  assign reward = terminated ? 0 : -1;

endmodule

module acrobot_observe
  import acrobot_pkg::*;
  import fixed_pkg::*;
(
    input  state_t             state,
    output logic   [5:0][31:0] obs
);

  fixed_t [3:0] trig;

  sin_cos at_shoulder (.angle(state.theta1_turns), .cosine(trig[0]), .sine(trig[1]));
  sin_cos at_elbow (.angle(state.theta2_turns), .cosine(trig[2]), .sine(trig[3]));

  for (genvar i = 0; i < 4; i++) begin : g_trig
    to_float #(.FRAC(24)) convert (.value(trig[i]), .result(obs[i]));
  end
  to_float #(.FRAC(FRAC)) theta1_dot (.value(state.theta1_dot), .result(obs[4]));
  to_float #(.FRAC(FRAC)) theta2_dot (.value(state.theta2_dot), .result(obs[5]));

endmodule
