// Carries one AXI channel between the shell's clock and the pipeline's. With one clock, it is
// wires or a register. AMD's FIFO brings its own timing constraints.
/* verilator lint_off UNUSEDSIGNAL */
/* verilator lint_off UNUSEDPARAM */
module crossing #(
    parameter int BITS = 1,
    parameter bit TO_CARD = 1
) (
    input logic axi_aclk,
    input logic axi_reset,
    input logic clock,
    input logic reset,

    input  logic [BITS-1:0] in,
    input  logic            in_valid,
    output logic            in_ready,
    output logic [BITS-1:0] out,
    output logic            out_valid,
    input  logic            out_ready
);
  /* verilator lint_on UNUSEDPARAM */
  /* verilator lint_on UNUSEDSIGNAL */

  if (board_pkg::OWN_CLOCK) begin : g_fifo
    logic full, empty, writer_is_busy, reader_is_busy;

    wire writer_reset = TO_CARD ? axi_reset : reset;
    wire reader_reset = TO_CARD ? reset : axi_reset;

    /* verilator lint_off PINMISSING */
    xpm_fifo_async #(
        .FIFO_MEMORY_TYPE("distributed"),
        .FIFO_WRITE_DEPTH(32),
        .WRITE_DATA_WIDTH(BITS),
        .READ_DATA_WIDTH(BITS),
        .READ_MODE("fwft"),
        .FIFO_READ_LATENCY(0),
        .USE_ADV_FEATURES("0000")
    ) queue (
        .rst(writer_reset),
        .wr_clk(TO_CARD ? axi_aclk : clock),
        .wr_en(in_valid && in_ready),
        .din(in),
        .full,
        .wr_rst_busy(writer_is_busy),
        .rd_clk(TO_CARD ? clock : axi_aclk),
        .rd_en(out_valid && out_ready),
        .dout(out),
        .empty,
        .rd_rst_busy(reader_is_busy),
        .sleep(1'b0),
        .injectsbiterr(1'b0),
        .injectdbiterr(1'b0)
    );
    /* verilator lint_on PINMISSING */

    // While one of its clocks stands still, the FIFO's flags are those from before the reset.
    assign in_ready  = !full && !writer_is_busy && !writer_reset;
    assign out_valid = !empty && !reader_is_busy && !reader_reset;
  end else if (board_pkg::REGISTERED) begin : g_register
    // It takes a word on every other clock, so that no signal passes through, not even `ready`.
    assign in_ready = !out_valid;

    always_ff @(posedge clock) begin
      if (in_ready) out <= in;
      out_valid <= !reset && (out_valid ? !out_ready : in_valid);
    end
  end else begin : g_wires
    assign {out, out_valid, in_ready} = {in, in_valid, out_ready};
  end

endmodule
