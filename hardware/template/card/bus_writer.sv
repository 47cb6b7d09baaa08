// The write half of the AXI4 port. A burst is answered only once its data is in memory, so a
// doorbell rung after the answer finds it there.
module bus_writer
  import card_pkg::*;
  import protocol_pkg::*;
(
    input logic clock,
    input logic reset,

    input  axi_address_t                 address,
    input  logic                         s_axi_awvalid,
    output logic                         s_axi_awready,
    input  bus_data_t                    s_axi_wdata,
    input  logic         [BUS_BYTES-1:0] s_axi_wstrb,
    input  logic                         s_axi_wvalid,
    output logic                         s_axi_wready,
    output axi_id_t                      s_axi_bid,
    output logic         [          1:0] s_axi_bresp,
    output logic                         s_axi_bvalid,
    input  logic                         s_axi_bready,

    output logic       lanes_wanted,
    input  logic       lanes_granted,
    output bus_write_t bus_write
);

  logic valid, answers_pile_up, ends;
  region_t region;
  beat_t beat;
  answer_t answer, earned;
  /* verilator lint_off UNUSEDSIGNAL */
  answer_t given;
  /* verilator lint_on UNUSEDSIGNAL */

  wire moves = s_axi_wvalid && s_axi_wready;

  burst #(.REGIONS(WRITABLE)) bursts (
      .address_valid(s_axi_awvalid),
      .address_ready(s_axi_awready),
      .ready(moves),
      .*
  );

  assign lanes_wanted = valid && holds_lanes(region);
  assign s_axi_wready = valid && !answers_pile_up && (lanes_granted || !lanes_wanted);

  always_ff @(posedge clock) begin
    bus_write <= '{moves && !answer.refused, region, beat, s_axi_wstrb, s_axi_wdata};
    ends <= moves && answer.last && !reset;
    earned <= answer;
  end

  fifo #(.BITS($bits(answer_t)), .DEPTH(8)) answers (
      .push(ends),
      .push_data(earned),
      .half_full(answers_pile_up),
      .valid(s_axi_bvalid),
      .ready(s_axi_bready),
      .data(given),
      .*
  );

  assign s_axi_bid   = given.id;
  assign s_axi_bresp = given.refused ? AXI_SLVERR : AXI_OKAY;

endmodule
