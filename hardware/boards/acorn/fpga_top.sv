// The Acorn CLE-215+: an Artix-7 on an M.2 card.
module fpga_top (
    input  logic       pcie_refclk_p,
    input  logic       pcie_refclk_n,
    input  logic       pcie_reset_n,
    output logic       pcie_clkreq_n,
    input  logic [3:0] pci_exp_rxp,
    input  logic [3:0] pci_exp_rxn,
    output logic [3:0] pci_exp_txp,
    output logic [3:0] pci_exp_txn
);

  logic sys_clk, unused_half_rate;

  IBUFDS_GTE2 refclk (
      .I(pcie_refclk_p),
      .IB(pcie_refclk_n),
      .CEB(1'b0),
      .O(sys_clk),
      .ODIV2(unused_half_rate)
  );

  assign pcie_clkreq_n = 1'b0;  // or the host may stop the reference clock

  pcie_shell shell (.*);

endmodule
