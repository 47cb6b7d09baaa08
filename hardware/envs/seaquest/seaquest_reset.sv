// Every episode starts alike, except that a sticky action carries over from the last.
module seaquest_reset
  import seaquest_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t state,
    /* verilator lint_on UNUSEDSIGNAL */
    output state_t next
);

  always_comb begin
    next = '0;
    next.last_action = state.last_action;
    next.player.at.x = 5;
    next.oxygen = FULL_TANK;
    next.enemy_due = ENEMY_GAP;
    next.diver_due = DIVER_GAP;
  end

endmodule
