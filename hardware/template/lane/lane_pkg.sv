// What a lane is made of. A lane is one copy of an env, with its own random stream and clock.
//
// The ENV_ macros come from the env's Python description. They give its widths, with one unused
// bit standing in for a bus that it lacks, and name its three modules.
package lane_pkg;

  /* verilator lint_off UNUSEDPARAM */
  localparam int STATE_BITS = `ENV_STATE_BITS;
  localparam int OPTION_BITS = `ENV_OPTION_BITS;
  localparam int ACTION_BITS = `ENV_ACTION_BITS;
  localparam int OBS_BITS = `ENV_OBS_BITS;
  localparam int INFO_BITS = `ENV_INFO_BITS;
  localparam int RESET_RANDOM_BITS = `ENV_RESET_RANDOM_BITS;
  localparam int TICK_RANDOM_BITS = `ENV_TICK_RANDOM_BITS;
  localparam int PLAYERS = `ENV_PLAYERS;
  localparam int REWARDS = `ENV_REWARDS;  // 1 if the players share it
  localparam int REWARD_BITS = `ENV_REWARD_BITS;
  localparam int REWARD_FRAC = `ENV_REWARD_FRAC;
  localparam int REWARD_SUM_BITS = `ENV_REWARD_SUM_BITS;  // holds the longest frame skip's sum
`ifdef ENV_FAULTS
  localparam int FAULTS = `ENV_FAULTS;  // the ways in which rules in Python may go wrong in play
`else
  localparam int FAULTS = 0;
`endif
  localparam logic [30:0] MOST_TICKS = '1 - 31'(FAULTS);  // where `elapsed` saturates
  /* verilator lint_on UNUSEDPARAM */

  typedef logic [15:0] fault_t;  // the number of one, or 0

  // These three are stated in Python, as `Op`, `Design.lane` and `Design.settings`.
  typedef enum logic [2:0] {`OPS} op_t;
  typedef struct packed {`LANE_MEMBERS} lane_t;  // state, ended, elapsed, rng
  typedef struct packed {`SETTINGS_MEMBERS} settings_t;  // options, frame_skip, time_limit

  // What the ticks of one step add up to. It starts each step at zero.
  typedef struct packed {
    logic truncated;
    logic terminated;
    logic [PLAYERS-1:0][REWARD_SUM_BITS-1:0] reward;
  } tally_t;

  // A pass through a card's unit, as a policy beside it asks for one, and what comes of it.
  typedef struct packed {
    op_t op;
    logic [ACTION_BITS-1:0] action;
    logic [63:0] seed;
    lane_t lane;
    tally_t tally;
  } request_t;

  typedef struct packed {
    lane_t lane;
    tally_t tally;
    logic [PLAYERS-1:0][31:0] reward;
    logic ended;
    logic [OBS_BITS-1:0] obs;
    logic [INFO_BITS-1:0] info;
  } reply_t;

`ifdef ENV_STAGED
  // Rules with a memory or rolled loops take several passes, and their modules have these ports
  // too. `Plan` says what they mean. A module's usual outputs count only in its last segment.
  typedef struct packed {logic [31:0] value, mask, address;} store_t;

  `define STAGED_PORTS \
    input  logic   [15:0]                 segment, \
    input  logic   [`ENV_HELD-1:0][31:0]  held, \
    input  logic   [`ENV_LOADS-1:0][31:0] loaded, \
    output logic   [`ENV_HELD-1:0][31:0]  held_next, \
    output logic   [`ENV_LOADS-1:0][31:0] addresses, \
    output store_t [`ENV_STORES-1:0]      stores, \
    output logic                          again,
`else
  `define STAGED_PORTS
`endif

endpackage
