// One tick: the player acts, the divers and the enemies answer, and oxygen is used or renewed.
module seaquest_tick
  import random_pkg::*;
  import seaquest_pkg::*;
(
    input  state_t         state,
    input  options_t       options,
    input  logic     [2:0] action,
    input  draws_t         random,
    output state_t         next,
    output logic     [4:0] reward,
    output logic           terminated
);

  localparam logic [2:0] RELOAD = 4;
  localparam logic [4:0] TOP_LEVEL = ENEMY_GAP - 1;
  localparam int SUB_CHANCE = 2 ** 30 / 3;

  action_t taken;
  pose_t player;
  shot_t [1:0] shots;
  logic sticks, fires;

  always_comb begin
    sticks = random_chance({random.sticky, 4'b0}, options.sticky_action_prob);
    taken  = sticks ? state.last_action : action_t'(action);

    player = state.player;
    if (taken == LEFT || taken == RIGHT) player.rightward = taken == RIGHT;
    if (taken == LEFT && state.player.at.x != 0) player.at.x--;
    if (taken == RIGHT && state.player.at.x != RIGHT_EDGE) player.at.x++;
    if (taken == UP && state.player.at.y != 0) player.at.y--;
    if (taken == DOWN && state.player.at.y != SEA_BED) player.at.y++;

    fires = taken == FIRE && state.reload == 0;
    shots = fires ? {state.shots[0], shot_t'{present: 1, pose: state.player}} : state.shots;
  end

  logic [1:0] rescued;

  seaquest_divers rescue (
      .divers (state.divers),
      .arrives(state.diver_due == 0),
      .entry  (random.diver),
      .player (player.at),
      .aboard (state.aboard),
      .next   (next.divers),
      .rescued
  );

  logic [1:0] kills;
  logic struck;

  seaquest_enemies battle (
      .enemies   (state.enemies),
      .arrives   (state.enemy_due == 0),
      .entry     (random.enemy),
      .is_sub    (random_chance({random.kind, 4'b0}, SUB_CHANCE)),
      .level     (state.level),
      .player    (player.at),
      .shots,
      .next      (next.enemies),
      .shots_next(next.shots),
      .kills,
      .struck
  );

  // Surfacing costs a diver. A full load is delivered first, which leaves the count at -1.
  logic signed [31:0] aboard;
  logic surfaces, refuels, delivers;

  assign aboard = state.aboard + int'(rescued);
  assign surfaces = player.at.y == 0 && state.player.at.y != 0;
  assign refuels = surfaces && aboard != 0;
  assign delivers = surfaces && aboard == FULL_LOAD;

  assign next.last_action = taken;
  assign next.player = player;
  assign next.aboard = delivers ? -1 : aboard - 32'(refuels && aboard != -2 ** 31);
  assign next.oxygen =
      refuels ? FULL_TANK : state.oxygen - 8'(player.at.y != 0 && state.oxygen != 0);
  assign next.level =
      state.level + 5'(refuels && options.difficulty_ramping && state.level != TOP_LEVEL);
  assign next.reload = fires ? RELOAD : state.reload - 3'(state.reload != 0);
  assign next.enemy_due = (state.enemy_due == 0 ? ENEMY_GAP - state.level : state.enemy_due) - 1;
  assign next.diver_due = (state.diver_due == 0 ? DIVER_GAP : state.diver_due) - 1;

  assign reward = 5'(kills) + (delivers ? 5'(oxygen_bars(state.oxygen)) : 5'd0);
  assign terminated = struck || state.oxygen == 0 || (surfaces && !refuels);

endmodule
