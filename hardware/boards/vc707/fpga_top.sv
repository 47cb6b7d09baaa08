// The VC707: a Virtex-7 evaluation board.
module fpga_top (
    input  logic       pcie_refclk_p,
    input  logic       pcie_refclk_n,
    input  logic       pcie_reset_n,
    input  logic [7:0] pci_exp_rxp,
    input  logic [7:0] pci_exp_rxn,
    output logic [7:0] pci_exp_txp,
    output logic [7:0] pci_exp_txn
);

  logic sys_clk, unused_half_rate;

  IBUFDS_GTE2 refclk (
      .I(pcie_refclk_p),
      .IB(pcie_refclk_n),
      .CEB(1'b0),
      .O(sys_clk),
      .ODIV2(unused_half_rate)
  );

  pcie_shell shell (.*);

endmodule
