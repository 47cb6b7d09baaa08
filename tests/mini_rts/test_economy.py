"""Gathering and building, on hand-built states, for each side."""

import pytest
from support.mini_rts import ELF, HOME, SITE

from fpga_gym_hardware.envs.mini_rts.layout import Action, Duty, Kind

ORDERS = {
    Kind.WORKER: Action.BUILD_WORKER,
    Kind.MELEE: Action.BUILD_MELEE,
    Kind.RANGED: Action.BUILD_RANGED,
}


def test_a_worker_walks_to_the_resource_digs_for_40_ticks_and_brings_5_home(game):
    worker = game.add(Kind.WORKER, HOME)
    game.play(20)
    assert (worker.at, worker.duty) == ((10, 30), Duty.GATHER)
    game.play(40)
    assert (worker.at, worker.duty) == ((10, 30), Duty.CARRY)
    game.play(10)
    assert (worker.at, game.stock) == ((20, 30), 0)
    game.play(1)
    assert (worker.duty, game.stock) == (Duty.GATHER, 5)
    game.play(10 * 61)
    assert game.stock == 55


def test_loads_that_arrive_together_all_count_and_the_stock_saturates(game):
    workers = [game.add(Kind.WORKER, HOME, duty=Duty.CARRY) for _ in range(14)]
    game.play(1)
    assert game.stock == 70
    game.stock, workers[0].duty = 2**16 - 3, Duty.CARRY
    game.play(1)
    assert game.stock == 2**16 - 1


@pytest.mark.parametrize("kind", ORDERS)
def test_a_unit_is_paid_for_at_once_and_appears_after_50_ticks(game, kind):
    game.add(Kind.BARRACKS)
    game.stock = 1000
    game.play(1, ORDERS[kind])
    assert game.stock == 1000 - ELF[kind].cost
    game.play(48)
    assert not game.units(kind)
    game.play(1)
    (unit,) = game.units(kind)
    assert (unit.health, unit.at) == (ELF[kind].health, HOME if kind == Kind.WORKER else SITE)


@pytest.mark.parametrize("kind", ORDERS)
def test_an_order_that_stands_makes_one_unit_in_every_50_ticks(game, kind):
    game.add(Kind.BARRACKS)
    game.stock = 1000
    for made in 1, 2, 3:
        game.play(50, ORDERS[kind])
        assert len(game.units(kind)) == made
        assert 0 <= game.stock - (1000 - made * ELF[kind].cost) <= 5  # a first load


@pytest.mark.parametrize("kind", [*ORDERS, Kind.BARRACKS])
def test_nothing_is_bought_on_credit(game, kind):
    game.add(Kind.WORKER, (100, 100))
    if kind != Kind.BARRACKS:
        game.add(Kind.BARRACKS)
    order, game.stock = ORDERS.get(kind, Action.BUILD_BARRACKS), ELF[kind].cost - 1
    game.play(5, order)
    assert game.stock == ELF[kind].cost - 1
    game.stock += 1
    game.play(1, order)
    assert game.stock == 0


def test_troops_need_a_barracks_and_a_barracks_needs_a_worker(game):
    game.stock = 1000
    for order in Action.BUILD_MELEE, Action.BUILD_RANGED, Action.BUILD_BARRACKS:
        game.play(60, order)
    assert game.stock == 1000


def test_the_first_worker_walks_to_the_site_and_builds_for_40_ticks(game):
    builder, other = game.add(Kind.WORKER, HOME), game.add(Kind.WORKER, HOME)
    game.stock = 500
    game.play(1, Action.BUILD_BARRACKS)  # both set out for the resource meanwhile
    game.play(11 + 39, Action.BUILD_BARRACKS)
    assert (builder.at, other.duty) == ((40, 30), Duty.CARRY)
    assert (game.barracks.kind, game.stock) == (Kind.VACANT, 300)
    game.play(1, Action.BUILD_BARRACKS)
    assert (game.barracks.kind, game.barracks.health) == (Kind.BARRACKS, 200)
    game.play(5, Action.BUILD_BARRACKS)
    assert (builder.at, game.stock) == ((35, 30), 300)  # back to work: one barracks is all


def test_another_worker_takes_over_from_a_builder_that_dies(game):
    builder, _ = game.add(Kind.WORKER, SITE, health=1), game.add(Kind.WORKER, SITE)
    raider = game.foe(Kind.MELEE, SITE, pause=20)
    game.stock = 200
    game.play(1, Action.BUILD_BARRACKS)
    game.play(20)
    assert (builder.kind, game.barracks.kind) == (Kind.VACANT, Kind.VACANT)
    raider.at = (199, 0)
    game.play(11 + 20)  # back from the resource, and the half of the work that is left
    assert game.barracks.kind == Kind.BARRACKS


def test_a_barracks_falls_with_what_it_was_making_and_can_be_built_again(game):
    game.add(Kind.BARRACKS, (100, 30), health=1)
    raider = game.foe(Kind.MELEE, (105, 30), pause=10)
    game.stock = 300
    game.play(60, Action.BUILD_MELEE)
    assert (game.barracks.kind, game.units(Kind.MELEE), game.stock) == (Kind.VACANT, [], 200)
    raider.at = (199, 0)
    game.add(Kind.WORKER, (100, 30))
    game.play(42, Action.BUILD_BARRACKS)
    assert (game.barracks.kind, game.barracks.at) == (Kind.BARRACKS, (100, 30))


def test_a_full_side_buys_nothing(game):
    game.add(Kind.BARRACKS)
    for _ in range(14):
        game.add(Kind.MELEE)
    game.stock = 1000
    for order in ORDERS.values():
        game.play(1, order)
    assert game.stock == 1000


def test_a_unit_with_no_slot_left_waits_for_one(game):
    game.add(Kind.BARRACKS)
    troops = [game.add(Kind.MELEE) for _ in range(13)]
    game.stock = 150
    game.play(1, Action.BUILD_RANGED)
    game.play(1, Action.BUILD_WORKER)
    game.barracks.pause = game.base.pause  # so that both want the last slot on one tick
    game.play(55)
    assert (len(game.units(Kind.WORKER)), game.units(Kind.RANGED)) == (1, [])
    troops[3].kind = troops[3].health = 0
    game.play(1)
    assert troops[3].kind == Kind.RANGED


def test_workers_take_the_first_vacant_slot_and_troops_the_last(game):
    game.add(Kind.BARRACKS)
    game.stock = 150
    game.play(50, Action.BUILD_WORKER)
    game.play(50, Action.BUILD_MELEE)
    assert [game.units(kind)[0].slot for kind in (Kind.WORKER, Kind.MELEE)] == [2, 15]
