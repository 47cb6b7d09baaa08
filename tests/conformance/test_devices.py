"""Every env on every device that needs no card."""

import dataclasses

import numpy as np
import pytest
from gymnasium.vector.utils import batch_space
from support import high_card
from support.catalogue import DESIGN_IDS, IDS, ONE_PASS_IDS, simulated
from support.states import card_of

from fpga_gym import conformance
from fpga_gym.conformance import episodes
from fpga_gym_core import Batch, Device, Op
from fpga_gym_cpu.device import CpuDevice, CpuLanes, chosen_isa

# MiniGrid's families share a few designs, and CI checks one family of each.
ALIKE = {env_id for env_id in IDS if env_id.startswith("MiniGrid-")} - {*DESIGN_IDS}
ON_CPU = [pytest.param("cpu", it, marks=[pytest.mark.large] * (it in ALIKE)) for it in IDS]


@pytest.mark.parametrize(("runs_on", "env_id"), [*ON_CPU, *simulated(DESIGN_IDS, "sim")])
def test_conforms(runs_on, env_id):
    slow = (runs_on, env_id) == ("sim", "MiniRTS-v0")  # which mini_rts/test_card.py plays longer
    for name in conformance.CHECKS:
        # A policy takes a simulator of its own. tests/evaluation builds those of a few more envs.
        if runs_on == "cpu" or name != "evaluate_equals_stepping" or env_id == "Pendulum-v1":
            conformance.check(name, env_id, runs_on=runs_on, steps=1000 if slow else 4000)


@pytest.mark.parametrize("env_id", simulated(ONE_PASS_IDS))
def test_the_card_takes_one_clock_for_each_further_lane(env_id):
    def clocks(lanes):
        batch = Batch(env_id, lanes, runs_on="sim", frame_skip=1)
        batch.reset()
        counters = card_of(batch).counters
        before = counters()["busy_clocks"]
        batch.step_then_reset(batch_space(batch.core.action_space(), lanes).sample())
        return counters()["busy_clocks"] - before

    # A status poll can hold up the record of a command's end by a few clocks.
    assert clocks(1024) - clocks(24) == pytest.approx(1000, abs=6)


@pytest.mark.parametrize("name", [n for n in conformance.CHECKS if n.startswith("matches_cpu")])
def test_sim_equals_cpu_over_100_000_steps(name):
    conformance.check(name, "CartPole-v1", runs_on="sim", steps=100_000)


class Faulty(Device):
    name, languages = "faulty", ("verilog", "c")

    def __init__(self, lanes_type):
        self._lanes_type = lanes_type

    def open(self, request):
        return self._lanes_type(request, chosen_isa())

    def status(self):
        return []


class IgnoresMasks(CpuLanes):
    def run(self, op, settings, actions, mask):
        return super().run(op, settings, actions, None)


class ReusesArrays(CpuLanes):
    reward = None

    def try_run(self, *arguments):
        results = super().try_run(*arguments)
        self.reward = results.reward if self.reward is None else self.reward
        self.reward += 1
        return results._replace(reward=self.reward)


class OffByOneBit(CpuLanes):
    def try_run(self, *arguments):
        results = super().try_run(*arguments)
        results.columns[0].view(np.uint32)[17, 2] ^= 1
        return results


class TrustsActions(CpuLanes):
    def try_run(self, op, settings, actions, low, high):
        return self.run(op, settings, actions, None)


class ForgetsWrites(CpuLanes):
    def write(self, records):
        pass


class CopiesInTurn(CpuLanes):
    def copy_lanes(self, sources, targets, rng):
        for source, target in zip(sources[:, None], targets[:, None], strict=True):
            super().copy_lanes(source, target, rng)


class ResetsEarly(CpuLanes):
    def try_run(self, op, *arguments):
        return super().try_run(Op.STEP_THEN_RESET, *arguments)


class ReadsActionsLate(CpuLanes):
    def submit(self, *arguments):
        self.wait = lambda: self.run(*arguments)


class NeverDone(CpuLanes):
    def done(self, timeout=0.0):
        return False


class SharesOneResult(CpuLanes):
    def submit(self, *arguments):
        SharesOneResult.latest = self.run(*arguments)

    def wait(self):
        return self.latest

    def close(self):
        self.latest.reward.fill(0)


@pytest.mark.parametrize(
    ("faulty", "name", "message"),
    [
        (IgnoresMasks, "held_lanes_do_not_change", "held: obs of lane"),
        (ReusesArrays, "results_belong_to_the_caller", "later: reward"),
        (OffByOneBit, "matches_cpu_in_next_step_mode", "step 1: obs of lane 17"),
        (TrustsActions, "a_rejected_step_changes_nothing", "was accepted"),
        (ForgetsWrites, "snapshots_move_between_devices", "obs of lane"),
        (CopiesInTurn, "copies_are_made_all_at_once", "a copy with rng=False"),
        (ResetsEarly, "matches_cpu_in_next_step_mode", "obs of lane"),
        (ReadsActionsLate, "a_submitted_step_equals_a_plain_one", "submitted step 1: obs"),
        (NeverDone, "a_submitted_step_equals_a_plain_one", "is not over"),
        (SharesOneResult, "closing_in_flight_disturbs_no_other_batch", "reward of lane"),
        (OffByOneBit, "matches_the_stored_episodes", "obs is not as it is in the stored"),
    ],
)
def test_the_suite_catches_a_faulty_device(add_plugin, faulty, name, message):
    add_plugin(devices=[Faulty(faulty)])
    with pytest.raises(conformance.ConformanceError, match=message):
        conformance.check(name, "CartPole-v1", runs_on="faulty")


def test_every_built_in_env_has_stored_episodes():
    """`python tests/formats/store.py` adds a new env's."""
    assert set(episodes.stored()) >= set(IDS)


def test_a_fault_of_cpu_itself_is_caught(monkeypatch):
    monkeypatch.setattr(CpuDevice, "open", lambda _, request: OffByOneBit(request, chosen_isa()))
    with pytest.raises(conformance.ConformanceError, match="obs is not as it is in the stored"):
        conformance.check("matches_the_stored_episodes", "CartPole-v1", runs_on="cpu")


def test_an_env_with_no_stored_episodes_is_compared_with_cpu(add_plugin):
    add_plugin(devices=[Faulty(IgnoresMasks)])
    conformance.check("matches_the_stored_episodes", high_card.PATH, runs_on="cpu")
    with pytest.raises(conformance.ConformanceError, match="is not as it is on cpu"):
        conformance.check("matches_the_stored_episodes", high_card.PATH, runs_on="faulty")


def test_a_device_that_miscounts_an_evaluation_is_caught(add_plugin):
    class Miscounts(Faulty):
        def evaluate(self, trial):
            CpuDevice().evaluate(trial)
            trial.lengths[-1, -1] += 1
            return self.name

    add_plugin(devices=[Miscounts(CpuLanes)])
    with pytest.raises(conformance.ConformanceError, match="a population: lengths"):
        conformance.check("evaluate_equals_stepping", "CartPole-v1", runs_on="faulty")


def test_a_device_that_cuts_playouts_short_is_caught(add_plugin):
    class Hasty(Faulty):
        def play_out(self, playouts):
            return CpuDevice().play_out(dataclasses.replace(playouts, horizon=2))

    add_plugin(devices=[Hasty(type("Own", (CpuLanes,), {"runs_on": "faulty"}))])
    with pytest.raises(conformance.ConformanceError, match="a search: visits"):
        conformance.check("search_matches_cpu", "CartPole-v1", runs_on="faulty")
