// Plays a list of jobs, each one episode of one member, and keeps their scores. It borrows the units
// of `compute` for as long as that takes, and touches no lane's memory.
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

  logic [UNITS-1:0] busy, write;
  job_row_t [UNITS-1:0] write_row;
  score_t [UNITS-1:0] scores;

  for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
    logic take;
    job_row_t take_row;
    /* verilator lint_off UNUSEDSIGNAL */
    job_t [UNITS-1:0] jobs;
    /* verilator lint_on UNUSEDSIGNAL */

    // Each unit reads at its own pace. Synthesis keeps only the banks that hold its own jobs.
    input_column #(.REGION(REGION_JOBS), .BITS($bits(job_t)), .RECORDS(JOBS)) job_memory (
        .read(take),
        .read_row(take_row),
        .read_data(jobs),
        .*
    );

    ring #(.UNIT(unit)) episodes (
        .busy(busy[unit]),
        .request(requests[unit]),
        .reply(replies[unit]),
        .job(jobs[unit]),
        .finishes(write[unit]),
        .finish_row(write_row[unit]),
        .score(scores[unit]),
        .*
    );
  end

  output_column #(.REGION(REGION_SCORES), .BITS($bits(score_t)), .RECORDS(JOBS)) score_memory (
      .write_data(scores),
      .*
  );

  assign playing = busy != 0;

endmodule
