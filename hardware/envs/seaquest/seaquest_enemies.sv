// The enemies' part of a tick, and the fate of the player's shots.
//
// Each block is one phase, which takes the crowd as the last one left it. Empty slots move and
// count like the others: that is cheaper than stopping them, and they are in no set that matters.
module seaquest_enemies
  import seaquest_crowd_pkg::*;
  import seaquest_pkg::*;
(
    input  enemies_t       enemies,
    input  logic           arrives,
    input  entry_t         entry,
    input  logic           is_sub,
    input  logic     [4:0] level,
    input  place_t         player,
    input  shot_t    [1:0] shots,
    output enemies_t       next,
    output shot_t    [1:0] shots_next,
    output logic     [1:0] kills,
    output logic           struck       // the player is hit
);

  localparam logic [3:0] RELOAD = 10;

  // Every second level takes a tick off the pause between moves, from five down to two.
  logic [3:0] pause;
  assign pause = level < 6 ? 4'd5 - 4'(level / 2) : 4'd2;

  function automatic set_t at(numbers_t x, numbers_t y, place_t place);
    return equal(x, place.x) & equal(y, place.y);
  endfunction

  function automatic set_t outside(numbers_t x);
    return equal(x, RIGHT_EDGE + 4'd1) | equal(x, -4'd1);
  endfunction

  // 1. A newcomer joins, unless an enemy in its row is coming the other way.
  enemies_t newcomer, joined;
  pose_t start;
  set_t oncoming;

  always_comb begin
    start = entering(entry);
    newcomer = '{
        fish: all_if(!is_sub),
        subs: all_if(is_sub),
        torpedoes: '0,
        rightward: all_if(start.rightward),
        y: all(start.at.y),
        x: all(start.at.x),
        torpedo_x: '0,
        pause: all(pause),
        reload: all(RELOAD)
    };
    oncoming = (enemies.fish | enemies.subs) & equal(enemies.y, start.at.y)
        & (enemies.rightward ^ newcomer.rightward);

    joined = enemies;
    if (arrives && oncoming == 0) begin
      for (int low = 0; low < $bits(enemies_t); low += SLOTS) begin
        joined[low+:SLOTS] = {newcomer[low], enemies[low+1+:SLOTS-1]};
      end
    end
  end

  // 2. Shots fly, newest first. Each takes the oldest fish in its new cell, or else the oldest sub.
  shot_t [1:0] flown;
  set_t survivors, targets;
  logic [1:0] hit_in_flight;

  always_comb begin
    survivors = joined.fish | joined.subs;
    for (int i = 0; i < 2; i++) begin
      flown[i].pose = advanced(shots[i].pose);
      targets = survivors & at(joined.x, joined.y, flown[i].pose.at) & all_if(shots[i].present);
      survivors &= ~oldest((targets & joined.fish) != 0 ? targets & joined.fish : targets);
      hit_in_flight[i] = targets != 0;
      flown[i].present = shots[i].present && !hit_in_flight[i] && flown[i].pose.at.x <= RIGHT_EDGE;
    end
  end

  // 3. Enemies move. One that runs into a shot dies, unless it has reached the player. No two
  // enter a cell together, since they would have had to arrive together.
  set_t movers, rammers, runners, fallen, remaining;
  numbers_t x;
  logic [1:0] hit_at_rest;

  always_comb begin
    movers = equal(joined.pause, 0);
    x = count(joined.x, movers, joined.rightward);
    rammers = survivors & (at(joined.x, joined.y, player) | at(x, joined.y, player));

    runners = survivors & movers & ~at(x, joined.y, player);
    remaining = survivors & ~outside(x);
    shots_next = flown;
    for (int i = 1; i >= 0; i--) begin
      fallen = runners & remaining & at(x, joined.y, flown[i].pose.at) & all_if(flown[i].present);
      remaining &= ~fallen;
      hit_at_rest[i] = fallen != 0;
      if (hit_at_rest[i]) shots_next[i].present = 0;
    end
  end

  // 4. Subs fire, even those that have just run into a shot, and all torpedoes move.
  set_t loaded, torpedoes, on_target;
  numbers_t launched_x, torpedo_x;

  always_comb begin
    loaded = equal(joined.reload, 0);
    torpedoes = joined.torpedoes | (loaded & joined.subs & survivors & ~outside(x));
    launched_x = pick(loaded, x, joined.torpedo_x);
    torpedo_x = count(launched_x, '1, joined.rightward);
    on_target = torpedoes & (at(launched_x, joined.y, player) | at(torpedo_x, joined.y, player));
  end

  assign next = '{
          fish: joined.fish & remaining,
          subs: joined.subs & remaining,
          torpedoes: torpedoes & ~outside(torpedo_x),
          rightward: joined.rightward,
          y: joined.y,
          x: x,
          torpedo_x: torpedo_x,
          pause: pick(movers, all(pause), count(joined.pause, '1, '0)),
          reload: pick(loaded, all(RELOAD), count(joined.reload, '1, '0))
      };
  assign kills = 2'(hit_in_flight[0] || hit_at_rest[0]) + 2'(hit_in_flight[1] || hit_at_rest[1]);
  assign struck = (rammers | on_target) != 0;

endmodule
