// Plays a round of jobs, each one episode of one member, and keeps their scores. It borrows the
// units of `compute` for as long as that takes, and touches no lane's memory.
module evaluator
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import network_pkg::*;
  import protocol_pkg::*;
(
    input  logic       clock,
    input  logic       reset,
    input  bus_write_t bus_write,
    input  bus_read_t  bus_read,
    output bus_data_t  bus_data,

    input  logic             begins,
    input  logic      [31:0] count,
    input  settings_t        settings,
    output logic             playing,   // from the clock after `begins`

    output request_t [UNITS-1:0] requests,
    input  reply_t   [UNITS-1:0] replies
);

  round_t round;

  input_column #(
      .REGION(REGION_ROUND),
      .BITS($bits(round_t)),
      .STRIDE(ROUND_BYTES),
      .RECORDS(1),
      .PORTS(1)
  ) round_memory (
      .read(1'b1),
      .read_row(1'b0),
      .read_data(round),
      .*
  );

  logic [UNITS-1:0] deals, busy, write;
  job_row_t deal_row;
  job_t dealt;
  job_row_t [UNITS-1:0] write_row;
  score_t [UNITS-1:0] scores;
  brief_t [UNITS-1:0] briefs;
  bus_data_t score_data, brief_data;

  dealer job_source (.*);

  for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
    logic take;
    job_row_t take_row;
    bus_data_t unused_bus_data;
    /* verilator lint_off UNUSEDSIGNAL */
    job_t [UNITS-1:0] jobs;
    /* verilator lint_on UNUSEDSIGNAL */

    // Each unit reads at its own pace. Synthesis keeps only the banks that hold its own jobs.
    column #(.REGION(REGION_JOBS), .BITS($bits(job_t)), .RECORDS(JOBS)) job_memory (
        .bus_data(unused_bus_data),
        .write(deals),
        .write_row({UNITS{deal_row}}),
        .write_data({UNITS{dealt}}),
        .read(take),
        .read_row(take_row),
        .read_data(jobs),
        .*
    );

    ring #(.UNIT(unit)) episodes (
        .busy(busy[unit]),
        .request(requests[unit]),
        .reply(replies[unit]),
        .is_dealt(deals[unit]),
        .job(jobs[unit]),
        .finishes(write[unit]),
        .finish_row(write_row[unit]),
        .score(scores[unit]),
        .brief(briefs[unit]),
        .*
    );
  end

  output_column #(.REGION(REGION_SCORES), .BITS($bits(score_t)), .RECORDS(JOBS)) score_memory (
      .write_data(scores),
      .bus_data  (score_data),
      .*
  );
  output_column #(.REGION(REGION_BRIEFS), .BITS($bits(brief_t)), .RECORDS(JOBS)) brief_memory (
      .write_data(briefs),
      .bus_data  (brief_data),
      .*
  );

  assign bus_data = score_data | brief_data;
  assign playing  = busy != 0;

endmodule
