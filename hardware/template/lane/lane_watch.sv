// Stops a lane whose rules have gone wrong in making it, or would in observing it.
//
// A lane that has stopped has not ended, so no step resets it. In place of its ticks it keeps the
// number of its fault, above MOST_TICKS.
module lane_watch
  import lane_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t settings,
    /* verilator lint_on UNUSEDSIGNAL */
    input  fault_t    earlier,    // of the function that made the lane
    input  lane_t     lane,
    output lane_t     lane_next,
    output fault_t    first       // 0 if all is well
);

  // The env connects by name to those of these that it declares.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [STATE_BITS-1:0] state = lane.state;
  wire [OPTION_BITS-1:0] options = settings.options;
  wire [30:0] elapsed = lane.elapsed, time_limit = settings.time_limit[30:0];
  wire [OBS_BITS-1:0] obs;
  wire [INFO_BITS-1:0] info;
  /* verilator lint_on UNUSEDSIGNAL */
  fault_t fault;

`ifdef ENV_STAGED
  assign {obs, info, fault} = 0;  // its observe is proved safe
`elsif ENV_FAULTS
  `ENV_OBSERVE env (.*);
`else
  assign {obs, info, fault} = '0;
`endif

  assign first = earlier != 0 ? earlier : fault;

  always_comb begin
    lane_next = lane;
    if (first != 0) {lane_next.ended, lane_next.elapsed} = {1'b0, MOST_TICKS + 31'(first)};
  end

endmodule
