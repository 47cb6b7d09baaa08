// One tick of a worker or a troop. It picks a goal, and walks there or does what it came for.
module mini_rts_unit
  import rts_pkg::*, mini_rts_pkg::*;
(
    input  unit_t                 unit,
    input  duty_t                 order,
    input  sighting_t             target,    // the best that this unit sees
    input  sighting_t             contact,   // the best that any of its side sees
    input  sighting_t             intruder,  // the best that a worker or a building sees
    input  mark_t     [SLOTS-1:0] foes,
    input  logic                  builder,   // it is the one to build the barracks
    input  place_t                base,
    input  place_t                site,
    input  place_t                resource,
    output unit_t                 next,
    output blow_t                 blow,
    output logic                  delivers,
    output logic                  labours    // it is a worker, and has reached its work
);

  localparam pause_t DIGGING_TICKS = 40;
  localparam distance_t SAFE_DISTANCE = distance_t'(4 * CELL);
  localparam sighting_t FOES_BASE = '{building: 1, slot: slot_t'(BASE_SLOT), default: 0};

  /* verilator lint_off UNUSEDSIGNAL */
  wire stats_t stats = STATS[unit.kind];
  sighting_t foe;  // whom to go for
  /* verilator lint_on UNUSEDSIGNAL */

  wire works = unit.kind == WORKER;
  wire obeys = !works && order != IDLE && (order != HIT_AND_RUN || unit.kind == RANGED);
  wire duty_t duty = obeys ? order : unit.duty;

  always_comb begin
    case (duty)
      IDLE: foe = target;
      ATTACK_BASE: foe = FOES_BASE;
      ATTACK_IN_RANGE: foe = target.nobody ? contact : target;
      HIT_AND_RUN: foe = target.nobody ? FOES_BASE : target;
      DEFEND: foe = intruder;
      default: foe = order == DEFEND ? intruder : NOBODY;  // a worker
    endcase
  end

  wire fights = !foe.nobody;
  wire mark_t mark = foes[foe.slot];
  wire place_t goal = fights ? mark.at : builder ? site : duty == GATHER ? resource : base;
  wire distance_t gap = distance_between(unit.at, goal);
  wire arrived = gap <= (fights ? distance_t'(stats.range) : distance_t'(CELL));
  wire ready = unit.pause == 0;

  // Troops move while they reload, but a worker stands until its pause is over.
  wire walks = !arrived && (works ? ready : fights || duty == DEFEND);
  wire runs = duty == HIT_AND_RUN && !foe.building && gap < SAFE_DISTANCE;

  wire strikes = arrived && ready && fights && stats.attack != 0;
  assign labours = arrived && ready && !fights && works;
  wire digs = labours && !builder && duty == GATHER;
  assign delivers = labours && !builder && duty == CARRY;

  // No attack is less than any defence.
  assign blow = '{victim: foe.slot, damage: strikes ? stats.attack - damage_t'(mark.defence) : 0};

  always_comb begin
    next = unit;
    next.at = strode(unit.at, goal, walks || runs ? coordinate_t'(stats.speed) : 0, runs);
    next.duty = digs ? CARRY : delivers ? GATHER : duty;
    next.pause = counted_down(strikes ? pause_t'(stats.reload) : digs ? DIGGING_TICKS : unit.pause);
  end

endmodule
