"""Movement, blows and the combat orders, on hand-built states, for each side."""

import pytest
from support.mini_rts import ELF, FOES_HOME, HOME, MOBILE, Game

from fpga_gym_hardware.envs.mini_rts.layout import Action, Duty, Kind

TROOPS = [Kind.MELEE, Kind.RANGED]


@pytest.mark.parametrize("kind", TROOPS)
def test_a_troop_marches_along_the_longer_axis_and_stops_in_range(game, kind):
    troop = game.add(kind, (20, 100))
    game.play(10, Action.ATTACK_BASE)
    assert troop.at == (20 + 100 * ELF[kind].speed, 100)
    game.play(220)
    assert sum(FOES_HOME) - sum(troop.at) == 10 * ELF[kind].range
    assert game.foes_base.health < 500


@pytest.mark.parametrize("victim", ELF)
@pytest.mark.parametrize("kind", MOBILE)
def test_a_blow_is_attack_less_defence_and_comes_once_in_each_reload(game, kind, victim):
    game.add(kind, HOME)
    foe, stats = game.dummy(victim, HOME), ELF[kind]
    full, damage = ELF[victim].health, stats.attack - ELF[victim].defence
    for ticks, blows in (1, 1), (stats.reload - 1, 1), (1, 2):
        game.play(ticks, Action.DEFEND)
        assert foe.health == full - blows * damage


@pytest.mark.parametrize("kind", MOBILE)
@pytest.mark.parametrize("beyond", [0, 1])
def test_range_is_a_manhattan_distance(game, kind, beyond):
    reach = 10 * ELF[kind].range + beyond
    foe = game.dummy(Kind.WORKER, HOME)
    game.add(kind, (HOME[0] + 4, HOME[1] + reach - 4))
    game.play(1, Action.DEFEND)
    assert (foe.health == 50) == beyond


def test_blows_land_at_once_so_both_can_die(game):
    ours = game.add(Kind.MELEE, (100, 100), health=14)
    theirs = game.foe(Kind.MELEE, (105, 100), health=14)
    game.play(1)
    assert [(unit.kind, unit.health) for unit in (ours, theirs)] == [(Kind.VACANT, 0)] * 2


@pytest.mark.parametrize("slot", range(2, 16))
def test_a_whole_army_on_one_victim_hurts_no_other(game, slot):
    foes = [game.dummy(Kind.WORKER, (199, 0)) for _ in range(14)]
    victim = foes.pop(slot - 2)
    victim.at, victim.health = (100, 100), 300
    for _ in range(14):
        game.add(Kind.MELEE, (100, 100))
    game.play(1)
    assert (victim.health, {foe.health for foe in foes}) == (300 - 14 * 15, {50})


def test_the_target_is_the_nearest_in_sight_and_a_building_only_after_those(game):
    game.add(Kind.RANGED, (100, 100))
    barracks = game.foe(Kind.BARRACKS, (100, 101))
    far, near = (game.dummy(Kind.WORKER, (100 + gap, 100), health=10) for gap in (40, 39))
    hidden = game.dummy(Kind.WORKER, (151, 100))
    for expected in (0, 10, 200), (0, 0, 200), (0, 0, 191):
        game.play(10)
        assert (near.health, far.health, barracks.health) == expected
    assert hidden.health == 50


def test_an_idle_troop_stands_until_it_sees_a_foe(game):
    troop, foe = game.add(Kind.MELEE, (100, 100)), game.dummy(Kind.WORKER, (131, 100))
    game.play(5)
    assert troop.at == (100, 100)
    foe.x = 130
    game.play(5)
    assert troop.at == (105, 100)


def test_attack_base_passes_other_foes_by(game):
    troop, foe = game.add(Kind.MELEE, (100, 169)), game.dummy(Kind.WORKER, (100, 169))
    game.play(30, Action.ATTACK_BASE)
    assert (troop.at, foe.health) == ((130, 169), 50)


def test_attack_in_range_goes_for_what_any_of_the_side_sees_and_else_stands(game):
    troop, _ = game.add(Kind.MELEE, (10, 100)), game.add(Kind.WORKER, (100, 100), pause=63)
    foe = game.dummy(Kind.WORKER, (131, 100))
    game.play(5, Action.ATTACK_IN_RANGE)
    assert troop.at == (10, 100)
    foe.x = 130
    game.play(5)
    assert troop.at == (15, 100)


def test_hit_and_run_kills_a_melee_unit_without_a_scratch(game):
    raider = game.add(Kind.RANGED, (150, 169))
    chaser = game.foe(Kind.MELEE, (175, 169), duty=Duty.ATTACK_IN_RANGE)
    game.play(111, Action.HIT_AND_RUN)
    assert (raider.health, chaser.kind) == (50, Kind.VACANT)
    game.play(100)
    assert game.foes_base.health < 500


def test_standing_its_ground_the_same_ranged_unit_dies(game):
    raider = game.add(Kind.RANGED, (150, 169))
    game.foe(Kind.MELEE, (175, 169), duty=Duty.ATTACK_IN_RANGE)
    game.play(111, Action.ATTACK_IN_RANGE)
    assert raider.kind == Kind.VACANT


@pytest.mark.parametrize(("edge", "foe"), [(0, 20), (199, 179)])
def test_the_edge_of_the_map_stops_a_retreat(game, edge, foe):
    raider = game.add(Kind.RANGED, (abs(edge - 4), 100))
    game.dummy(Kind.WORKER, (foe, 100))
    game.play(10, Action.HIT_AND_RUN)
    assert raider.at == (edge, 100)


def test_hit_and_run_is_for_ranged_units_alone(game):
    melee, worker = game.add(Kind.MELEE, duty=Duty.DEFEND), game.add(Kind.WORKER)
    game.play(1, Action.HIT_AND_RUN)
    assert (melee.duty, worker.duty) == (Duty.DEFEND, Duty.GATHER)


def test_defend_brings_troops_home_past_other_foes(game):
    troop, foe = game.add(Kind.RANGED, (130, 30)), game.dummy(Kind.WORKER, (135, 30))
    game.play(60, Action.DEFEND)
    assert (troop.at, foe.health) == ((40, 30), 50)


def test_workers_fight_an_intruder_only_while_the_order_is_to_defend(game):
    worker = game.add(Kind.WORKER, HOME)
    game.dummy(Kind.WORKER, (80, 30))
    game.play(5, Action.DEFEND)
    assert worker.at == (35, 30)
    game.play(5)
    assert worker.at == HOME


def test_troops_keep_their_duty_through_other_actions_and_recruits_are_idle(game):
    veteran, _ = game.add(Kind.MELEE), game.add(Kind.BARRACKS)
    game.stock = 100
    game.play(1, Action.ATTACK_BASE)
    game.play(60, Action.BUILD_RANGED)
    assert (veteran.duty, game.units(Kind.RANGED)[0].duty) == (Duty.ATTACK_BASE, Duty.IDLE)


def test_destroying_the_base_wins(game):
    game.add(Kind.MELEE, FOES_HOME)
    game.foes_base.health = 14
    assert game.play(15) == (0, 0, False, False)
    assert game.play(50) == (1, -1, True, False)


def test_if_both_bases_fall_on_one_tick_it_is_a_draw(game):
    game.add(Kind.MELEE, FOES_HOME), game.foe(Kind.MELEE, HOME)
    game.base.health = game.foes_base.health = 13
    assert game.play(1) == (0, 0, True, False)


def test_a_game_is_truncated_after_30_000_ticks():
    game = Game(0)
    for _ in range(29):
        assert game.play(1000) == (0, 0, False, False)
    assert game.play(999) == (0, 0, False, False)
    assert game.play(1) == (0, 0, False, True)
