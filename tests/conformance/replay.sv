// Applies one line of stimuli.hex to the unpipelined `lane` at each clock, and prints what it makes.
module replay
  import lane_pkg::*;
(
    input logic clock
);

  struct packed {
    settings_t settings;
    op_t op;
    logic [63:0] seed;
    logic [ACTION_BITS-1:0] action;
    lane_t lane;
  } stimuli[`CASES], given;

  int line = 0;
  lane_t lane_next;
  tally_t tally_next;
  logic [PLAYERS-1:0][31:0] reward;
  logic terminated, truncated;
  logic [OBS_BITS-1:0] obs, final_obs;
  logic [INFO_BITS-1:0] info, final_info;

  initial $readmemh("stimuli.hex", stimuli);
  assign given = stimuli[line];

  lane dut (
      .settings(given.settings),
      .op(given.op),
      .last(1'b1),
      .action(given.action),
      .seed(given.seed),
      .lane_now(given.lane),
      .tally('0),
      .*
  );

  always_ff @(posedge clock) begin
    $display("%h %h %h %h %h %h", lane_next, reward, terminated, truncated, obs, info);
    line <= line + 1;
    if (line == `CASES - 1) $finish;
  end

endmodule
