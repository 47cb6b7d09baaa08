// What the modules that play whole episodes share.
//
// `NETWORK comes from Python: the network's constants, the layouts `job_t`, `score_t` and
// `weights_t`, and where each table of weights lies. docs/card/protocol.md describes them.
package network_pkg;
  import lane_pkg::*;

  /* verilator lint_off UNUSEDPARAM */
  `NETWORK
  /* verilator lint_on UNUSEDPARAM */

  localparam int TABLE_CLOCKS = 3;  // from a table's address to its data

  typedef logic [$clog2(JOB_ROWS)-1:0] job_row_t;
  typedef logic [9:0] ticks_t;  // so far in a step

  // All that goes round with an episode, apart from its lane and its tally.
  typedef struct packed {
    job_row_t row;
    logic [$clog2(MEMBERS+1)-1:0] member;
    op_t op;
    logic [ACTION_BITS-1:0] action;
    ticks_t ticks;
    logic [31:0] luck;
    score_t score;
  } ticket_t;

endpackage
