// Starts a new episode, whether or not the last one ended.
module lane_reset
  import lane_pkg::*;
  import random_pkg::*;
(
    `STAGED_PORTS
    input  logic      enable,
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t settings,
    /* verilator lint_on UNUSEDSIGNAL */
    input  lane_t     lane,
    output lane_t     lane_next
);

  // The env connects by name to those of these that it declares.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [STATE_BITS-1:0] state = lane.state;
  wire [OPTION_BITS-1:0] options = settings.options;
  wire [(RESET_RANDOM_BITS > 0 ? RESET_RANDOM_BITS : 1)-1:0] random;
  wire [STATE_BITS-1:0] next;
  /* verilator lint_on UNUSEDSIGNAL */

  rng_t rng;
  lane_t fresh, watched;
  fault_t fault, unused_first;

`ifdef ENV_STAGED
  store_t [`ENV_STORES-1:0] own_stores;
  logic own_again;

  assign random = lane.rng;  // it draws for itself
  `ENV_RESET env (.random_next(rng), .stores(own_stores), .again(own_again), .*);
  assign {stores, again} = enable ? {own_stores, own_again} : '0;
`else
  random_bits #(.BITS(RESET_RANDOM_BITS)) draw (.rng(lane.rng), .random, .next(rng));
  `ENV_RESET env (.*);
`endif

`ifndef ENV_FAULTS
  assign fault = '0;
`endif

  assign fresh = '{state: next, ended: 1'b0, elapsed: '0, rng: rng};
  lane_watch watch (.settings, .earlier(fault), .lane(fresh), .lane_next(watched), .first(unused_first));
  assign lane_next = enable ? watched : lane;

endmodule
