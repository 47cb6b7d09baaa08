// The pipeline's own clock, made from the shell's. Its ports are those of AMD's clock wizard, which
// the other boards use. This is the bare circuit, so that AWS's flow has no core to generate.
module pipeline_clock (
    input  logic clk_in1,
    input  logic resetn,
    output logic clk_out1,
    output logic locked
);

  logic feedback, unbuffered;

  /* verilator lint_off PINMISSING */
  MMCME4_BASE #(
      .CLKIN1_PERIOD(4.0),
      .CLKFBOUT_MULT_F(clock_pkg::MULTIPLIER),
      .CLKOUT0_DIVIDE_F(clock_pkg::DIVIDER)
  ) oscillator (
      .CLKIN1(clk_in1),
      .CLKFBIN(feedback),
      .CLKFBOUT(feedback),
      .CLKOUT0(unbuffered),
      .LOCKED(locked),
      .RST(!resetn),
      .PWRDWN(1'b0)
  );
  /* verilator lint_on PINMISSING */

  BUFG buffer (.I(unbuffered), .O(clk_out1));

endmodule
