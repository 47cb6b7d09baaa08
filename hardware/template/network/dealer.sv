// Makes a round's jobs, unless the host has listed them: one on each clock, for each unit in turn.
// They run through a member's episodes, and then through the next member's.
module dealer
  import build_pkg::*;
  import network_pkg::*;
(
    input logic        clock,
    input logic        reset,
    input logic        begins,
    /* verilator lint_off UNUSEDSIGNAL */
    input logic [31:0] count,
    /* verilator lint_on UNUSEDSIGNAL */
    input round_t      round,

    output logic     [UNITS-1:0] deals,
    output job_row_t             deal_row,
    output job_t                 dealt
);

  typedef logic [$clog2(JOBS+1)-1:0] jobs_t;

  jobs_t undealt, place;
  logic [31:0] episode;
  logic [15:0] member, late_member;
  logic [63:0] seed;
  logic is_ready;

  wire wraps = episode == round.last_episode;

  always_ff @(posedge clock) begin
    if (undealt != 0) undealt <= undealt - 1'b1;
    episode <= wraps ? '0 : episode + 1'b1;
    if (wraps) member <= member + 1'b1;
    if (is_ready) place <= place + 1'b1;
    if (begins) begin
      undealt <= round.is_listed ? '0 : jobs_t'(count);
      {episode, member, place} <= {round.episode, round.member, jobs_t'(0)};
    end
    if (reset) undealt <= '0;
  end

  spread_single seeds (.settings(round), .*);
  lag #(16, SPREAD_LATENCY) beside_seeds (.clock, .in(member), .out(late_member));
  delay #(.CLOCKS(SPREAD_LATENCY)) readiness (.in(undealt != 0), .out(is_ready), .*);

  assign deals = UNITS'(is_ready) << 32'(place) % UNITS;
  assign deal_row = job_row_t'(32'(place) / UNITS);
  assign dealt = '{member: late_member, seed_high: seed[63:32], seed_low: seed[31:0]};

endmodule
