"""Bad input gets a clear error and changes no lane; unusual but sound input just works."""

from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence

import fpga_gym


@pytest.fixture
def envs():
    envs = fpga_gym.make_vec("CartPole-v1", 4, seed=0)
    envs.reset()
    return envs


def contents(envs):
    saved = envs.snapshot()
    return saved.options, saved.state, saved.lanes


def refused(envs, call, kind, message):
    before = contents(envs)
    with pytest.raises(kind, match=message) as caught:
        call()
    assert isinstance(caught.value, fpga_gym.Error)
    assert data_equivalence(contents(envs), before, exact=True)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"env_id": "cartpol-v1"}, LookupError, "no env 'cartpol-v1'. Did you mean 'CartPole-v1'"),
        ({"env_id": ["CartPole-v1"]}, ValueError, "no env"),
        ({"library": "gymnasum"}, ValueError, "Did you mean 'gymnasium'"),
        ({"library": "rllib"}, ValueError, "call fpga_gym_rllib.adapt"),
        ({"runs_on": "gpu"}, ValueError, "no device 'gpu'.*Known: cpu"),
        ({"runs_on": "cpu:x"}, ValueError, "runs_on must be"),
        ({"runs_on": "cpu:1"}, RuntimeError, "one cpu device"),
        ({"runs_on": 0}, TypeError, "runs_on must be a string"),
        ({"frameskip": 2}, TypeError, "no keyword 'frameskip'. Did you mean 'frame_skip'"),
        ({"num_envs": 0}, ValueError, "num_envs must be an integer from 1 to 16,777,216, not 0"),
        ({"num_envs": -3}, ValueError, "num_envs"),
        ({"num_envs": 10**12}, ValueError, "num_envs"),
        ({"num_envs": 2.0}, TypeError, "num_envs"),
        ({"num_envs": True}, TypeError, "num_envs"),
        ({"max_episode_steps": 0}, ValueError, "-1 for none.*from 1 to 2,147,483,647"),
        ({"max_episode_steps": -2}, ValueError, "max_episode_steps"),
        ({"max_episode_steps": 2**31}, ValueError, "max_episode_steps"),
        ({"frame_skip": 0}, ValueError, "frame_skip must be an integer from 1 to 1,024"),
        ({"frame_skip": 1025}, ValueError, "frame_skip"),
        ({"threads": 0}, ValueError, "threads must be"),
        ({"seed": -1}, ValueError, "seed must be an integer from 0"),
        ({"seed": "7"}, TypeError, "seed must be"),
        ({"reward_dtype": np.int8}, TypeError, "has no keyword 'reward_dtype'"),
        ({"render_mode": "ansi"}, ValueError, "render_mode must be one of"),
        ({"autoreset_mode": "never"}, ValueError, "autoreset_mode must be.*'NextStep'"),
        ({"sutton_barto_reward": "yes"}, TypeError, "sutton_barto_reward"),
        ({"sutton_barto_reward": 2}, ValueError, "sutton_barto_reward must be True or False"),
        ({"sutton_barto_reward": object()}, TypeError, "sutton_barto_reward must be"),
    ],
)
def test_bad_keywords(keywords, kind, message):
    with pytest.raises(kind, match=message) as caught:
        fpga_gym.make_vec(**{"env_id": "CartPole-v1", "num_envs": 2} | keywords)
    assert isinstance(caught.value, fpga_gym.Error)


@pytest.mark.parametrize(
    ("actions", "kind", "message"),
    [
        (np.array([0, 1, 2, 0]), ValueError, r"actions\[2\] \(lane 2\) .* from 0 to 1, not 2"),
        (np.array([0, 0, 0, -1]), ValueError, "lane 3"),
        (np.array([0, 2**32, 0, 0]), ValueError, "lane 1"),
        (np.array([0, -(2**63), 0, 0]), ValueError, "lane 1"),
        (np.array([2**64 - 1, 0, 0, 0], np.uint64), ValueError, "lane 0"),
        ([0, 0.5, 0, 0], ValueError, "lane 1.*integer.*0.5"),
        ([0, 0, np.nan, 0], ValueError, "lane 2.*nan"),
        ([0, 0, np.inf, 0], ValueError, "lane 2.*inf"),
        (np.zeros(3, int), ValueError, r"shape \(4,\), not \(3,\)"),
        (np.zeros((4, 1), int), ValueError, "shape"),
        (1, ValueError, "shape"),
        (None, TypeError, "real numbers"),
        (["0", "1", "0", "1"], TypeError, "real numbers"),
        ([0, [1], 0, 0], TypeError, "cannot be read"),
        (np.zeros(4, complex), TypeError, "real numbers"),
        (torch.zeros(4, device="meta"), TypeError, "cannot be read"),
    ],
)
def test_bad_actions(envs, actions, kind, message):
    refused(envs, lambda: envs.step(actions), kind, message)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"options": {"low": -200}}, ValueError, "low must be a number from -0.5 to 0.5"),
        ({"options": {"high": np.nan}}, ValueError, "high must be"),
        ({"options": {"low": 0.2, "high": 0.1}}, ValueError, "must not be above"),
        ({"options": {"low": "x"}}, TypeError, "low must be"),
        ({"options": {"hihg": 0}}, TypeError, "no reset option 'hihg'. Did you mean 'high'"),
        ({"options": [1]}, TypeError, "options must be a dict"),
        ({"options": {"reset_mask": [0, 1, 0, 1]}}, TypeError, "mask must hold booleans"),
        ({"options": {"reset_mask": [True]}}, ValueError, "mask must have shape"),
        ({"seed": [1, 2]}, ValueError, "each of 4 lanes, not 2"),
        ({"seed": [1, 2, -3, 4]}, ValueError, "lane 2"),
        ({"seed": 2**64}, ValueError, "seed must be"),
        ({"seed": 1.5}, TypeError, "seed must be"),
    ],
)
def test_bad_resets(envs, keywords, kind, message):
    refused(envs, lambda: envs.reset(**{"seed": 9} | keywords), kind, message)


def test_bad_configure(envs):
    refused(envs, lambda: envs.configure(frame_skip=2, g=1), TypeError, "no option 'g'")
    refused(envs, lambda: envs.configure(frame_skip=0), ValueError, "frame_skip")


def read_only(array):
    array.flags.writeable = False
    return array


ACTIONS = np.array([1, 0, 0, 1])


@pytest.mark.parametrize(
    "actions",
    [
        ACTIONS.tolist(),
        tuple(ACTIONS),
        *(ACTIONS.astype(kind) for kind in ("?", "i1", "u2", "i4", "u8", ">i8", "f2", "f4", "f8")),
        ACTIONS.repeat(3)[::3],
        ACTIONS[::-1],
        read_only(ACTIONS.copy()),
        np.frombuffer(b"\0" + ACTIONS.tobytes(), ACTIONS.dtype, offset=1),
        np.ma.array(ACTIONS),
        torch.tensor(ACTIONS),
        torch.tensor([1.0, 0, 0, 1], requires_grad=True),
    ],
)
def test_ordinary_actions(envs, actions):
    saved = envs.snapshot()
    expected = envs.step(ACTIONS)
    envs.restore(saved)
    assert data_equivalence(envs.step(actions), expected, exact=True)


def test_a_step_before_reset_or_after_close():
    envs = fpga_gym.make_vec("CartPole-v1", 2)
    refused(envs, lambda: envs.step([0, 0]), RuntimeError, "call reset first")
    partly = {"reset_mask": np.array([True, False])}
    refused(envs, lambda: envs.reset(options=partly), RuntimeError, "must include every lane")
    envs.reset()
    envs.close()
    envs.close()
    for call in (lambda: envs.step([0, 0]), envs.snapshot, envs.configure):
        with pytest.raises(RuntimeError, match="closed"):
            call()


def test_a_step_after_the_end_of_an_episode():
    envs = fpga_gym.make_vec("CartPole-v1", 2, autoreset_mode="Disabled", max_episode_steps=1)
    envs.reset()
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    refused(envs, lambda: envs.step([0, 0]), RuntimeError, "lane 1 has ended")
    envs.restore(envs.snapshot())
    refused(envs, lambda: envs.step([0, 0]), RuntimeError, "lane 1 has ended")

    env = fpga_gym.make("CartPole-v1")
    env.reset()
    while not env.step(0)[2]:
        pass
    refused(env, lambda: env.step(0), RuntimeError, "has ended")


@pytest.mark.parametrize(
    ("group", "name", "value", "message"),
    [
        ("state", "x", 128.0, r"state.x\[1\] \(lane 1\) must be a number from -128 to 127.99"),
        ("state", "x", np.nan, "lane 1.*nan"),
        ("state", "theta", 0.6, "state.theta.*from -0.5 to 0.5 while an episode runs"),
        ("lanes", "elapsed", -1, "elapsed.*from 0 to 2147483647"),
        ("lanes", "rng", 0, "lane 1.*other than all zeros"),
    ],
)
def test_a_state_that_the_hardware_cannot_take(envs, group, name, value, message):
    saved = envs.snapshot()
    saved.options["frame_skip"] = 5
    saved.state["x_dot"][:] = 1
    getattr(saved, group)[name][1] = value
    refused(envs, lambda: envs.restore(saved), ValueError, message)


def test_a_snapshot_of_something_else(envs):
    other = fpga_gym.make_vec("CartPole-v0", 5).snapshot()
    refused(
        envs, lambda: envs.restore(other), ValueError, "5 lanes of CartPole-v0.*4 of CartPole-v1"
    )
    refused(envs, lambda: envs.restore("saved.npz"), TypeError, "Snapshot.load")
    saved = envs.snapshot()
    del saved.state["x"]
    refused(envs, lambda: envs.restore(saved), ValueError, "differ in state.x")


def test_the_tick_count_saturates_rather_than_wraps():
    envs = fpga_gym.make_vec("CartPole-v1", 1, max_episode_steps=-1, frame_skip=3)
    envs.reset()
    saved = envs.snapshot()
    saved.lanes["elapsed"][:] = 2**31 - 2
    envs.restore(saved)
    assert not envs.step([0])[3]
    assert envs.snapshot().lanes["elapsed"] == 2**31 - 1


def test_an_ended_lane_cannot_be_put_outside_a_discrete_space():
    envs = fpga_gym.make_vec("FrozenLake-v1", 2)
    envs.reset()
    saved = envs.snapshot()
    saved.lanes["ended"][1], saved.state["position"][1] = True, 200
    refused(envs, lambda: envs.restore(saved), ValueError, "lane 1.* 0 to 15 after an episode")


# No machine could list these, so a test that tried would fail at once.
@pytest.mark.parametrize("huge", [range(10**15), range(10**30), [range(10**15)]], ids=repr)
def test_a_huge_range_is_refused_before_it_is_listed(envs, huge):
    for call in (
        lambda: envs.copy_lanes(0, huge),
        lambda: envs.snapshot()[huge],
        lambda: envs.step(huge),
        lambda: envs.step([0] * 4, mask=huge),
        lambda: envs.reset(seed=huge),
        lambda: fpga_gym.per_lane(huge),
        lambda: fpga_gym.per_lane(1, lanes=huge),
    ):
        refused(envs, call, ValueError, "at most 16,777,216 entries")


def test_a_huge_array_is_refused_before_it_is_copied(envs):
    huge = np.broadcast_to(0, 10**15)
    for call in fpga_gym.per_lane, envs.snapshot().__getitem__, lambda s: envs.reset(seed=s):
        refused(envs, partial(call, huge), ValueError, "at most 16,777,216 entries")
