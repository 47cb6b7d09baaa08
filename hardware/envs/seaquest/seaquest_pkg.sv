// Seaquest as in MinAtar (Young and Tian, 2019): a submarine rescues divers on a 10x10 grid,
// shoots fish and enemy submarines, and surfaces for oxygen.
//
//     y = 0       the surface
//     y = 1..8    the sea, which enemies and divers cross from either side
//     y = 9       the gauges
//
// This package has the state, and what more than one module needs to know of it.
package seaquest_pkg;
  import seaquest_crowd_pkg::*;

  localparam logic [3:0] RIGHT_EDGE = 9, SEA_BED = 8;
  localparam logic [7:0] FULL_TANK = 200, OXYGEN_PER_BAR = 20;
  localparam int FULL_LOAD = 6;  // of divers

  // Ticks from one arrival to the next. Each level takes one off the enemies' gap.
  localparam logic [4:0] ENEMY_GAP = 20, DIVER_GAP = 30;

  typedef enum logic [2:0] {WAIT, LEFT, UP, RIGHT, DOWN, FIRE} action_t;

  typedef struct packed {
    logic [3:0] y;
    logic [3:0] x;
  } place_t;

  typedef struct packed {
    logic   rightward;
    place_t at;
  } pose_t;

  typedef struct packed {
    logic  present;
    pose_t pose;
  } shot_t;

  typedef struct packed {
    logic present;
    logic [2:0] pause;  // ticks to wait before the next move
    pose_t pose;
  } diver_t;

  // An enemy is gone after ten moves, and at most three more arrive for each of them: at full
  // speed a move takes three ticks, and at any other the gap is longer than a move. So nobody is
  // pushed further than 30 slots. A torpedo shares the slot of the sub that fired it. It may
  // outlive that sub, but it leaves no later than the sub would have, and before the next is due.
  typedef struct packed {
    set_t fish;
    set_t subs;
    set_t torpedoes;
    set_t rightward;
    numbers_t y;
    numbers_t x;
    numbers_t torpedo_x;
    numbers_t pause;  // ticks to wait before the next move
    numbers_t reload;  // and before the next torpedo
  } enemies_t;

  // The CPU holds this in 32-bit words from the last member up, so whole words come last.
  typedef struct packed {
    action_t last_action;
    pose_t player;
    logic [7:0] oxygen;
    logic [4:0] level;
    logic [2:0] reload;  // ticks until the player can fire
    logic [4:0] enemy_due;  // ticks until the next arrives
    logic [4:0] diver_due;
    // Newest first. A shot or a diver has left by the time that the second after it appears.
    shot_t [1:0] shots;
    diver_t [1:0] divers;
    logic signed [31:0] aboard;  // divers; the rules let it go below zero
    enemies_t enemies;
  } state_t;

  typedef struct packed {
    logic difficulty_ramping;
    logic signed [31:0] sticky_action_prob;  // with 30 fraction bits
  } options_t;

  // A tick's random bits. All are drawn on every tick, whether or not anyone arrives.
  typedef struct packed {
    logic rightward;
    logic [2:0] row;
  } entry_t;

  typedef struct packed {
    entry_t diver;
    entry_t enemy;
    logic [27:0] kind;
    logic [27:0] sticky;
  } draws_t;

  function automatic pose_t entering(entry_t entry);
    entering.rightward = entry.rightward;
    entering.at = '{y: 4'(entry.row) + 4'd1, x: entry.rightward ? 4'd0 : RIGHT_EDGE};
  endfunction

  // One cell on. Past either edge, x is above RIGHT_EDGE.
  function automatic pose_t advanced(pose_t pose);
    advanced = pose;
    advanced.at.x = pose.at.x + (pose.rightward ? 4'd1 : -4'd1);
  endfunction

  function automatic logic [3:0] oxygen_bars(logic [7:0] oxygen);
    return 4'(oxygen / OXYGEN_PER_BAR);
  endfunction

endpackage
