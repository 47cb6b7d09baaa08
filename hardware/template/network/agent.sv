// What follows a pass through a unit, with no clock: keeps the episode's score, and makes its next
// request. The compiler pipelines this module into `agent_single`.
//
// An episode's passes are a seed, a reset, and then one for each tick. The network runs on all of
// them, and is heeded at the start of a step. Its module is generated, for an env and a shape.
module agent
  import lane_pkg::*;
  import network_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t               settings,
    /* verilator lint_on UNUSEDSIGNAL */
    input  ticket_t                 ticket,
    input  reply_t                  reply,
    input  weights_t  [PLAYERS-1:0] weights,
    output ticket_t                 ticket_next,
    output lane_t                   lane_next,
    output tally_t                  tally_next,
    output logic                    finished
);

  // A float32 reward is still a whole number of the env's last place, so sums of them are exact.
  function automatic logic [RETURN_BITS-1:0] exact(logic [31:0] reward);
    logic [RETURN_BITS+22:0] size;
    size = $bits(size)'({1'b1, reward[22:0]}) << 8'(reward[30:23] - 8'(127 - REWARD_FRAC));
    return reward[31] ? -size[23+:RETURN_BITS] : size[23+:RETURN_BITS];
  endfunction

  wire ticked = ticket.op == OP_STEP;
  wire has_stopped = FAULTS != 0 && ticked && reply.reward[0][30:23] == '1;
  wire stepped = ticked && (reply.ended || ticket.ticks + 1'b1 == ticks_t'(settings.frame_skip));
  wire goes_on = ticked && !stepped;
  wire [31:0] luck = stepped ? ticket.luck + LUCK_PER_STEP : ticket.luck;
  logic [ACTION_BITS-1:0] action;

  network policy (.obs(reply.obs), .info(reply.info), .weights, .luck, .action);

  always_comb begin
    ticket_next = ticket;
    ticket_next.op = ticket.op == OP_SEED ? OP_RESET : OP_STEP;
    ticket_next.ticks = goes_on ? ticket.ticks + 1'b1 : '0;
    ticket_next.luck = luck;
    if (!goes_on) ticket_next.action = action;
    if (stepped) begin
      ticket_next.score.length += 1'b1;
      for (int player = 0; player < PLAYERS; player++) begin
        ticket_next.score.returns[player*RETURN_BITS+:RETURN_BITS] += exact(reply.reward[player]);
      end
    end
    if (has_stopped) begin  // no episode has a length of 0, so that marks the number of a fault
      ticket_next.score = '0;
      ticket_next.score.returns[$bits(fault_t)-1:0] = fault_t'(reply.reward[0]);
    end
  end

  assign lane_next  = reply.lane;
  assign tally_next = goes_on ? reply.tally : '0;
  assign finished   = reply.ended || has_stopped;

endmodule
