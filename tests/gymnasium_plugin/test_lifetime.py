"""Seeds, time limits and options through copies, snapshots, specs and a close."""

import copy
import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from support.catalogue import DESIGN_IDS

import fpga_gym
from fpga_gym_core import Float32, UInt, View
from fpga_gym_hardware.envs.cartpole import CartPole

MAKERS = [fpga_gym.make, lambda env_id, **keywords: fpga_gym.make_vec(env_id, 3, **keywords)]


def pickled(env):
    return pickle.loads(pickle.dumps(env))


def play(envs, steps=12):
    """In any autoreset mode."""
    results = []
    for _ in range(steps):
        if envs.autoreset_mode is AutoresetMode.DISABLED and envs.prev_done.any():
            results.append(envs.reset(options={"reset_mask": envs.prev_done}))
        results.append(envs.step(np.ones(envs.num_envs, int)))
    return results


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("steps", [3, 4])  # in mid-episode, and just as it ends
def test_every_autoreset_mode_through_snapshot_pickle_and_spec(mode, steps):
    envs = fpga_gym.make_vec("CartPole-v1", 3, autoreset_mode=mode, seed=5)
    envs.configure(max_episode_steps=4, sutton_barto_reward=True)
    restored = fpga_gym.make_vec("CartPole-v1", 3, autoreset_mode=mode)
    remade = gymnasium.make_vec(envs.spec)
    for each in (envs, remade):
        each.reset()
        play(each, steps)
    restored.restore(envs.snapshot())
    assert restored.spec.max_episode_steps == 4
    others = [restored, remade, pickled(envs), copy.copy(envs)]
    expected = play(envs)
    for other in others:
        assert data_equivalence(play(other), expected, exact=True)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("limit", [-1, 700])
@pytest.mark.parametrize("env_id", ["CartPole-v1", "MiniRTS-v0"])
def test_a_spec_keeps_the_time_limit(env_id, limit, make):
    env = make(env_id, max_episode_steps=limit)
    remade = [gymnasium.make_vec(env.spec)]
    if isinstance(env, gymnasium.Env):
        remade.append(gymnasium.make(env.spec))
    assert {e.unwrapped.snapshot().options["max_episode_steps"] for e in remade} == {limit}


@pytest.mark.parametrize(("given", "ticks"), [(None, 30_000), (-1, -1), (100, 100), (10**5, 10**5)])
def test_gymnasium_make_gives_mini_rts_its_limit_in_ticks(given, ticks):
    env = gymnasium.make("FPGA/MiniRTS-v0", max_episode_steps=given)
    assert env.unwrapped.max_episode_steps == ticks


def test_the_limit_of_gymnasiums_wrapper_is_neither_lost_nor_hidden():
    wrapped, plain = gymnasium.make("FPGA/CartPole-v1", 30), fpga_gym.make("CartPole-v1")
    plain.restore(wrapped.unwrapped.snapshot())
    assert (plain.max_episode_steps, wrapped.unwrapped.max_episode_steps) == (30, -1)
    for limit in (31, -1):
        with pytest.raises(ValueError, match="would still end episodes after 30 steps"):
            wrapped.unwrapped.configure(max_episode_steps=limit)
    wrapped.unwrapped.configure(max_episode_steps=1)
    wrapped.reset()
    assert wrapped.step(0)[3]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_copies_share_only_the_lanes_that_were_seeded(duplicate):
    env = fpga_gym.make("CartPole-v1")
    assert len({each.reset()[0].tobytes() for each in (duplicate(env), duplicate(env), env)}) == 3
    envs = fpga_gym.make_vec("CartPole-v1", 2, seed=[1, None])
    assert (duplicate(envs).reset()[0] == envs.reset()[0]).all(axis=1).tolist() == [True, False]


def test_a_snapshot_before_the_first_reset_foretells_it():
    env, other = fpga_gym.make("CartPole-v1"), fpga_gym.make("CartPole-v1")
    other.restore(env.snapshot())
    assert data_equivalence(other.reset(), env.reset(), exact=True)


@pytest.mark.parametrize("make", MAKERS)
def test_np_random_seed_repeats_the_run(make):
    assert make("CartPole-v1", seed=7).np_random_seed == 7
    asked_first, reset_first = make("CartPole-v1"), make("CartPole-v1")
    seed = asked_first.np_random_seed
    assert data_equivalence(asked_first.reset(), make("CartPole-v1").reset(seed=seed), exact=True)
    start, seed = reset_first.reset(), pickled(reset_first).np_random_seed
    assert data_equivalence(start, make("CartPole-v1").reset(seed=seed), exact=True)


@pytest.mark.parametrize("make", MAKERS)
def test_setting_np_random_seeds_the_lanes_and_leaves_the_episode(make):
    envs = [make("CartPole-v1") for _ in range(3)]
    envs[0].reset()
    state = envs[0].state
    for env, seed in zip(envs, (1, 1, 2), strict=True):
        env.np_random = np.random.default_rng(seed)
    np.testing.assert_array_equal(envs[0].state, state)
    first, same, other = (env.reset()[0].tobytes() for env in envs)
    assert first == same != other
    assert envs[0].np_random_seed == -1


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("env_id", ["CartPole-v1", "MiniRTS-v0"])
def test_a_reset_after_close_goes_on_as_if_there_had_been_none(env_id, make):
    closed, kept = make(env_id, seed=1), make(env_id, seed=1)
    action = kept.action_space.sample()
    for _ in range(3):
        expected = kept.reset(), kept.step(action)
        assert data_equivalence((closed.reset(), closed.step(action)), expected, exact=True)
        closed.close()
        with pytest.raises(RuntimeError, match="closed: reset them"):
            closed.step(action)
    closed.restore(kept.snapshot())
    assert data_equivalence(closed.step(action), kept.step(action), exact=True)


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_lanes_that_ended_in_play_are_restored(env_id):
    envs = fpga_gym.make_vec(env_id, 256, seed=0, max_episode_steps=30)
    envs.reset()
    ended = 0
    for _ in range(30):
        envs.step(envs.action_space.sample())
        if (saved := envs.snapshot()).lanes["ended"].any():
            ended += saved.lanes["ended"].sum()
            envs.restore(saved)
        if ended >= 256:
            break
    assert ended >= 256


@pytest.mark.parametrize(
    ("env_id", "field", "value"),
    [
        ("Acrobot-v1", "theta1_dot", 15),
        ("Blackjack-v1", "shown_card", 15),
        ("CartPole-v1", "theta", 3),
        ("MountainCar-v0", "position", 1.9),
        ("MountainCarContinuous-v0", "velocity", 1),
        ("Pendulum-v1", "theta_dot", 15),
        ("Seaquest-v0", "player.at.x", 12),
    ],
)
def test_an_impossible_value_in_an_ended_lane_is_refused(env_id, field, value):
    envs = fpga_gym.make_vec(env_id, 2)
    saved = envs.snapshot()
    saved.state[field][1] = value
    with pytest.raises(ValueError, match=rf"{field}\[1\] \(lane 1\) .* after an episode"):
        envs.restore(saved)


def test_a_view_follows_configure_and_restore(monkeypatch):
    @dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
    class Negated(View):
        def show(self, columns):
            return (-columns[0],)

    def view(core):
        return Negated(action=UInt(1), obs=Float32()[4]) if core.sutton_barto_reward else None

    monkeypatch.setattr(CartPole, "view", view)
    env = fpga_gym.make("CartPole-v1")
    plain, saved = env.reset(seed=0)[0], env.snapshot()
    env.configure(sutton_barto_reward=True)
    np.testing.assert_array_equal(env.reset(seed=0)[0], -plain)
    np.testing.assert_array_equal(env.restore(saved)[0], plain)
