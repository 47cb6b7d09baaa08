// What the modules of the folded network share.
//
// The network takes an observation at most every FOLD clocks, and each layer spends up to that many
// turns on it. A layer is a chain of taps. On each turn, a tap adds one input's part to every
// output's sum, and passes the sums on. With a FOLD of 1, every input has a tap to itself.
package fold_pkg;
  import build_pkg::*;
  import card_pkg::*;
  import network_pkg::*;

  localparam int TABLE_CLOCKS = 3;  // from a table's address to its data
  localparam int OWNERS = MEMBERS * SEATS;

  typedef logic [index_bits(OWNERS)-1:0] owner_t;  // of weights: a member above the seat that moves
  typedef logic [index_bits(FOLD)-1:0] turn_t;

  // What a layer is to do on one clock.
  typedef struct packed {
    logic   is_first;  // its inputs are there on this clock alone
    turn_t  turn;
    owner_t owner;
  } cue_t;

  typedef enum {FLOAT_INPUT, SIGNED_INPUT, UNSIGNED_INPUT, ACTIVATION} converter_t;

  // Whether a tap with that many inputs has any left.
  function automatic logic is_within(turn_t turn, int turns);
    return turns == FOLD || 32'(turn) < turns;
  endfunction

endpackage
