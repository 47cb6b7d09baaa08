// The observation: ten rows of ten cells, each with ten channels.
module seaquest_observe
  import seaquest_crowd_pkg::*;
  import seaquest_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t                 state,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic   [9:0][9:0][9:0] obs
);

  typedef enum {BOW, STERN, SHOT, TRAIL, TORPEDO, FISH, SUB, OXYGEN, ABOARD, DIVER} channel_t;
  typedef logic [9:0] cell_t;
  typedef cell_t [9:0] row_t;

  localparam int GAUGES = 9;  // their row

  // The crowd is drawn cell by cell, by asking whether anyone is in both that row and that column.
  /* verilator lint_off UNUSEDSIGNAL */
  enemies_t enemies;
  /* verilator lint_on UNUSEDSIGNAL */
  set_t [10:-1] in_column;
  set_t in_row, trailing;
  row_t [9:0] backdrop;

  assign enemies = state.enemies;

  always_comb begin
    in_column = '0;
    for (int x = 0; x < 10; x++) in_column[x] = equal(enemies.x, 4'(x));

    backdrop = '0;
    for (int y = 1; y <= SEA_BED; y++) begin
      in_row = equal(enemies.y, 4'(y));
      for (int x = 0; x < 10; x++) begin
        trailing = enemies.rightward & in_column[x+1] | ~enemies.rightward & in_column[x-1];
        backdrop[y][x][TRAIL] = |(in_row & (enemies.fish | enemies.subs) & trailing);
        backdrop[y][x][TORPEDO] = |(in_row & enemies.torpedoes & equal(enemies.torpedo_x, 4'(x)));
        backdrop[y][x][FISH] = |(in_row & enemies.fish & in_column[x]);
        backdrop[y][x][SUB] = |(in_row & enemies.subs & in_column[x]);
      end
    end

    // Oxygen fills its gauge from the left, and divers fill theirs from the last cell but one.
    for (int x = 0; x < 10; x++) begin
      backdrop[GAUGES][x][OXYGEN] = 4'(x) < oxygen_bars(state.oxygen);
      backdrop[GAUGES][x][ABOARD] = x inside {[9 - FULL_LOAD : 8]} && state.aboard >= 9 - x;
    end
  end

  // The few others are drawn one by one: `front` in the cell of a pose, and `back` behind it.
  function automatic row_t [9:0] sprite(logic present, pose_t pose, cell_t front, cell_t back);
    cell_t [2:0] cells = pose.rightward ? {10'b0, front, back} : {back, front, 10'b0};
    row_t row = 100'((110'(cells) << 10 * 7'(pose.at.x)) >> 10);
    sprite = '0;
    for (int y = 0; y <= SEA_BED; y++) if (present && pose.at.y == 4'(y)) sprite[y] = row;
  endfunction

  row_t [9:0] sprites;

  always_comb begin
    sprites = sprite(1, state.player, 1 << BOW, 1 << STERN);
    for (int i = 0; i < 2; i++) begin
      sprites |= sprite(state.shots[i].present, state.shots[i].pose, 1 << SHOT, 0);
      sprites |= sprite(state.divers[i].present, state.divers[i].pose, 1 << DIVER, 1 << TRAIL);
    end
  end

  assign obs = backdrop | sprites;

endmodule
