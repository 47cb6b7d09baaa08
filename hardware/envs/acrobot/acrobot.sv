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

  typedef struct packed {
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
    input  options_t             options,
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
// Each link has unit mass, length and moment of inertia. With w1 and w2 the links' speeds against
// the ground, and s and c the sine and cosine at the elbow:
//
//     9/4 w1' + c/2 w2' = s/2 w2**2 - 3/2 g sin(theta1) - torque           = upper
//     c/2 w1' + 5/4 w2' = torque - s/2 w1**2 - 1/2 g sin(theta1 + theta2)  = lower
module acrobot_slope
  import acrobot_pkg::*;
  import fixed_pkg::*;
#(
    // As many as leave room for 1.2 times the square of the greater of w1 and w2.
    parameter int TORQUE_FRAC = 20
) (
    input  state_t       state,
    input  logic   [1:0] action,
    output state_t       change
);

  localparam real G = 9.8, SIXTH = 0.2 / 6.0;
  localparam fixed_t TURNS_PER_SPEED = fixed_const(SIXTH / (2.0 * PI), 32);

  // A change of speed is under 1/64 of the torque behind it.
  localparam int CHANGE_FRAC = TORQUE_FRAC + 6 < FRAC ? TORQUE_FRAC + 6 : FRAC;
  // Only the last stage goes past this, and then the step ends at top speed anyway.
  localparam fixed_t MAX_CHANGE = fixed_const(512.0, CHANGE_FRAC);

  fixed_t sine1, cosine1, s, c, sine12, determinant, ease;
  fixed_t w1, w2, torque, upper, lower, w1_change, w2_change;

  sin_cos at_shoulder (.angle(state.theta1_turns), .sine(sine1), .cosine(cosine1));
  sin_cos at_elbow (.angle(state.theta2_turns), .sine(s), .cosine(c));
  assign sine12 = fixed_mul(sine1, c, 24) + fixed_mul(cosine1, s, 24);

  // SIXTH / determinant, with 30 fraction bits.
  assign determinant = fixed_const(45.0 / 16.0, 24) - fixed_mul(c, c, 24 + 2);
  fixed_div #(.BITS(25), .SHIFT(24)) invert (
      .a(fixed_const(SIXTH, 30)), .b(determinant), .quotient(ease));

  function automatic fixed_t half_square(fixed_t speed);
    return fixed_mul(speed, speed, 2 * FRAC - TORQUE_FRAC + 1);
  endfunction

  function automatic fixed_t saturated(fixed_t speed_change);
    return fixed_clamp(speed_change, -MAX_CHANGE, MAX_CHANGE) << (FRAC - CHANGE_FRAC);
  endfunction

  always_comb begin
    w1 = state.theta1_dot;
    w2 = state.theta1_dot + state.theta2_dot;

    // Each sum adds one product and subtracts the other, so their rounding down cancels out.
    torque = (fixed_t'(action) - 1) <<< TORQUE_FRAC;
    upper = fixed_mul(s, half_square(w2), 24) - torque
        - fixed_mul(sine1, fixed_const(1.5 * G, 20), 24 + 20 - TORQUE_FRAC);
    lower = torque - fixed_mul(s, half_square(w1), 24)
        + fixed_mul(sine12, fixed_const(-0.5 * G, 20), 24 + 20 - TORQUE_FRAC);

    // Cramer's rule.
    w1_change = upper + (upper >>> 2) - fixed_mul(c, lower, 24 + 1);
    w2_change = 2 * lower + (lower >>> 2) - fixed_mul(c, upper, 24 + 1);
    w1_change = fixed_mul(w1_change, ease, TORQUE_FRAC + 30 - CHANGE_FRAC);
    w2_change = fixed_mul(w2_change, ease, TORQUE_FRAC + 30 - CHANGE_FRAC);

    change.theta1_turns = fixed_mul(state.theta1_dot, TURNS_PER_SPEED, FRAC);
    change.theta2_turns = fixed_mul(state.theta2_dot, TURNS_PER_SPEED, FRAC);
    change.theta1_dot = saturated(w1_change);
    change.theta2_dot = saturated(w2_change - w1_change);
  end

endmodule

module acrobot_tick
  import acrobot_pkg::*;
  import fixed_pkg::*;
(
    input  state_t            state,
    input  logic        [1:0] action,     // the torque, plus 1
    output state_t            next,
    output logic signed [1:0] reward,
    output logic              terminated
);

  localparam fixed_t MAX_SPEED1 = q(4.0 * PI), MAX_SPEED2 = q(9.0 * PI);

  state_t k1, k2, k3, k4;
  fixed_t drop1, drop2;  // how far each link's end is below its start

  // From the fastest legal states the method overshoots wildly: a link's speed reaches 41, 54, 138
  // and 761 in the four stages. Each stage trades just enough precision for that range.
  acrobot_slope #(.TORQUE_FRAC(20)) first (.state, .action, .change(k1));
  acrobot_slope #(.TORQUE_FRAC(19)) second (.state(moved(state, 3, k1)), .action, .change(k2));
  acrobot_slope #(.TORQUE_FRAC(16)) third (.state(moved(state, 3, k2)), .action, .change(k3));
  acrobot_slope #(.TORQUE_FRAC(11)) fourth (.state(moved(state, 6, k3)), .action, .change(k4));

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
