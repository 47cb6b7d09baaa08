// The ports of the two primitives in hardware/boards/aws/pipeline_clock.sv.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNDRIVEN */
/* verilator lint_off UNUSED */

module MMCME4_BASE #(parameter real CLKIN1_PERIOD = 0, CLKFBOUT_MULT_F = 5, CLKOUT0_DIVIDE_F = 1) (
    input CLKIN1, CLKFBIN, RST, PWRDWN, output CLKFBOUT, CLKOUT0, LOCKED
);
endmodule

module BUFG (input I, output O);
endmodule
