// How far each unit is from each foe. This is the largest part of a game, so the sides share it.
module rts_distances
  import rts_pkg::*;
(
    input  place_t     [SIDES-1:0][SLOTS-1:0] places,    // each side's in its own frame
    output distances_t [SIDES-1:0]            distances
);

  for (genvar j = 0; j < SLOTS; j++) begin : g_foe
    wire place_t foe = flipped(places[1][j]);
    for (genvar i = 0; i < SLOTS; i++) begin : g_unit
      wire distance_t distance = distance_between(places[0][i], foe);
      assign distances[0][i][j] = distance;
      assign distances[1][j][i] = distance;
    end
  end

endmodule
