// Advances a lane by one tick and adds the outcome to its tally. A lane that has ended holds
// still, so a device skips frames by repeating this module with the same action.
module lane_tick
  import lane_pkg::*;
  import random_pkg::*;
(
    `STAGED_PORTS
    input  logic                        enable,
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t                   settings,
    input  logic      [ACTION_BITS-1:0] action,
    /* verilator lint_on UNUSEDSIGNAL */
    input  lane_t                       lane,
    input  tally_t                      tally,
    output lane_t                       lane_next,
    output tally_t                      tally_next
);

  // The env connects by name to those of these that it declares, and to `action`.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [STATE_BITS-1:0] state = lane.state;
  wire [OPTION_BITS-1:0] options = settings.options;
  wire [30:0] elapsed = lane.elapsed, time_limit = settings.time_limit[30:0];
  wire [(TICK_RANDOM_BITS > 0 ? TICK_RANDOM_BITS : 1)-1:0] random;
  wire [STATE_BITS-1:0] next;
  wire [REWARDS-1:0][REWARD_BITS-1:0] reward;
  wire terminated;
  /* verilator lint_on UNUSEDSIGNAL */

  rng_t rng;
  lane_t ticked, watched;
  fault_t fault, first;
  logic [30:0] ticks;
  logic truncated, has_stopped;

`ifdef ENV_STAGED
  store_t [`ENV_STORES-1:0] own_stores;
  logic own_again;

  assign random = lane.rng;  // it draws for itself
  `ENV_TICK env (.random_next(rng), .stores(own_stores), .again(own_again), .*);
  assign {stores, again} = enable && !lane.ended && !has_stopped ? {own_stores, own_again} : '0;
`else
  random_bits #(.BITS(TICK_RANDOM_BITS)) draw (.rng(lane.rng), .random, .next(rng));
  `ENV_TICK env (.*);
`endif

`ifndef ENV_FAULTS
  assign fault = '0;
`endif

  assign has_stopped = FAULTS != 0 && elapsed > MOST_TICKS;
  assign ticks = elapsed + 31'(elapsed != MOST_TICKS);
  assign truncated = time_limit != 0 && (ticks >= time_limit || FAULTS != 0 && ticks == MOST_TICKS);
  assign ticked = '{state: next, ended: terminated || truncated, elapsed: ticks, rng: rng};
  lane_watch watch (.settings, .earlier(fault), .lane(ticked), .lane_next(watched), .first);

  always_comb begin
    lane_next  = lane;
    tally_next = tally;
    if (enable && !lane.ended && !has_stopped) begin
      lane_next = watched;
      tally_next.terminated = terminated && first == 0;
      tally_next.truncated = truncated && first == 0;
      for (int player = 0; player < PLAYERS; player++) begin
        tally_next.reward[player] += REWARD_SUM_BITS'($signed(reward[player%REWARDS]));
      end
    end
  end

endmodule
