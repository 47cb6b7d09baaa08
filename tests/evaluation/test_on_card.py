"""`evaluate` on the simulated card, against the cpu device."""

from dataclasses import replace

import pytest
from support.catalogue import design_of
from support.policies import DUEL, assert_same, policy_for
from support.tic_tac_toe import FOLDER as TIC_TAC_TOE

import fpga_gym
from fpga_gym_core import Device, DeviceUnavailableError
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.project.sizing import steps_per_clock
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.sim import VerilatorLink

POLE = "CartPole-v1"


class Plugged(Device):
    """One card, which `auto` prefers."""

    name = "card"
    auto_rank = 0

    def __init__(self, card):
        self.card = card

    def open(self, request):
        return self.card.open(request)

    def evaluate(self, trial):
        return self.card.evaluate(trial)

    def status(self):
        return []


@pytest.fixture
def plug(add_plugin):
    def plug(build):
        card = Card(VerilatorLink(design_of(POLE), build), "card")
        add_plugin(devices=[Plugged(card)])
        return card

    return plug


BUILD = Build(units=2, lanes=128, bus_bits=512, network=(6, 5, 2))
FOLDED = replace(BUILD, units=1, bus_bits=128, fold=4, members=8)


def assert_equals_cpu(env_id, policy, episodes, runs_on="sim", seed=4, **keywords):
    found = fpga_gym.evaluate(env_id, policy, episodes, seed=seed, runs_on=runs_on, **keywords)
    assert found.runs_on == runs_on
    assert_same(
        found, fpga_gym.evaluate(env_id, policy, episodes, seed=seed, runs_on="cpu", **keywords)
    )
    return found


def test_two_players_with_masks_and_every_kind_of_input(monkeypatch):
    monkeypatch.setenv("FPGA_GYM_SIM_FOLD", "2")
    policies = [policy_for(DUEL, (3,), "tanh", members=7), policy_for(DUEL, (3,), seed=1)]
    assert_equals_cpu(DUEL, policies, 30)
    assert_equals_cpu(DUEL, ["random", policies[0]], 30, frame_skip=3)


def test_players_who_take_turns_share_one_network(monkeypatch):
    monkeypatch.setenv("FPGA_GYM_SIM_FOLD", "3")
    one, other = (policy_for(TIC_TAC_TOE, (), members=3, seed=seed) for seed in (0, 1))
    for policies in [one, other], ["random", one], [one, "random"], [one], ["random"]:
        assert_equals_cpu(TIC_TAC_TOE, policies, 30, players=len(policies))


def test_continuous_actions():
    policy = policy_for("Pendulum-v1", (), members=5)
    for one in (policy, fpga_gym.Policy(policy.layers), "random"):
        assert_equals_cpu("Pendulum-v1", one, 9, max_episode_steps=60)


def test_one_hot_inputs_and_more_members_than_the_card_holds():
    assert_equals_cpu("Blackjack-v1", policy_for("Blackjack-v1", (2,), members=300), 11)


@pytest.mark.parametrize(
    ("hidden", "activation"),
    [((6, 5), "relu"), ((3, 2), ["relu", "tanh"]), ((5,), "tanh"), ((), "relu")],
)
@pytest.mark.parametrize("build", [BUILD, FOLDED], ids=["unfolded", "folded"])
def test_a_card_holds_narrower_and_shallower_networks(plug, build, hidden, activation):
    plug(build)
    assert_equals_cpu(POLE, policy_for(POLE, hidden, activation, members=20), 5, "card")


def test_more_episodes_than_a_round_holds_and_fewer_than_there_are_units(plug):
    plug(BUILD)
    for episodes in (8200, 1):
        assert_equals_cpu(POLE, "random", episodes, "card", max_episode_steps=12)


def test_a_step_takes_about_a_clock_of_each_unit(plug):
    card = plug(BUILD)
    policy = fpga_gym.Policy([([[0, 0, 0, 0], [0, 1, 9, 2]], [0, 0])])
    found = assert_equals_cpu(POLE, policy, 2500, "card", max_episode_steps=60)
    assert 1 < card.counters()["busy_clocks"] * BUILD.units / found.lengths.sum() < 1.1


@pytest.mark.parametrize(("is_random", "frame_skip"), [(False, 1), (False, 3), (True, 1)])
def test_only_an_action_of_the_network_waits_for_its_fold(plug, is_random, frame_skip):
    card = plug(FOLDED)
    policy = "random" if is_random else fpga_gym.Policy([([[0, 0, 0, 0], [0, 1, 9, 2]], [0, 0])])
    options = {"max_episode_steps": 60, "frame_skip": frame_skip}
    found = assert_equals_cpu(POLE, policy, 1500, "card", **options)
    expected = 1 if is_random else steps_per_clock(FOLDED, frame_skip)
    assert 0.8 < found.lengths.sum() / card.counters()["busy_clocks"] / expected < 1.2


@pytest.mark.parametrize("seed", [0, 2**64 - 1, [2**64 - 1, 7, 7, 0, 2**32]])
def test_any_seed_or_a_list_of_them(plug, seed):
    plug(BUILD)
    for policy in ("random", policy_for(POLE, (5,), members=3)):
        assert_equals_cpu(POLE, policy, 5, "card", seed)


def test_no_seed_crosses_the_bus_and_a_small_score_takes_four_bytes(plug):
    card, episodes = plug(BUILD), 4000
    assert_equals_cpu(POLE, "random", episodes, "card", max_episode_steps=3)
    counted, beat = card.counters(), BUILD.bus_bits // 8
    assert counted["write_beats"] < 10
    assert counted["read_beats"] * beat == 4 * episodes


def test_the_lanes_of_a_batch_are_left_alone(plug):
    plug(BUILD)
    card, cpu = (fpga_gym.make_vec(POLE, 64, seed=0, runs_on=on) for on in ("card", "cpu"))
    for envs in (card, cpu):
        envs.reset()
    assert_equals_cpu(POLE, "random", 100, "card")
    assert (card.step([1] * 64)[0] == cpu.step([1] * 64)[0]).all()


@pytest.mark.parametrize("hidden", [(7, 5), (6, 5, 2), (6,)])
def test_a_named_card_refuses_what_it_cannot_hold_and_auto_takes_the_cpu(plug, hidden):
    plug(BUILD)
    policy = policy_for(POLE, hidden)
    with pytest.raises(DeviceUnavailableError, match="card: its network is 6x5 with 2 outputs"):
        fpga_gym.evaluate(POLE, policy, 1, runs_on="card")
    assert fpga_gym.evaluate(POLE, policy, 1).runs_on == "cpu"
    assert fpga_gym.evaluate(POLE, "random", 1).runs_on == "card"


def test_the_network_serves_one_trial_at_a_time(plug):
    card = plug(BUILD)
    taken = card.leases.take_network()
    with pytest.raises(DeviceUnavailableError, match="playing for someone else"):
        fpga_gym.evaluate(POLE, "random", 1, runs_on="card")
    card.leases.give_back(taken)
    assert fpga_gym.evaluate(POLE, "random", 1).runs_on == "card"


def test_a_network_that_no_card_could_hold_is_refused_at_once(monkeypatch):
    monkeypatch.setenv("FPGA_GYM_SIM_FOLD", "1")
    with pytest.raises(DeviceUnavailableError, match=r"weights on each clock.*a greater fold"):
        fpga_gym.evaluate("Seaquest-v0", policy_for("Seaquest-v0", (128,)), 1, runs_on="sim")


def test_a_card_without_a_network_steps_and_leaves_policies_to_the_cpu(plug):
    plug(Build())
    with fpga_gym.make_vec(POLE, 3) as envs:
        envs.reset()
        assert (envs.runs_on, envs.step([0, 1, 0])[1].sum()) == ("card", 3)
    with pytest.raises(DeviceUnavailableError, match=r"holds no network\. Build it with --policy"):
        fpga_gym.evaluate(POLE, "random", runs_on="card")
    assert fpga_gym.evaluate(POLE, "random").runs_on == "cpu"
