// Resets pcie_shell twice. Each time the MMCM gives no clock until long after the core has left
// reset, and the FIFOs' flags claim room and data, as they may when a clock stops.
module unlocked;
  localparam int LOCK_TIME = 2000, SETTLE_TIME = 2000;

  logic axi_aclk = 0, oscillator = 0, axi_aresetn = 0, locked = 1;
  wire clock = oscillator && locked;
  always #2 axi_aclk = !axi_aclk;
  always #25 oscillator = !oscillator;

  pcie_shell shell ();

  initial begin
    force shell.axi_aclk = axi_aclk;
    force shell.axi_aresetn = axi_aresetn;
    force shell.clocked.clock = clock;
    force shell.clocked.g_own_clock.locked = locked;
    repeat (2) begin
      #1 {axi_aresetn, locked} = '0;
      #100 axi_aresetn = 1;
      #LOCK_TIME locked = 1;
      #SETTLE_TIME;
    end
    $finish;
  end

`define WATCH(name, to_card) \
  initial begin \
    force shell.clocked.name.g_fifo.queue.full = 0; \
    force shell.clocked.name.g_fifo.queue.empty = 0; \
    force shell.clocked.name.g_fifo.queue.wr_rst_busy = 0; \
    force shell.clocked.name.g_fifo.queue.rd_rst_busy = 0; \
  end \
  watcher #(`"name`") name ( \
      .axi_aclk, .axi_aresetn, .locked, .rst(shell.clocked.name.g_fifo.queue.rst), \
      .wr_clk(shell.clocked.name.g_fifo.queue.wr_clk), \
      .rd_clk(shell.clocked.name.g_fifo.queue.rd_clk), \
      .offered(to_card ? shell.clocked.name.in_ready : shell.clocked.name.out_valid) \
  );

  `WATCH(axi_aw, 1) `WATCH(axi_w, 1) `WATCH(axi_b, 0) `WATCH(axi_ar, 1) `WATCH(axi_r, 0)
  `WATCH(axil_aw, 1) `WATCH(axil_w, 1) `WATCH(axil_b, 0) `WATCH(axil_ar, 1) `WATCH(axil_r, 0)
endmodule

// Says what becomes of one FIFO. `offered` is the handshake that the XDMA core sees.
module watcher #(
    parameter NAME = ""
) (
    input axi_aclk, axi_aresetn, locked, rst, wr_clk, rd_clk, offered
);
  int writes = 0, reads = 0;  // clocks since the reset began
  always @(posedge rst) {writes, reads} = '0;
  always @(posedge wr_clk) writes++;
  always @(posedge rd_clk) reads++;

  always @(negedge rst) begin
    if (writes >= 5 && reads >= 5) $display("%0s: reset with both clocks running", NAME);
    else if ($time > 1) $display("%0s: left reset too early", NAME);
  end

  always @(posedge axi_aclk) begin
    if (axi_aresetn && !locked && offered !== 0) $display("%0s: in use while unlocked", NAME);
  end
endmodule
