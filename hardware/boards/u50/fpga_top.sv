// The Alveo U50: an UltraScale+ data centre card.
module fpga_top (
    input  logic        pcie_refclk_p,
    input  logic        pcie_refclk_n,
    input  logic        pcie_reset_n,
    output logic        hbm_cattrip,
    input  logic [15:0] pci_exp_rxp,
    input  logic [15:0] pci_exp_rxn,
    output logic [15:0] pci_exp_txp,
    output logic [15:0] pci_exp_txn
);

  logic sys_clk, sys_clk_gt;

  IBUFDS_GTE4 #(.REFCLK_HROW_CK_SEL(2'b00)) refclk (
      .I(pcie_refclk_p),
      .IB(pcie_refclk_n),
      .CEB(1'b0),
      .O(sys_clk_gt),
      .ODIV2(sys_clk)
  );

  assign hbm_cattrip = 1'b0;  // high says that the HBM has overheated, and the card shuts down

  pcie_shell shell (.*);

endmodule
