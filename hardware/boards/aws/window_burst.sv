// Turns one of the shell's address channels into beats. Its bursts all increment, at full width.
module window_burst
  import window_pkg::*;
(
    input logic clock,
    input logic reset,

    input  logic [15:0] next_id,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [63:0] next_address,  // the strobes say which bytes, and the BAR repeats itself
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [ 7:0] next_len,
    input  logic        next_valid,
    output logic        next_ready,

    output logic          valid,
    input  logic          moves,
    output logic   [15:0] id,
    output place_t        place,
    output logic          last
);

  logic [7:0] beats_left;

  assign next_ready = !valid;
  assign last = beats_left == 0;

  always_ff @(posedge clock) begin
    if (next_ready) begin
      {valid, id, beats_left} <= {next_valid, next_id, next_len};
      place <= next_address[$clog2(BEAT_BYTES)+:$bits(place_t)];
    end else if (moves) begin
      valid <= !last;
      place <= place + 1'b1;
      beats_left <= beats_left - 1'b1;
    end
    if (reset) valid <= 1'b0;
  end

endmodule
