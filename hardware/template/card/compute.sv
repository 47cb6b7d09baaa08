// UNITS copies of the env's pipelined logic, side by side. A row of lanes enters on each clock
// and leaves LATENCY + 1 clocks later.
//
// A lane's first pass takes it from memory. A later pass, for frame skip, takes it straight from
// the unit's output, so the sequencer repeats a row exactly LATENCY + 1 clocks after its last pass.
module compute
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import protocol_pkg::*;
(
    input logic clock,

    // These hold still for the whole command.
    /* verilator lint_off UNUSEDSIGNAL */
    input doorbell_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    input settings_t settings,

    input pass_t                              pass,
    input logic  [UNITS-1:0]                  mask,
    input logic  [UNITS-1:0][ACTION_BITS-1:0] actions,
    input logic  [UNITS-1:0][           63:0] seeds,
    input lane_t [UNITS-1:0]                  lanes,
    input own_t  [UNITS-1:0]                  owns,

    input  logic                write,  // a row's last pass is leaving
    output lane_t   [UNITS-1:0] lanes_next,
    output result_t [UNITS-1:0] results,
    output logic    [UNITS-1:0] ended,
    output final_t  [UNITS-1:0] final_records,

    // While the card plays whole episodes, these take the place of the lanes' memories.
    input  request_t [UNITS-1:0] requests,
    output reply_t   [UNITS-1:0] replies
);

  for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
    op_t op;
    logic last, terminated, truncated;
    logic [ACTION_BITS-1:0] action;
    logic [63:0] seed;
    lane_t lane_now, lane_next;
    tally_t tally, tally_next;
    logic [PLAYERS-1:0][31:0] reward;
    logic [OBS_BITS-1:0] obs, final_obs;
    logic [INFO_BITS-1:0] info, final_info;
    /* verilator lint_off UNUSEDSIGNAL */
    own_t own;  // these two are only for a unit that is a `varied_lane`
    logic varies;
    /* verilator lint_on UNUSEDSIGNAL */

    always_ff @(posedge clock) begin
      op <= pass.active[unit] && (mask[unit] || !command.masked) ? op_t'(command.op) : OP_HOLD;
      last <= pass.last;
      action <= actions[unit];
      seed <= seeds[unit];
      own <= owns[unit];
      varies <= 1'b1;
      lane_now <= pass.first ? lanes[unit] : lane_next;
      tally <= pass.first ? '0 : tally_next;
      if (JOBS > 0 && command.op == OP_EVALUATE) begin
        {op, action, seed, lane_now, tally} <= requests[unit];
        last <= 1'b1;
        varies <= 1'b0;
      end
    end

    compute_single single (.*);

    assign lanes_next[unit] = lane_next;
    assign ended[unit] = write && (terminated || truncated);
    assign replies[unit] = '{lane_next, tally_next, reward, terminated || truncated, obs, info};
    assign final_records[unit] = sight_of(final_obs, final_info);
    assign results[unit] = '{
            flags: '{seq: command.seq, truncated: truncated, terminated: terminated},
            reward: reward,
            sight: sight_of(obs, info)
        };
  end

endmodule
