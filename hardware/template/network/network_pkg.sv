// What the modules that play whole episodes share. Nothing here depends on the size of a build.
//
// `NETWORK comes from Python: the network's constants, and the layouts `round_t`, `job_t`,
// `score_t`, `brief_t`, `choice_t`, `range_t` and `curve_t`. docs/card/protocol.md describes them.
package network_pkg;
  import lane_pkg::*;

  /* verilator lint_off UNUSEDPARAM */
  `NETWORK
  /* verilator lint_on UNUSEDPARAM */

  typedef logic [$clog2(JOB_ROWS)-1:0] job_row_t;
  typedef logic [9:0] ticks_t;  // so far in a step

  // All that goes round with an episode, apart from its lane and its tally.
  typedef struct packed {
    job_row_t row;
    logic [$clog2(MOST_MEMBERS)-1:0] member;
    op_t op;
    logic [ACTION_BITS-1:0] action;
    ticks_t ticks;
    logic [31:0] luck;
    score_t score;
  } ticket_t;

  // The part of a unit's reply that the agent needs.
  typedef struct packed {
    tally_t tally;
    logic [PLAYERS-1:0][31:0] reward;
    logic ended;
    logic [INFO_BITS-1:0] info;
  } news_t;

  // Whether a pass has left its episode in the middle of a step, which keeps its action.
  function automatic logic is_mid_step(op_t op, ticks_t ticks, logic ended, ticks_t frame_skip);
    return op == OP_STEP && !ended && ticks + 1'b1 != frame_skip;
  endfunction

  // An input from its sign and twice its size: rounded, a half away from zero, and held in range.
  function automatic logic [15:0] held(logic negative, logic [15:0] halves, logic signed [15:0] low,
                                       logic signed [15:0] high);
    logic [14:0] size;
    logic signed [15:0] whole;
    size  = halves[15:1] + 15'(halves[0] && halves != '1);
    whole = negative ? -16'(size) : 16'(size);
    return whole < low ? low : whole > high ? high : whole;
  endfunction

endpackage
