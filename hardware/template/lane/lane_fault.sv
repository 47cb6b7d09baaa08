// What a lane reports in place of each reward if its rules have gone wrong: a float32 NaN whose low
// bits are the number of the fault. For any other lane it is 0.
module lane_fault
  import lane_pkg::*;
(
    input  settings_t        settings,
    input  lane_t            lane,
    output logic      [31:0] alarm
);

  wire has_stopped = FAULTS != 0 && lane.elapsed > MOST_TICKS;
  fault_t first;

  // A state that the host has written has not been watched yet.
  /* verilator lint_off PINCONNECTEMPTY */
  lane_watch watch (
      .earlier  (has_stopped ? fault_t'(lane.elapsed - MOST_TICKS) : '0),
      .lane_next(),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

  assign alarm = first != 0 ? {16'h7fc0, first} : '0;

endmodule
