// Keeps one unit busy with whole episodes. They go round and round, one to each stage:
//
//   request --> unit --> reply --> weight tables --> agent_single --> job memory --> request
//
// When one finishes, or a stage is empty, the unit's next job takes its place on the same clock.
module ring
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import network_pkg::*;
#(
    parameter int UNIT = 0  // it plays job UNIT, and every UNITS-th after that
) (
    input logic       clock,
    input logic       reset,
    input bus_write_t bus_write,

    input  logic             begins,
    input  logic      [31:0] count,     // of all units' jobs; it holds still, as the settings do
    input  settings_t        settings,
    output logic             busy,      // from the clock after `begins`

    output request_t request,
    input  reply_t   reply,

    output logic     take,
    output job_row_t take_row,
    input  job_t     job,        // COLUMN_CLOCKS after `take`
    output logic     finishes,
    output job_row_t finish_row,
    output score_t   score
);

  ticket_t issued, replied, ticket, ticket_next, kept_ticket;
  reply_t late_reply;
  lane_t lane_next;
  tally_t tally_next;
  logic [PLAYERS*$bits(weights_t)-1:0] weights;
  logic finished, occupied, was_taken;

  delay #(.BITS($bits(ticket_t)), .CLOCKS(LATENCY + 1)) beside_unit (
      .clock,
      .reset(1'b0),
      .in(issued),
      .out(replied)
  );

  for (genvar i = 0; i < TABLES; i++) begin : g_table
    localparam table_t TABLE = TABLE_LIST[i];

    wire [31:0] index = 32'(reply.obs >> TABLE.index_at) % (1 << TABLE.index_bits);

    weight_table #(TABLE.start, TABLE.stride, TABLE.bits, TABLE.index_bits) entries (
        .entry(32'(replied.member) << TABLE.index_bits | index),
        .data (weights[TABLE.at+:TABLE.bits]),
        .*
    );
  end

  delay #(.BITS($bits({replied, reply})), .CLOCKS(TABLE_CLOCKS)) beside_tables (
      .clock,
      .reset(1'b0),
      .in({replied, reply}),
      .out({ticket, late_reply})
  );

  agent_single agent (.reply(late_reply), .*);

  // Only whether a stage is occupied has a reset. What an empty one holds means nothing.
  delay #(.CLOCKS(COLUMN_CLOCKS + LATENCY + 1 + TABLE_CLOCKS + AGENT_LATENCY)) occupancy (
      .in (take || occupied && !finished),
      .out(occupied),
      .*
  );

  typedef logic [$clog2(JOB_ROWS+1)-1:0] jobs_t;

  jobs_t untaken, unfinished;

  assign finishes = occupied && finished;
  assign finish_row = ticket_next.row;
  assign score = ticket_next.score;
  assign take = untaken != 0 && (!occupied || finished);
  assign busy = unfinished != 0;

  always_ff @(posedge clock) begin
    if (take) {untaken, take_row} <= {untaken - 1'b1, take_row + 1'b1};
    if (finishes) unfinished <= unfinished - 1'b1;
    if (begins) begin
      {untaken, unfinished} <= {2{jobs_t'((count + UNITS - 1 - UNIT) / UNITS)}};
      take_row <= '0;
    end
    if (reset) {untaken, unfinished} <= '0;
  end

  job_row_t taken_row;

  delay #(
      .BITS  ($bits({take, take_row, ticket_next, lane_next, tally_next})),
      .CLOCKS(COLUMN_CLOCKS)
  ) beside_jobs (
      .clock,
      .reset(1'b0),
      .in({take, take_row, ticket_next, lane_next, tally_next}),
      .out({was_taken, taken_row, kept_ticket, request.lane, request.tally})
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
