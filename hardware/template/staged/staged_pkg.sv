// What a lane carries from one pass to the next, if its rules are in segments.
//
// `plan_pkg` is generated. It has the sizes of the rules' ports, and the order of their segments.
package staged_pkg;
  import lane_pkg::*;
  import plan_pkg::*;

  localparam int ACCESSES = LOADS + STORES;
  localparam int UNIT_LANES = 64;  // the most that are on their way round a unit. A LUT is this deep

  typedef logic [LAST_WORD > 0 ? $clog2(LAST_WORD + 1) - 1 : 0:0] address_t;
  typedef logic [LOADS-1:0][31:0] loaded_t;

  // In their order. A lane skips those that its command does not need.
  typedef enum logic [2:0] {
    BEGINNING,
    CLEARING,  // of the memory, after a seed
    TICKING,
    SHOWING_FINAL,
    RESETTING,
    SHOWING
  } phase_t;

  // How far a lane has come with its command. Only the first two mean anything at the BEGINNING.
  typedef struct packed {
    phase_t phase;
    lane_t lane;
    tally_t tally;
    logic [15:0] ticks;  // of this step so far
    logic [15:0] segment;
    logic [LOADS-1:0] asked;  // the loads that the last pass asked for
    address_t [LOADS-1:0] addresses;  // and all those that it had in mind
    loaded_t loaded;
    logic [HELD_STARTS[HELD]-1:0] held;  // of each word, only the bits that are read
  } progress_t;

  // It reads a word, and replaces the bits in `mask`. `value` has no others.
  typedef struct packed {
    logic [31:0] value, mask;
    address_t address;
  } access_t;

  // What a pass asks of its lane's memory: some of its loads, or else some of its stores.
  typedef struct packed {
    logic [ACCESSES-1:0] wanted;  // the loads first
    access_t [STORES-1:0] stores;
    address_t [LOADS-1:0] loads;
  } errand_t;

endpackage
