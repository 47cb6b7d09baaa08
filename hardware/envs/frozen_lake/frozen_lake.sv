// Frozen lake: cross slippery ice to a goal without falling into a hole.
//
// The map is an option, so one build serves every lake. The state is the tile's number rather
// than a row and a column, which keeps it on the lake when a map of another shape is swapped in.

/* verilator lint_off DECLFILENAME */

// The modules' names and the longest side of a lake, unless large_lake.sv has given others.
`ifndef LAKE
`define LAKE(part) frozen_lake_``part
`define LAKE_SIDE 16
`endif

package frozen_lake_pkg;
  import fixed_pkg::*;

  localparam int MAX_TILES = `LAKE_SIDE ** 2, SIDE_BITS = $clog2(`LAKE_SIDE);
  localparam int START_BITS = MAX_TILES > 256 ? 16 : 8;  // so that none straddles two words
  localparam logic [1:0] LEFT = 0, DOWN = 1, RIGHT = 2, UP = 3;

  typedef logic [2*SIDE_BITS-1:0] position_t;  // row * width + column, from the top left
  typedef logic signed [42:0] reward_t;

  // How the last move came about, which decides the info `prob`.
  typedef enum logic [1:0] {
    CERTAIN,
    HELD,
    SLIPPED
  } branch_t;

  typedef struct packed {
    logic [1:0] heading;  // only pictures show it
    branch_t branch;
    position_t position;
  } state_t;

  // Tables come last, where they start on a word: the CPU then reads them without shifting.
  typedef struct packed {
    logic is_slippery;
    logic [SIDE_BITS-1:0] last_row;
    logic [SIDE_BITS:0] width;
    logic [3*SIDE_BITS:0] per_width;  // 1 / width with 3 * SIDE_BITS fraction bits, rounded up
    logic [2*SIDE_BITS:0] start_count;
    reward_t goal_reward;
    reward_t hole_reward;
    reward_t ice_reward;
    fixed_t hold_chance;  // of going straight on slippery ice
    logic [63:0] held_prob;
    logic [63:0] slipped_prob;
    logic [MAX_TILES-1:0] is_final;  // a hole or a goal
    logic [MAX_TILES-1:0] is_goal;
    logic [MAX_TILES-1:0][START_BITS-1:0] starts;
  } options_t;

endpackage

module `LAKE(reset)
  import frozen_lake_pkg::*;
  import random_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  options_t        options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic     [31:0] random,
    output state_t          next
);

  position_t choice, start;

  assign choice = position_t'(random_below(random, 16'(options.start_count)));
  assign start  = (2 * SIDE_BITS)'(options.starts >> {choice, $clog2(START_BITS)'(0)});
  assign next   = '{heading: DOWN, branch: CERTAIN, position: start};

endmodule

module `LAKE(tick)
  import frozen_lake_pkg::*;
  import random_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t          state,
    input  options_t        options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic     [ 1:0] action,
    input  logic     [31:0] random,
    output state_t          next,
    output reward_t         reward,
    output logic            terminated
);

  logic slips;
  logic [1:0] direction;
  logic [SIDE_BITS-1:0] row;
  position_t width, column;
  position_t arrival;

  always_comb begin
    // A slip is a quarter turn to either side.
    slips = options.is_slippery && !random_chance(random, options.hold_chance);
    direction = slips ? action + {random[0], 1'b1} : action;

    // A product in place of a division. Its error is too small to reach the next row.
    width = position_t'(options.width);
    row = SIDE_BITS'((32'(state.position) * 32'(options.per_width)) >> 3 * SIDE_BITS);
    column = state.position - position_t'(row) * width;
    arrival = state.position;
    if (direction == LEFT && column != 0) arrival = state.position - 1;
    if (direction == RIGHT && column != width - 1) arrival = state.position + 1;
    if (direction == UP && row != 0) arrival = state.position - width;
    if (direction == DOWN && row != options.last_row) arrival = state.position + width;

    next = '{heading: action, branch: CERTAIN, position: state.position};
    reward = 0;
    terminated = 1;
    // Only a new map or an edited snapshot starts a move on a final tile. It goes nowhere.
    if (!options.is_final[state.position]) begin
      next.position = arrival;
      if (options.is_slippery) next.branch = slips ? SLIPPED : HELD;
      terminated = options.is_final[arrival];
      reward = terminated ? options.hole_reward : options.ice_reward;
      if (options.is_goal[arrival]) reward = options.goal_reward;
    end
  end

endmodule

module `LAKE(observe)
  import frozen_lake_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t           state,
    input  options_t         options,
    /* verilator lint_on UNUSEDSIGNAL */
    output position_t        obs,
    output logic      [63:0] info
);

  assign obs = state.position;

  always_comb begin
    case (state.branch)
      HELD: info = options.held_prob;
      SLIPPED: info = options.slipped_prob;
      default: info = $realtobits(1.0);
    endcase
  end

endmodule
