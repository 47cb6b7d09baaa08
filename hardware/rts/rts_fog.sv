// Which foes are in the sight of any of a side's units.
module rts_fog
  import rts_pkg::*;
(
    input  distances_t             distances,
    input  slots_t                 units,      // those that exist
    input  slots_t                 foes,       // likewise
    input  distance_t  [SLOTS-1:0] sights,
    output slots_t                 seen
);

  for (genvar j = 0; j < SLOTS; j++) begin : g_foe
    logic watched;
    always_comb begin
      watched = 0;
      for (int i = 0; i < SLOTS; i++) watched |= units[i] & (distances[i][j] <= sights[i]);
    end
    assign seen[j] = foes[j] & watched;
  end

endmodule
