// Part of `cl_fpga_gym`: the shell's ports that we have no use for. `sh_ddr` is in AWS's kit.

// The shell waits for these two answers, so they are always given.
assign {cl_sh_flr_done, cl_sh_ddr_stat_ack} = '1;

assign {cl_sh_status0, cl_sh_status1, cl_sh_status2, cl_sh_status_vled, cl_sh_apppf_irq_req} = '0;
assign {cl_sh_dma_wr_full, cl_sh_dma_rd_full, cl_sh_dma_pcis_ruser} = '0;
assign {cl_sh_ddr_stat_rdata, cl_sh_ddr_stat_int, tdo} = '0;
assign {PCIE_EP_TXP, PCIE_EP_TXN, PCIE_RP_TXP, PCIE_RP_TXN, PCIE_RP_PERSTN} = '0;
assign {
  cl_sh_pcim_awid, cl_sh_pcim_awaddr, cl_sh_pcim_awlen, cl_sh_pcim_awsize, cl_sh_pcim_awburst,
  cl_sh_pcim_awcache, cl_sh_pcim_awlock, cl_sh_pcim_awprot, cl_sh_pcim_awqos, cl_sh_pcim_awuser,
  cl_sh_pcim_arid, cl_sh_pcim_araddr, cl_sh_pcim_arlen, cl_sh_pcim_arsize, cl_sh_pcim_arburst,
  cl_sh_pcim_arcache, cl_sh_pcim_arlock, cl_sh_pcim_arprot, cl_sh_pcim_arqos, cl_sh_pcim_aruser,
  cl_sh_pcim_wid, cl_sh_pcim_wdata, cl_sh_pcim_wstrb, cl_sh_pcim_wlast, cl_sh_pcim_wuser,
  cl_sh_pcim_awvalid, cl_sh_pcim_wvalid, cl_sh_pcim_bready, cl_sh_pcim_arvalid, cl_sh_pcim_rready
} = '0;
assign {
  cl_sda_awready, cl_sda_wready, cl_sda_bresp, cl_sda_bvalid,
  cl_sda_arready, cl_sda_rdata, cl_sda_rresp, cl_sda_rvalid
} = '0;
assign {
  hbm_apb_paddr_0, hbm_apb_pprot_0, hbm_apb_psel_0, hbm_apb_penable_0, hbm_apb_pwrite_0,
  hbm_apb_pwdata_0, hbm_apb_pstrb_0, hbm_apb_pready_0, hbm_apb_prdata_0, hbm_apb_pslverr_0,
  hbm_apb_paddr_1, hbm_apb_pprot_1, hbm_apb_psel_1, hbm_apb_penable_1, hbm_apb_pwrite_1,
  hbm_apb_pwdata_1, hbm_apb_pstrb_1, hbm_apb_pready_1, hbm_apb_prdata_1, hbm_apb_pslverr_1
} = '0;

// Without its controller, this only puts buffers on the DIMM's pins, which `.*` connects.
/* verilator lint_off PINCONNECTEMPTY */
sh_ddr #(.DDR_PRESENT(0)) SH_DDR (
    .clk(clk_main_a0), .rst_n(running), .stat_clk(clk_main_a0), .stat_rst_n(running),
    .cl_RST_DIMM_N(RST_DIMM_N), .sh_cl_ddr_is_ready(), .ddr_sh_stat_int(),
    .cl_sh_ddr_axi_awid('0), .cl_sh_ddr_axi_awaddr('0), .cl_sh_ddr_axi_awlen('0),
    .cl_sh_ddr_axi_awsize(FULL_WIDTH), .cl_sh_ddr_axi_awburst(INCREMENTING),
    .cl_sh_ddr_axi_awuser('0), .cl_sh_ddr_axi_awvalid('0), .cl_sh_ddr_axi_awready(),
    .cl_sh_ddr_axi_wdata('0), .cl_sh_ddr_axi_wstrb('0), .cl_sh_ddr_axi_wlast('0),
    .cl_sh_ddr_axi_wvalid('0), .cl_sh_ddr_axi_wready(),
    .cl_sh_ddr_axi_bid(), .cl_sh_ddr_axi_bresp(),
    .cl_sh_ddr_axi_bvalid(), .cl_sh_ddr_axi_bready('0),
    .cl_sh_ddr_axi_arid('0), .cl_sh_ddr_axi_araddr('0), .cl_sh_ddr_axi_arlen('0),
    .cl_sh_ddr_axi_arsize(FULL_WIDTH), .cl_sh_ddr_axi_arburst(INCREMENTING),
    .cl_sh_ddr_axi_aruser('0), .cl_sh_ddr_axi_arvalid('0), .cl_sh_ddr_axi_arready(),
    .cl_sh_ddr_axi_rid(), .cl_sh_ddr_axi_rdata(), .cl_sh_ddr_axi_rresp(), .cl_sh_ddr_axi_rlast(),
    .cl_sh_ddr_axi_rvalid(), .cl_sh_ddr_axi_rready('0),
    .sh_ddr_stat_bus_addr('0), .sh_ddr_stat_bus_wdata('0), .sh_ddr_stat_bus_wr('0),
    .sh_ddr_stat_bus_rd('0), .sh_ddr_stat_bus_ack(), .sh_ddr_stat_bus_rdata(),
    .*
);
/* verilator lint_on PINCONNECTEMPTY */
