// What a tick's blows leave of a side's health. They all land at once, so the dying strike too.
module rts_combat
  import rts_pkg::*;
(
    input  blow_t   [SLOTS-1:0] blows,   // the foes'
    input  health_t [SLOTS-1:0] health,
    output health_t [SLOTS-1:0] left
);

  // A byte holds the most that a side can deal, so a word sums the wounds of four victims at once.
  logic [SLOTS-1:0][31:0] placed;
  for (genvar j = 0; j < SLOTS; j++) begin : g_blow
    assign placed[j] = 32'(blows[j].damage) << {blows[j].victim[1:0], 3'b0};
  end

  for (genvar group = 0; group < SLOTS / 4; group++) begin : g_group
    logic [3:0][7:0] wounds;
    always_comb begin
      wounds = 0;
      for (int j = 0; j < SLOTS; j++) wounds += blows[j].victim >> 2 == group ? placed[j] : 0;
    end
    for (genvar i = 0; i < 4; i++) begin : g_victim
      wire health_t had = health[4*group+i], wound = health_t'(wounds[i]);
      assign left[4*group+i] = had - (had < wound ? had : wound);
    end
  end

endmodule
