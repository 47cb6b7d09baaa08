"""The EnvBase against TorchRL's own checks and code, and against the Gymnasium plugin."""

import copy
import io

import gymnasium
import numpy as np
import pytest
import torch
from formats.store import ENDINGS, ended_in_every_way, flags
from support.catalogue import DESIGN_IDS, IDS, solo
from support.libraries import Duel, NamedBlackjack, error_without
from tensordict import TensorDict
from torchrl.envs import EnvBase, GymWrapper, check_env_specs, step_mdp

import fpga_gym

LANES = 6
EVEN = torch.arange(LANES) % 2 == 0


def make(env_id="CartPole-v1", categorical=True, **keywords):
    keywords = {"seed": 3, "categorical_action_encoding": categorical} | keywords
    return fpga_gym.make_vec(env_id, LANES, library="torchrl", **keywords)


def assert_equal(found, expected):
    torch.testing.assert_close(found.to_dict(), expected.to_dict(), rtol=0, atol=0)


def rollout(env, steps=40, **keywords):
    torch.manual_seed(0)
    return env.rollout(steps, **{"break_when_any_done": False} | keywords)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("env_id", IDS)
def test_passes_check_env_specs(env_id, categorical):
    env = make(env_id, categorical, max_episode_steps=3)
    assert isinstance(env, EnvBase)
    check_env_specs(env, break_when_any_done="both")
    env.observation_spec.assert_is_in(env.reset().select(*env.observation_keys))


@pytest.mark.parametrize("env_id", ["CartPole-v1", "FrozenLake-v1", "Pendulum-v1"])
@pytest.mark.parametrize("keywords", [{}, {"categorical_action_encoding": True}])
def test_specs_are_those_of_torchrls_gym_wrapper(env_id, keywords):
    ours = fpga_gym.make_vec(env_id, LANES, library="torchrl", **keywords)
    theirs = GymWrapper(gymnasium.make(env_id), **keywords)
    assert ours.observation_spec["observation"][0] == theirs.observation_spec["observation"]
    assert ours.action_spec[0] == theirs.action_spec
    assert ours.reward_spec[0] == theirs.reward_spec
    assert ours.full_done_spec[0] == theirs.full_done_spec


@pytest.mark.parametrize("env_id", solo(IDS))
def test_gives_the_episodes_of_the_gymnasium_plugin(env_id):
    env = make(env_id, max_episode_steps=15, seed=None)
    env.set_seed(7)
    steps = rollout(env)
    envs = fpga_gym.make_vec(env_id, LANES, max_episode_steps=15, autoreset_mode="Disabled")

    def assert_seen(step, observation, info):
        if isinstance(observation, tuple):
            observation = np.stack(observation, axis=1)
        parts = observation if isinstance(observation, dict) else {"observation": observation}
        for key, part in parts.items():
            assert np.array_equal(step[key], part)
        for key in (key for key in info if not key.startswith("_")):
            lanes = info[f"_{key}"]
            assert np.array_equal(step[key].numpy()[lanes], info[key][lanes])

    observation, info = envs.reset(seed=7)
    for step in steps.unbind(1):
        assert_seen(step, observation, info)
        observation, reward, terminated, truncated, info = envs.step(step["action"])
        assert_seen(step["next"], observation, info)
        done = terminated | truncated
        outcome = {"reward": reward, "terminated": terminated, "truncated": truncated, "done": done}
        for key, values in outcome.items():
            assert np.array_equal(step["next", key], values[:, np.newaxis])
        if done.any():
            observation, info = envs.reset(options={"reset_mask": done})
    assert steps["next", "done"].sum() >= 2 * LANES


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_one_hot_is_the_same_env(env_id):
    hot, plain = (make(env_id, categorical, max_episode_steps=5) for categorical in (False, True))
    steps = rollout(hot, 12)

    def as_indices(spec, values):
        return spec.to_categorical(values) if hasattr(spec, "to_categorical") else values

    following = plain.reset()
    for step in steps.unbind(1):
        action = hot.action_key
        following[action] = as_indices(hot.full_action_spec[action], step[action])
        expected, following = plain.step_and_maybe_reset(following)
        for key, spec in hot.observation_spec.items(True, True):
            assert as_indices(spec, step[key]).equal(expected[key])
            assert as_indices(spec, step["next"][key]).equal(expected["next"][key])


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_the_fused_step_equals_torchrls_own(env_id, monkeypatch):
    fused, stock = (make(env_id, False, max_episode_steps=12) for _ in range(2))
    torch.manual_seed(0)
    _, theirs = stock.step_and_maybe_reset(stock.rand_action(stock.reset()))
    theirs = stock.reset(theirs.set("_reset", EVEN[:, None]))  # so that lanes end apart
    ours = fused.restore(stock.snapshot())
    monkeypatch.setattr(fused, "_step", None)  # so it cannot be falling back
    found, expected = [], []
    for count in range(30):
        extras = fused.rand_action()
        extras["policy", "memory"] = extras["next", "memory"] = torch.full((LANES, 2), count)
        found.append(fused.step_and_maybe_reset(ours.clone().update(extras.clone())))
        pair = EnvBase.step_and_maybe_reset(stock, theirs.update(extras))
        expected.append([half.clone() for half in pair])
        ours, theirs = found[-1][1], pair[1]
    for pairs in zip(found, expected, strict=True):
        for halves in zip(*pairs, strict=True):
            assert_equal(*halves)


def test_tensors_are_the_result_arrays(monkeypatch):
    env, results = make("Pendulum-v1"), []
    step = env._batch.step_then_reset
    monkeypatch.setattr(
        env._batch, "step_then_reset", lambda a: results.append(step(a)) or results[0]
    )
    taken, following = env.step_and_maybe_reset(env.rand_action(env.reset()))
    assert np.shares_memory(following["observation"].numpy(), results[0].columns[0])
    assert np.shares_memory(taken["next", "reward"].numpy(), results[0].reward)


def test_a_partial_reset_leaves_the_other_lanes():
    env, twin = make(), make()
    before = step_mdp(rollout(env, 3)[:, -1])
    rollout(twin, 3)
    after = env.reset(before.clone().set("_reset", EVEN[:, None]))
    assert after["observation"][~EVEN].equal(before["observation"][~EVEN])
    assert after["observation"][EVEN].equal(twin.reset()["observation"][EVEN])
    assert env.snapshot().lanes["elapsed"].tolist() == [0, 3] * 3


@pytest.mark.parametrize("method", ["step", "step_and_maybe_reset"])
def test_a_partial_step_holds_the_other_lanes(method):
    env, twin = make(), make()
    start = env.rand_action(env.reset())
    expected = twin.step(twin.reset().set("action", start["action"]))["next"]
    getattr(env, method)(start.set("_step", EVEN))
    assert_equal(start["next"][EVEN], expected[EVEN])
    assert start["next", "observation"][~EVEN].equal(start["observation"][~EVEN])
    assert not start["next", "reward"][~EVEN].any()
    assert env.snapshot().lanes["elapsed"].tolist() == [1, 0] * 3


def test_a_rollout_until_all_are_done():
    env = make()
    steps = rollout(env, 500, break_when_any_done=False, break_when_all_done=True)
    lengths = (~steps["next", "done"]).sum((1, 2)) + 1
    assert env.snapshot().lanes["elapsed"].tolist() == lengths.tolist()
    assert lengths.min() < lengths.max() == steps.shape[1]


def test_an_ended_lane_holds_and_repeats_its_flags():
    env = make("Pendulum-v1", max_episode_steps=2)
    last = rollout(env, 2)[:, -1]
    saved = env.snapshot()
    env.reset()
    for start in (env.restore(saved), step_mdp(last)):
        again = env.rand_step(start)["next"]
        assert_equal(again, last["next"].clone().set("reward", torch.zeros(LANES, 1)))
    taken, following = env.step_and_maybe_reset(env.rand_action(step_mdp(last)))
    assert taken["next", "truncated"].all()
    assert not following["done"].any()


def test_each_lane_takes_a_seed_at_its_next_reset():
    env, seeded = make(), make(seed=8)
    first, second = seeded.reset()["observation"], seeded.reset()["observation"]
    start = env.reset()
    env.set_seed(8)
    assert env.reset(start.set("_reset", EVEN[:, None]))["observation"][EVEN].equal(first[EVEN])
    assert env.reset()["observation"].equal(torch.where(EVEN[:, None], second, first))
    assert env.reset(seed=8)["observation"].equal(first)


def test_options():
    env = make()
    assert env.reset(options={"low": 0.1, "high": 0.2})["observation"].min() >= 0.1
    env.configure(max_episode_steps=4, frame_skip=2)
    assert rollout(env, 9, break_when_any_done=True)["next", "reward"].tolist() == [[[2]] * 2] * 6
    assert type(make(frame_skip=2)) is type(env)  # no FrameSkipTransform on top


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_state_dict_and_copies_resume_the_episodes(env_id):
    env, other = make(env_id, max_episode_steps=6), make(env_id, seed=4)
    start = env.maybe_reset(env.step_mdp(rollout(env, 4)[:, -1]))
    file = io.BytesIO()
    torch.save(env.state_dict(), file)
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    expected, *others = (
        rollout(one, 10, auto_reset=False, tensordict=start.clone())
        for one in (env, other, copy.deepcopy(env))
    )
    for found in others:
        assert_equal(found, expected)


def test_a_restore_gives_the_flags_that_the_step_gave():
    env, last = ended_in_every_way()
    assert flags(last) == ENDINGS
    other = fpga_gym.make_vec("CartPole-v1", len(ENDINGS), library="torchrl")
    other.load_state_dict(env.state_dict())
    assert flags(other.step(other.full_action_spec.rand())["next"]) == ENDINGS
    assert flags(other.restore(env.snapshot()[::-1])) == ENDINGS[::-1]
    env.configure(max_episode_steps=99)
    assert flags(other.restore(env.snapshot())) == ENDINGS


def test_a_lane_restarts_if_a_snapshot_cannot_tell_how_it_ended():
    env, last = ended_in_every_way()
    saved, expected = env.snapshot(), env.maybe_reset(last)
    saved.episodes.clear()  # as in another library's
    restored = env.restore(saved)
    assert flags(restored) == [(True, False), (False, False), (False, False)]
    assert env.maybe_reset(restored)["observation"].equal(expected["observation"])


def test_a_snapshot_with_endings_for_other_lanes_is_refused():
    env, _ = ended_in_every_way()
    saved = env.snapshot()
    saved.episodes["truncated"] = np.zeros(2, bool)
    with pytest.raises(fpga_gym.Error, match=r"episodes.truncated must have shape \(3,\)"):
        env.restore(saved)


@pytest.mark.parametrize("batch_size", [[], [1]])
def test_assignments_take_effect(batch_size):
    env = fpga_gym.make_vec("Pendulum-v1", library="torchrl", batch_size=batch_size)
    reference = gymnasium.make("Pendulum-v1", g=3.0).unwrapped
    start = env.reset().update(env.full_action_spec.zero())
    env.g, env.state = 3.0, torch.tensor([1.0, 0.5]).expand(*batch_size, 2)
    reference.state = np.array([1.0, 0.5])
    seen = env.step(start)["next", "observation"].flatten()
    np.testing.assert_allclose(seen, reference.step(np.zeros(1))[0], atol=1e-4)
    assert (env.g, env.state.shape) == (3.0, (*batch_size, 2))


def test_devices():
    assert make().reset().device is None
    assert_equal(rollout(make().to("cpu")), rollout(make()))
    assert rollout(make(device="cpu")).device == torch.device("cpu")
    # Every machine has the meta device, though its tensors hold no values.
    env = make("Taxi-v3").to("meta")
    assert env.action_spec.device.type == "meta"
    results = env._reset(None), env._step(make("Taxi-v3").rand_action())
    assert {tensor.device.type for result in results for tensor in result.values()} == {"meta"}


def test_render():
    env = make(render_mode="rgb_array")
    envs = fpga_gym.make_vec("CartPole-v1", LANES, render_mode="rgb_array", seed=3)
    env.reset()
    envs.reset()
    assert np.array_equal(env.render(), envs.render())


def test_dict_observations(add_plugin):
    add_plugin(envs=[NamedBlackjack])
    env = make("NamedBlackjack-v0")
    named, stacked = rollout(env), rollout(make("Blackjack-v1"))
    parts = [named["next", key] for key in ("total", "shown_card", "has_usable_ace")]
    assert torch.stack(parts, -1).equal(stacked["next", "observation"])
    check_env_specs(env)


def stepping(row, **more):
    action = torch.tensor([[1, 0]] * (LANES - 1) + [row])
    return lambda env: env.step_and_maybe_reset(TensorDict(action=action, **more, batch_size=LANES))


REFUSED = {
    r"\(lane 5\) must be one-hot, not \[1, 1\]": stepping([1, 1]),
    r"\(lane 5\) must be one-hot, not \[0, 0\]": stepping([0, 0]),
    r"\(lane 5\) must be one-hot, not \[0.0, 0.5\]": stepping([0, 0.5]),
    '"_step" must hold booleans': stepping([0, 1], _step=torch.ones(LANES)),
    "categorical_action_encoding": lambda e: e.step(TensorDict(action=EVEN, batch_size=LANES)),
    'no "action"': lambda e: e.step(TensorDict(batch_size=LANES)),
    "seed must be an integer": lambda e: e.set_seed(-1),
    "no reset option 'top'": lambda e: e.reset(options={"top": 1}),
    'no "snapshot"': lambda e: e.load_state_dict({"weight": torch.ones(1)}),
    "a tensor of bytes": lambda e: e.load_state_dict({"snapshot": torch.ones(9)}),
    "x_threshold cannot be changed": lambda e: setattr(e, "x_threshold", 1.0),
    "state must have a row for each of 6": lambda e: setattr(e, "state", torch.zeros(4)),
    "damaged": lambda e: e.load_state_dict({"snapshot": e.state_dict()["snapshot"][:99]}),
    "batch_size must have at most": lambda _: make(batch_size=range(10**15)),
    "is runs_on": lambda _: make(device="sim"),
    "must be a bool": lambda _: make(categorical="yes"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_call_changes_nothing(message):
    env, twin = make(categorical=False), make(categorical=False)
    starts = {one: one.reset() for one in (env, twin)}
    with pytest.raises(fpga_gym.Error, match=message):
        REFUSED[message](env)
    assert_equal(*(rollout(one, auto_reset=False, tensordict=starts[one]) for one in starts))


def test_close():
    env = make()
    env.close()
    assert env.is_closed
    with pytest.raises(fpga_gym.Error, match="closed"):
        env.rand_step()


def test_two_players_without_an_axis_for_them_are_refused(add_plugin):
    add_plugin(envs=[Duel])
    with pytest.raises(fpga_gym.Error, match="needs a leading axis of 2 players"):
        make("Duel-v0")


def test_a_missing_extra_gives_the_install_command():
    assert 'pip install ".[torchrl]"' in error_without("torchrl", "torchrl")
