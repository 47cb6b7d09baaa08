// What a lane shows: its observation and its infos.
module lane_observe
  import lane_pkg::*;
(
    `STAGED_PORTS
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t                 settings,
    input  lane_t                     lane,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic      [ OBS_BITS-1:0] obs,
    output logic      [INFO_BITS-1:0] info
);

  // The env connects by name to those of these that it declares, and to the outputs.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [ STATE_BITS-1:0] state = lane.state;
  wire [OPTION_BITS-1:0] options = settings.options;
  wire [30:0] elapsed = lane.elapsed, time_limit = settings.time_limit[30:0];
`ifdef ENV_FAULTS
  fault_t fault;
`endif
  /* verilator lint_on UNUSEDSIGNAL */

  `ENV_OBSERVE env (.*);

`ifndef ENV_HAS_INFO
  assign info = '0;
`endif

endmodule
