// What follows a pass through a unit and the network, with no clock: keeps the episode's score, and
// makes its next request. The compiler pipelines this module into `agent_single`.
//
// An episode's passes are a seed, a reset, and then one for each tick. If it needs an action and
// finds the network busy, it holds for a pass and asks again.
module agent
  import lane_pkg::*;
  import network_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  settings_t                                 settings,
    /* verilator lint_on UNUSEDSIGNAL */
    input  ticket_t                                   ticket,
    input  news_t                                     news,
    input  logic                                      is_served,  // `sums` are this episode's
    input  logic      [MOVERS-1:0][OUTPUTS-1:0][31:0] sums,
    input  choice_t   [MOVERS-1:0]                    choices,
    output ticket_t                                   ticket_next,
    output tally_t                                    tally_next,
    output brief_t                                    brief,
    output logic                                      finished
);

  // A float32 reward is still a whole number of the env's last place, so sums of them are exact.
  function automatic logic [RETURN_BITS-1:0] exact(logic [31:0] reward);
    logic [RETURN_BITS+22:0] size;
    size = $bits(size)'({1'b1, reward[22:0]}) << 8'(reward[30:23] - 8'(127 - REWARD_FRAC));
    return reward[31] ? -size[23+:RETURN_BITS] : size[23+:RETURN_BITS];
  endfunction

  // A length of 0 sends the host to the whole score, for one that is too large or has a fraction.
  function automatic brief_t brief_of(score_t score);
    logic signed [RETURN_BITS-1:0] whole;
    logic signed [BRIEF_RETURN_BITS-1:0] short;
    logic fits;
    brief_of.length = $bits(brief_of.length)'(score.length);
    fits = 31'(brief_of.length) == score.length;
    for (int player = 0; player < PLAYERS; player++) begin
      whole = score.returns[player*RETURN_BITS+:RETURN_BITS];
      short = BRIEF_RETURN_BITS'(whole >>> REWARD_FRAC);
      brief_of.returns[player*BRIEF_RETURN_BITS+:BRIEF_RETURN_BITS] = short;
      fits &= RETURN_BITS'(short) << REWARD_FRAC == whole;
    end
    if (!fits) brief_of.length = '0;
  endfunction

  wire ticked = ticket.op == OP_STEP;
  wire has_stopped = FAULTS != 0 && ticked && news.reward[0][30:23] == '1;
  wire goes_on = is_mid_step(ticket.op, ticket.ticks, news.ended, ticks_t'(settings.frame_skip));
  wire stepped = ticked && !goes_on;
  wire [31:0] luck = stepped ? ticket.luck + LUCK_PER_STEP : ticket.luck;
  logic [MOVERS-1:0][ACTION_BITS/MOVERS-1:0] action;

  for (genvar mover = 0; mover < MOVERS; mover++) begin : g_mover
    mover_action #(mover) chosen (
        .sums(sums[mover]),
        .choice(choices[mover]),
        .info(news.info),
        .luck,
        .action(action[mover])
    );
  end

  always_comb begin
    ticket_next = ticket;
    ticket_next.op = ticket.op == OP_SEED ? OP_RESET : goes_on || is_served ? OP_STEP : OP_HOLD;
    ticket_next.ticks = goes_on ? ticket.ticks + 1'b1 : '0;
    ticket_next.luck = luck;
    if (!goes_on) ticket_next.action = action;
    if (stepped) begin
      ticket_next.score.length += 1'b1;
      for (int player = 0; player < PLAYERS; player++) begin
        ticket_next.score.returns[player*RETURN_BITS+:RETURN_BITS] += exact(news.reward[player]);
      end
    end
    if (has_stopped) begin  // no episode has a length of 0, so that marks the number of a fault
      ticket_next.score = '0;
      ticket_next.score.returns[$bits(fault_t)-1:0] = fault_t'(news.reward[0]);
    end
  end

  assign tally_next = goes_on ? news.tally : '0;
  assign brief = brief_of(ticket_next.score);
  assign finished = news.ended || has_stopped;

endmodule
