// What strategy games between two sides have in common: a map, movement, sightings and blows.
// It knows nothing of any one game's kinds of unit.
//
// Each side keeps places in its own frame, with its home towards (0, 0), and `flipped` turns them
// into the other's. So both sides run the very same logic, and no tie is broken in one's favour.
package rts_pkg;

  localparam int SIDES = 2;
  localparam int SLOTS = 16;  // for one side's units. Targeting grows with the square of this

  typedef logic [$clog2(SLOTS)-1:0] slot_t;
  typedef logic [SLOTS-1:0] slots_t;  // a set of them

  // The map is 20 cells square, and lengths are in tenths of a cell.
  typedef logic [7:0] coordinate_t;
  typedef logic [8:0] distance_t;
  localparam int CELL = 10;
  localparam coordinate_t EDGE = coordinate_t'(20 * CELL - 1);

  typedef struct packed {
    coordinate_t y;
    coordinate_t x;
  } place_t;

  // Indexed by a unit's slot, and then by its foe's.
  typedef distance_t [SLOTS-1:0][SLOTS-1:0] distances_t;

  // A foe that a unit sees. As numbers, the lesser of two is the better target.
  typedef struct packed {
    logic      nobody;
    logic      building;
    distance_t distance;
    slot_t     slot;
  } sighting_t;

  localparam sighting_t NOBODY = '1;

  typedef logic [8:0] health_t;
  typedef logic [3:0] damage_t;

  typedef struct packed {
    slot_t   victim;
    damage_t damage;  // net of the victim's defence; 0 for no blow
  } blow_t;

  // One subtraction serves both coordinates, since neither borrows.
  function automatic place_t flipped(place_t place);
    return {EDGE, EDGE} - place;
  endfunction

  function automatic coordinate_t apart(coordinate_t a, coordinate_t b);
    logic signed [8:0] difference = 9'(a) - 9'(b);
    return coordinate_t'(difference < 0 ? -difference : difference);
  endfunction

  // Manhattan's, which needs no multiplier.
  function automatic distance_t distance_between(place_t a, place_t b);
    return distance_t'(apart(a.x, b.x)) + distance_t'(apart(a.y, b.y));
  endfunction

  // A stride towards `goal`, or away from it, along the axis on which the two are further apart.
  // The edge of the map stops it, and nothing else does.
  function automatic place_t strode(place_t from, place_t goal, coordinate_t length, logic away);
    logic along_y = apart(from.x, goal.x) < apart(from.y, goal.y);
    coordinate_t here = along_y ? from.y : from.x;
    coordinate_t there = along_y ? goal.y : goal.x;
    coordinate_t moved = (here < there) != away ? here + length : here - length;
    coordinate_t kept = moved > EDGE ? here : moved;
    return '{y: along_y ? kept : from.y, x: along_y ? from.x : kept};
  endfunction

  // Of those from `first` up to `beyond`, as a tree that is at most four comparisons deep.
  function automatic sighting_t best(sighting_t [SLOTS-1:0] sightings, int first, int beyond);
    sighting_t left[SLOTS];
    for (int i = 0; i < SLOTS; i++) left[i] = sightings[i];
    for (int reach = 1; reach < SLOTS; reach *= 2) begin
      for (int i = first; i + reach < beyond; i += 2 * reach) begin
        left[i] = left[i] < left[i+reach] ? left[i] : left[i+reach];
      end
    end
    return first < beyond ? left[first] : NOBODY;
  endfunction

endpackage
