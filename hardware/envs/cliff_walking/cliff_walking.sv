// Cliff walking (Sutton and Barto, example 6.6): get from S to G without falling off.
//
//   . . . . . . . . . . . .
//   . . . . . . . . . . . .
//   . . . . . . . . . . . .
//   S # # # # # # # # # # G

/* verilator lint_off DECLFILENAME */

package cliff_walking_pkg;

  localparam logic [1:0] LAST_ROW = 3;
  localparam logic [3:0] LAST_COLUMN = 11;

  typedef enum logic [1:0] {
    UP,
    RIGHT,
    DOWN,
    LEFT
  } direction_t;

  typedef struct packed {
    direction_t heading;  // only pictures show it
    logic by_chance;  // the last move was one of three
    logic [1:0] row;
    logic [3:0] column;
  } state_t;

  typedef struct packed {logic is_slippery;} options_t;

endpackage

module cliff_walking_reset
  import cliff_walking_pkg::*;
(
    output state_t next
);

  assign next = '{heading: DOWN, by_chance: 1'b0, row: LAST_ROW, column: '0};

endmodule

module cliff_walking_tick
  import cliff_walking_pkg::*;
  import random_pkg::*;
(
    input  state_t             state,
    input  options_t           options,
    input  logic        [ 1:0] action,     // a direction_t
    input  logic        [31:0] random,
    output state_t             next,
    output logic signed [ 7:0] reward,
    output logic               terminated
);

  logic [1:0] direction;
  logic fell;

  always_comb begin
    // On slippery ground, a quarter turn either way is as likely as none.
    direction = action;
    if (options.is_slippery) direction += 2'(random_below(random, 3)) - 2'd1;

    next = state;
    next.heading = direction_t'(action);
    next.by_chance = options.is_slippery;
    if (direction == UP && state.row != 0) next.row -= 1;
    if (direction == DOWN && state.row != LAST_ROW) next.row += 1;
    if (direction == LEFT && state.column != 0) next.column -= 1;
    if (direction == RIGHT && state.column != LAST_COLUMN) next.column += 1;

    terminated = next.row == LAST_ROW && next.column == LAST_COLUMN;
    fell = next.row == LAST_ROW && next.column != 0 && !terminated;
    if (fell) next.column = 0;
    reward = fell ? -8'd100 : -8'd1;
  end

endmodule

module cliff_walking_observe
  import cliff_walking_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t        state,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic   [ 5:0] obs,
    output logic   [63:0] info
);

  assign obs  = 6'(state.row) * (6'(LAST_COLUMN) + 6'd1) + 6'(state.column);
  assign info = state.by_chance ? $realtobits(1.0 / 3.0) : $realtobits(1.0);

endmodule
