// One pass of one lane through the card: all that a command can ask of it, with no clock. The
// compiler pipelines this module into `compute_single`.
//
// A step makes `frame_skip` passes that carry `tally` along; anything else makes one. Only the
// last pass resets, and only its results count.
module lane
  import lane_pkg::*;
(
    input  settings_t                    settings,
    input  op_t                          op,          // OP_HOLD for a lane outside the mask
    input  logic                         last,        // the command's last pass
    input  logic      [ ACTION_BITS-1:0] action,
    input  logic      [            63:0] seed,
    input  lane_t                        lane_now,
    input  tally_t                       tally,
    output lane_t                        lane_next,
    output tally_t                       tally_next,
    output logic      [PLAYERS-1:0][31:0] reward,
    output logic                         terminated,
    output logic                         truncated,
    output logic      [    OBS_BITS-1:0] obs,
    output logic      [   INFO_BITS-1:0] info,
    output logic      [    OBS_BITS-1:0] final_obs,   // before the reset
    output logic      [   INFO_BITS-1:0] final_info
);

  lane_t ticked, restarted;
  logic steps, ended_now, restarts;
  logic [PLAYERS-1:0][31:0] earned;
  logic [31:0] alarm;

  assign steps = op == OP_STEP || op == OP_STEP_THEN_RESET;
  assign ended_now = tally_next.terminated || tally_next.truncated;
  // OP_STEP leaves a lane that ends now for the next command to reset.
  assign restarts = last && (op == OP_RESET
      || steps && ticked.ended && (op == OP_STEP_THEN_RESET || !ended_now));

  lane_tick tick (.enable(steps), .lane(lane_now), .lane_next(ticked), .*);
  lane_report report (.tally(tally_next), .reward(earned), .terminated, .truncated);
  lane_observe observe_final (.settings, .lane(ticked), .obs(final_obs), .info(final_info));
  lane_reset reset (.enable(restarts), .settings, .lane(ticked), .lane_next(restarted));
  lane_observe observe (.settings, .lane(restarted), .obs, .info);
  lane_fault faulty (.settings, .lane(restarted), .alarm);
  lane_seed reseed (.enable(op == OP_SEED), .seed, .lane(restarted), .lane_next);

  assign reward = alarm != 0 ? {PLAYERS{alarm}} : earned;

endmodule
