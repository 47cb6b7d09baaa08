// A unit's target: the nearest foe in its sight, but a building only if it sees nothing else.
module rts_targeting
  import rts_pkg::*;
#(
    parameter int BUILDINGS = 0  // they have the first slots
) (
    input  distance_t [SLOTS-1:0] distances,  // from this unit to each foe
    input  slots_t                foes,       // those that exist
    input  distance_t             sight,
    output sighting_t             target
);

  sighting_t [SLOTS-1:0] sightings;
  sighting_t troop, building;

  for (genvar j = 0; j < SLOTS; j++) begin : g_foe
    // A sum rather than a concatenation keeps the fields in one word on a CPU.
    wire sighting_t label = '{nobody: !foes[j], building: j < BUILDINGS, distance: 0, slot: j};
    assign sightings[j] = label + sighting_t'({distances[j], slot_t'(0)});
  end

  assign troop = best(sightings, BUILDINGS, SLOTS);
  assign building = best(sightings, 0, BUILDINGS);

  always_comb begin
    if (!troop.nobody && troop.distance <= sight) target = troop;
    else if (!building.nobody && building.distance <= sight) target = building;
    else target = NOBODY;
  end

endmodule
