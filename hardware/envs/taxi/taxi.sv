// Taxi (Dietterich, 2000): fetch a passenger from one of four stands and drive them to another.
//
// The town is drawn once, as text. What the rules need of it is worked out while compiling, as
// sets with a bit for each position, so that asking about a wall costs one shift.

/* verilator lint_off DECLFILENAME */

package taxi_pkg;
  import fixed_pkg::*;

  localparam int SIDE = 5;
  localparam logic [SIDE-1:0][2*SIDE:0][7:0] TOWN = {
    "|R: | : :G|",
    "| : | : : |",
    "| : : : : |",
    "| | : | : |",
    "|Y| : |B: |"
  };

  typedef logic [4:0] position_t;  // row * SIDE + column, from the top left
  typedef logic [31:0] positions_t;

  localparam position_t [3:0] STANDS = {5'd23, 5'd20, 5'd4, 5'd0};  // B, Y, G and R
  localparam logic [2:0] ABOARD = 4;

  // The first four actions drive.
  localparam logic [1:0] SOUTH = 0, NORTH = 1, EAST = 2, WEST = 3;
  localparam position_t [3:0] STRIDES = {-5'd1, 5'd1, -5'(SIDE), 5'(SIDE)};
  localparam logic [2:0] PICK_UP = 4, DROP_OFF = 5;

  // How the last move came about, which decides the info `prob`.
  typedef enum logic [1:0] {
    CERTAIN,
    HELD,
    SLIPPED
  } branch_t;

  typedef struct packed {
    logic [1:0] heading;  // only pictures show it
    branch_t branch;
    logic [1:0] whim;  // a fickle passenger will ask for `destination ^ whim`; others have 0
    position_t position;
    logic [2:0] passenger;  // a stand, or ABOARD
    logic [1:0] destination;
  } state_t;

  typedef struct packed {
    logic is_v3;
    logic is_rainy;
    logic fickle_passenger;
    fixed_t fickle_chance;
    fixed_t hold_chance;  // of going straight in the rain
    logic [63:0] held_prob;
    logic [63:0] slipped_prob;
  } options_t;

  // The positions from which the road leads on in a direction.
  function automatic positions_t roads(logic [1:0] direction);
    roads = '0;
    for (int row = 0; row < SIDE; row++) begin
      for (int column = 0; column < SIDE; column++) begin
        // A string's last character has index 0.
        int line = SIDE - 1 - row, middle = 2 * (SIDE - column) - 1;
        case (direction)
          SOUTH: roads[row*SIDE+column] = row != SIDE - 1;
          NORTH: roads[row*SIDE+column] = row != 0;
          EAST:  roads[row*SIDE+column] = TOWN[line][middle-1] == ":";
          WEST:  roads[row*SIDE+column] = TOWN[line][middle+1] == ":";
        endcase
      end
    end
  endfunction

  localparam positions_t [3:0] ROADS = {roads(WEST), roads(EAST), roads(NORTH), roads(SOUTH)};

  function automatic logic is_in(position_t position, positions_t positions);
    return 1'(positions >> position);
  endfunction

  // One of the two directions across another.
  function automatic logic [1:0] across(logic [1:0] direction, logic side);
    return (direction < EAST ? EAST : SOUTH) | 2'(side);
  endfunction

  // For each direction and side, the positions from which a slip moves the taxi.
  function automatic positions_t [7:0] slips(logic is_v3);
    for (int i = 0; i < 8; i++) begin
      logic [1:0] intended = 2'(i / 2), actual = across(intended, 1'(i));
      // Only a taxi that could go straight can slip. Taxi-v3 waives that at the top and bottom
      // edges, and stops a slip south or north if it would end with a wall to the east or west.
      slips[i] = ROADS[actual];
      if (!is_v3 || intended >= EAST) slips[i] &= ROADS[intended];
      if (is_v3 && actual == SOUTH) slips[i] &= ROADS[EAST] >> SIDE;
      if (is_v3 && actual == NORTH) slips[i] &= ROADS[WEST] << SIDE;
    end
  endfunction

  localparam positions_t [7:0] V3_SLIPS = slips(1), V4_SLIPS = slips(0);

  function automatic logic can_pick_up(position_t position, logic [2:0] passenger);
    return passenger != ABOARD && position == STANDS[passenger[1:0]];
  endfunction

  function automatic logic can_drop_off(position_t position, logic [2:0] passenger);
    positions_t stands = '0;
    for (int stand = 0; stand < 4; stand++) stands[STANDS[stand]] = 1;
    return passenger == ABOARD && is_in(position, stands);
  endfunction

endpackage

module taxi_reset
  import taxi_pkg::*;
  import random_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  options_t             options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic     [1:0][31:0] random,
    output state_t               next
);

  logic [31:0] for_destination, for_whim;
  logic is_fickle;

  always_comb begin
    for_destination = random_rest(random[0], 16'(SIDE * SIDE));
    for_whim = random_rest(for_destination, 3);
    is_fickle = options.fickle_passenger && random_chance(random[1], options.fickle_chance);

    next.heading = SOUTH;
    next.branch = CERTAIN;
    next.position = 5'(random_below(random[0], 16'(SIDE * SIDE)));
    next.passenger = 3'(random[1][1:0]);
    // An exclusive or with 1, 2 or 3 turns a stand into each of the others.
    next.destination = random[1][1:0] ^ (2'(random_below(for_destination, 3)) + 2'd1);
    next.whim = is_fickle ? 2'(random_below(for_whim, 3)) + 2'd1 : 2'd0;
  end

endmodule

module taxi_tick
  import taxi_pkg::*;
  import random_pkg::*;
(
    input  state_t             state,
    /* verilator lint_off UNUSEDSIGNAL */
    input  options_t           options,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic        [ 2:0] action,
    input  logic        [31:0] random,
    output state_t             next,
    output logic signed [ 5:0] reward,
    output logic               terminated
);

  logic [1:0] intended, actual;
  logic slipped, side, moves;
  positions_t passable;

  always_comb begin
    intended = action[1:0];
    slipped = options.is_rainy && !random_chance(random, options.hold_chance);
    side = random[0];
    actual = slipped ? across(intended, side) : intended;
    passable = options.is_v3 ? V3_SLIPS[{intended, side}] : V4_SLIPS[{intended, side}];
    moves = is_in(state.position, slipped ? passable : ROADS[intended]);
  end

  always_comb begin
    next = state;
    next.branch = CERTAIN;
    reward = -1;
    terminated = 0;

    if (action < PICK_UP) begin
      next.heading = intended;
      if (moves) next.position += STRIDES[actual];
      if (options.is_rainy) next.branch = slipped ? SLIPPED : HELD;
      if (options.fickle_passenger && state.passenger == ABOARD && moves) begin
        next.destination ^= state.whim;
        next.whim = 0;
      end
    end else if (action == PICK_UP && can_pick_up(state.position, state.passenger)) begin
      next.passenger = ABOARD;
    end else if (action == DROP_OFF && can_drop_off(state.position, state.passenger)) begin
      for (int stand = 0; stand < 4; stand++) begin
        if (state.position == STANDS[stand]) next.passenger = 3'(stand);
      end
      terminated = next.passenger == 3'(state.destination);
      if (terminated) reward = 20;
    end else begin
      reward = -10;
    end
  end

endmodule

module taxi_observe
  import taxi_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t          state,
    input  options_t        options,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic     [ 8:0] obs,
    output logic     [69:0] info
);

  logic [63:0] prob;
  logic [ 5:0] action_mask;

  always_comb begin
    case (state.branch)
      HELD: prob = options.held_prob;
      SLIPPED: prob = options.slipped_prob;
      default: prob = $realtobits(1.0);
    endcase
    for (int way = 0; way < 4; way++) action_mask[way] = is_in(state.position, ROADS[way]);
    action_mask[PICK_UP]  = can_pick_up(state.position, state.passenger);
    action_mask[DROP_OFF] = can_drop_off(state.position, state.passenger);
  end

  assign obs  = 9'(state.position) * 9'd20 + 9'({state.passenger, state.destination});
  assign info = {prob, action_mask};

endmodule
