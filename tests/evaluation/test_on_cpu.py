"""`evaluate` against stepping with `act`, and the tuned path against the general one."""

import _thread
import threading
from pathlib import Path

import pytest
from support.catalogue import DESIGN_IDS
from support.policies import DUEL, assert_same, policy_for, stepped
from support.tic_tac_toe import FOLDER as TIC_TAC_TOE

import fpga_gym
from fpga_gym_core.registry import registry
from fpga_gym_cpu.device import CpuDevice, supported_isas
from fpga_gym_evaluation import episodes as evaluation

CATCH = Path(__file__).parents[2] / "examples" / "catch"
SHORT = {"max_episode_steps": 150}
NETWORKS = [
    ((), "relu", None),
    ((16,), "relu", 5),
    ((19, 7), "tanh", None),
    ((5, 34, 3), ["tanh", "relu", "tanh"], 3),
]


@pytest.fixture
def general(monkeypatch):
    """`evaluate` on a device with no path of its own."""

    def evaluate(*arguments, **keywords):
        with monkeypatch.context() as patch:
            patch.delattr(CpuDevice, "evaluate")
            return fpga_gym.evaluate(*arguments, **keywords)

    return evaluate


@pytest.mark.parametrize(("hidden", "activation", "members"), NETWORKS)
@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_it_equals_stepping_with_act(env_id, hidden, activation, members, general):
    keywords = {"max_episode_steps": 6000} if env_id == "MiniRTS-v0" else SHORT
    policy = policy_for(env_id, hidden, activation, members)
    expected = stepped(env_id, policy, 21, 3, **keywords)
    assert_same(fpga_gym.evaluate(env_id, policy, 21, seed=3, **keywords), expected)
    assert_same(general(env_id, policy, 21, seed=3, **keywords), expected)


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_random_play_is_the_same_on_both_paths(env_id, general):
    skip = 3 if registry().envs[env_id].env.skips_frames() else 1
    keywords = {"seed": 1, "max_episode_steps": 300, "frame_skip": skip}
    found = fpga_gym.evaluate(env_id, "random", 99, **keywords)
    assert_same(found, general(env_id, "random", 99, **keywords))


@pytest.mark.parametrize("isa", supported_isas())
@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "Taxi-v4", DUEL])
def test_no_thread_count_or_instruction_set_changes_it(env_id, isa, general, monkeypatch):
    policies = [policy_for(env_id, *network) for network in NETWORKS]
    for policy in (*policies, "random"):
        expected = general(env_id, policy, 70, seed=0, **SHORT)
        with monkeypatch.context() as patch:
            patch.setenv("FPGA_GYM_ISA", isa)
            for threads in (1, 2, 5):
                found = fpga_gym.evaluate(env_id, policy, 70, seed=0, threads=threads, **SHORT)
                assert_same(found, expected)


def test_each_player_has_a_policy_of_its_own(general):
    policies = [policy_for(DUEL, (9,), "tanh", members=4), policy_for(DUEL, (6, 6), seed=1)]
    found = fpga_gym.evaluate(DUEL, policies, 50, seed=2, frame_skip=2)
    assert found.returns.shape == (4, 50, 2)
    assert_same(found, stepped(DUEL, policies, 50, 2, frame_skip=2))
    mixed = ["random", policies[0]]
    assert_same(fpga_gym.evaluate(DUEL, mixed, 50, seed=2), general(DUEL, mixed, 50, seed=2))


@pytest.mark.parametrize("players", [1, 2])
def test_in_a_game_with_turns_the_movers_policy_acts(players, general):
    policies = [
        policy_for(TIC_TAC_TOE, (9,), members=4),
        policy_for(TIC_TAC_TOE, (), members=4, seed=1),
    ]
    found = fpga_gym.evaluate(TIC_TAC_TOE, policies[:players], 50, seed=2, players=players)
    assert found.returns.shape == (4, 50, 2)[: players + 1]
    assert found.lengths.min() >= 3  # an illegal move could end it sooner
    assert_same(found, stepped(TIC_TAC_TOE, policies[:players], 50, 2, players=players))
    for mixed in ["random", policies[0]], [policies[1], "random"]:
        trial = {"policy": mixed[:players], "seed": 2, "players": players}
        assert_same(fpga_gym.evaluate(TIC_TAC_TOE, **trial), general(TIC_TAC_TOE, **trial))


@pytest.mark.parametrize("players", [1, 2])
def test_random_tic_tac_toe_has_its_known_odds(players):
    returns = fpga_gym.evaluate(TIC_TAC_TOE, "random", 10**5, seed=0, players=players).returns
    shares = [(returns.reshape(-1, players)[:, 0] == end).mean() for end in (1, 0, -1)]
    assert shares == pytest.approx([737 / 1260, 160 / 1260, 363 / 1260], abs=0.005)


@pytest.mark.parametrize("keywords", [{"players": 2}, {"obs_type": "planes"}])
def test_mini_rts_in_its_other_forms(keywords):
    count = keywords.get("players", 1)
    policies = [policy_for("MiniRTS-v0", (8,), seed=seed, **keywords) for seed in range(count)]
    keywords = keywords | {"max_episode_steps": 9000, "latest_start": 4000}
    found = fpga_gym.evaluate("MiniRTS-v0", policies, 24, seed=0, **keywords)
    assert found.returns.any()
    assert_same(found, stepped("MiniRTS-v0", policies, 24, 0, **keywords))


def test_a_game_in_c_and_more_episodes_than_one_round_holds():
    policy = policy_for(CATCH, (4,), members=3)
    for episodes in (1500, 4100):
        found = fpga_gym.evaluate(CATCH, policy, episodes, seed=0)
        assert_same(found, stepped(CATCH, policy, episodes, 0))


def test_random_play_is_uniform_over_the_legal_actions():
    """Taxi's illegal pick-ups cost 10. A car's throttle costs a tenth of its square."""
    taxi = fpga_gym.evaluate("Taxi-v4", "random", 500, seed=0, max_episode_steps=50)
    assert taxi.returns.min() == -50
    car = fpga_gym.evaluate("MountainCarContinuous-v0", "random", 2000, seed=0, **SHORT)
    assert car.returns.mean() == pytest.approx(-150 * 0.1 / 3, rel=0.01)
    pole = fpga_gym.evaluate("CartPole-v1", "random", 20_000, seed=0)
    assert pole.lengths.mean() == pytest.approx(22.2, abs=0.4)  # Gymnasium's, under `sample`


def test_ctrl_c_stops_a_long_run_and_its_threads():
    before = threading.active_count()
    timer = threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        fpga_gym.evaluate("Pendulum-v1", "random", 10**5, max_episode_steps=2**31 - 1)
    timer.join()
    assert threading.active_count() == before


def test_a_long_run_shows_its_progress(capsys, monkeypatch):
    monkeypatch.setattr("fpga_gym_kit.progress.QUIET_SECONDS", 0)
    fpga_gym.evaluate(CATCH, "random", 1000, progress=False)
    assert not capsys.readouterr().err
    fpga_gym.evaluate(CATCH, "random", 1000)
    assert "of 1,000 episodes of Catch-v0" in capsys.readouterr().err


def test_the_search_for_an_endless_episode_is_not_made_in_every_step(general, monkeypatch):
    searches = []
    monkeypatch.setattr(evaluation, "_refuse_endless", lambda *_: searches.append(None))
    steps = general("CliffWalking-v1", "random", 1, seed=0).lengths.max()
    assert 1 < len(searches) <= int(steps).bit_length() + 1 < steps


def test_a_processor_without_vnni_computes_the_same(general, monkeypatch):
    monkeypatch.setattr("fpga_gym_cpu.player.seats.MAY_FUSE", False)
    for network in NETWORKS:
        policy = policy_for(DUEL, *network)
        assert_same(fpga_gym.evaluate(DUEL, policy, seed=0), general(DUEL, policy, seed=0))
