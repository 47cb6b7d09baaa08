// Keeps one unit busy with whole episodes. They go round and round, one to each stage:
//
//   request --> unit --> reply --> gate --> network --> agent_single --> job memory --> request
//
// When one finishes, or a stage is empty, the unit's next job takes its place on the same clock.
// Only an episode that needs an action takes the network's time, so the ticks of a long frame skip
// and random play run at the unit's full rate, however the network is folded.
module ring
  import build_pkg::*;
  import card_pkg::*;
  import fold_pkg::*;
  import lane_pkg::*;
  import network_pkg::*;
#(
    parameter int UNIT = 0  // it plays job UNIT, and every UNITS-th after that
) (
    input logic       clock,
    input logic       reset,
    input bus_write_t bus_write,

    input  logic             begins,
    input  logic      [31:0] count,     // of all units' jobs; it holds still, as the next two do
    input  settings_t        settings,
    /* verilator lint_off UNUSEDSIGNAL */
    input  round_t           round,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic             busy,      // from the clock after `begins`

    output request_t request,
    input  reply_t   reply,

    input  logic     is_dealt,    // one more of its jobs is going into the memory
    output logic     take,
    output job_row_t take_row,
    input  job_t     job,         // COLUMN_CLOCKS after `take`
    output logic     finishes,
    output job_row_t finish_row,
    output score_t   score,
    output brief_t   brief
);

  localparam int GATE_CLOCKS = 2;
  localparam int TO_AGENT = GATE_CLOCKS + NETWORK_LATENCY;  // from the reply

  // Only whether a stage is occupied has a reset. What an empty one holds means nothing.
  ticket_t issued, replied, ticket, ticket_next, kept_ticket;
  logic has_reply, occupied, finished;

  lag #($bits(ticket_t), LATENCY + 1) beside_unit (.clock, .in(issued), .out(replied));

  delay #(.CLOCKS(COLUMN_CLOCKS + LATENCY + 1)) first_half (
      .in (take || occupied && !finished),
      .out(has_reply),
      .*
  );
  delay #(.CLOCKS(TO_AGENT + AGENT_LATENCY)) second_half (.in(has_reply), .out(occupied), .*);

  // The network

  logic [OBS_BITS-1:0] obs;
  logic [MOVERS-1:0][OUTPUTS-1:0][31:0] sums;
  owner_t owner;
  cue_t cue;
  logic asks;

  always_ff @(posedge clock) begin
    owner <= owner_t'(32'(replied.member) * SEATS | 32'(reply.info >> SEAT_AT) % SEATS);
    asks <= has_reply && replied.op != OP_SEED && !reply.ended
        && !is_mid_step(replied.op, replied.ticks, reply.ended, ticks_t'(settings.frame_skip));
  end

  gate one_at_a_time (.*);
  lag #(OBS_BITS, GATE_CLOCKS) beside_gate (.clock, .in(reply.obs), .out(obs));
  network policy (.*);

  // The agent

  news_t news;
  choice_t [MOVERS-1:0] choices;
  owner_t late_owner;
  tally_t tally_next;
  logic is_served;

  long_lag #($bits({ticket, news}), TO_AGENT) beside_network (
      .in ({replied, reply.tally, reply.reward, reply.ended, reply.info}),
      .out({ticket, news}),
      .*
  );
  lag #(1, NETWORK_LATENCY) service (.clock, .in(cue.is_first || round.is_random), .out(is_served));
  lag #($bits(owner), TO_AGENT - 1 - TABLE_CLOCKS) chooser (.clock, .in(owner), .out(late_owner));

  for (genvar mover = 0; mover < MOVERS; mover++) begin : g_mover
    weight_table #(mover * max(stride_of($bits(choice_t)), BUS_BYTES), $bits(choice_t)) choice (
        .owner(late_owner),
        .entry(0),
        .data (choices[mover]),
        .*
    );
  end

  agent_single agent (.*);

  long_lag #($bits(lane_t), TO_AGENT + AGENT_LATENCY + COLUMN_CLOCKS) way_back (
      .in (reply.lane),
      .out(request.lane),
      .*
  );

  // The jobs

  typedef logic [$clog2(JOB_ROWS+1)-1:0] jobs_t;

  jobs_t untaken, unfinished;
  job_row_t taken_row;
  logic was_taken;

  wire jobs_t share = jobs_t'((count + UNITS - 1 - UNIT) / UNITS);

  assign finishes = occupied && finished;
  assign finish_row = ticket_next.row;
  assign score = ticket_next.score;
  assign take = untaken != 0 && (!occupied || finished);
  assign busy = unfinished != 0;

  always_ff @(posedge clock) begin
    if (take != is_dealt) untaken <= take ? untaken - 1'b1 : untaken + 1'b1;
    if (take) take_row <= take_row + 1'b1;
    if (finishes) unfinished <= unfinished - 1'b1;
    if (begins) begin
      untaken <= round.is_listed ? share : '0;
      {unfinished, take_row} <= {share, job_row_t'(0)};
    end
    if (reset) {untaken, unfinished} <= '0;
  end

  lag #($bits({take, take_row, ticket_next, tally_next}), COLUMN_CLOCKS) beside_jobs (
      .clock,
      .in ({take, take_row, ticket_next, tally_next}),
      .out({was_taken, taken_row, kept_ticket, request.tally})
  );

  always_comb begin
    issued = kept_ticket;
    if (was_taken) begin
      issued = '0;
      issued.row = taken_row;
      issued.member = $bits(issued.member)'(job.member);
      issued.op = OP_SEED;
      issued.luck = job.seed_low ^ job.seed_high;
    end
  end

  assign request.op = issued.op;
  assign request.action = kept_ticket.action;
  assign request.seed = {job.seed_high, job.seed_low};

endmodule
