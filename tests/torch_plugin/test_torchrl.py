"""TorchRL's env on `cuda`, whose tensordicts stay there, against the one on `cpu`."""

import pytest
import torch
from support import awkward, gpu
from support.catalogue import ALL_IDS
from torchrl.collectors import Collector
from torchrl.envs import RewardSum, StepCounter, TransformedEnv, check_env_specs

import fpga_gym
from fpga_gym_core import InvalidValueError
from fpga_gym_torchrl.resident import ResidentEnv

pytestmark = pytest.mark.usefixtures("machine")
LANES = 37
FEW = ["Pendulum-v1", "Blackjack-v1", "Taxi-v4", "ConnectFour-v0", awkward.FOLDER]


def make(runs_on, env_id="CartPole-v1", num_envs=LANES, **keywords):
    keywords = {"seed": 0, "max_episode_steps": 11, "runs_on": runs_on} | keywords
    return fpga_gym.make_vec(env_id, num_envs, library="torchrl", **keywords)


def replaying(expected, device):
    actions = iter(expected["action"].to(device).unbind(-1 + expected.ndim))
    return lambda tensordict: tensordict.set("action", next(actions))


def assert_same(found, expected):
    assert set(found.keys(True, True)) == set(expected.keys(True, True))
    for key in expected.keys(True, True):
        torch.testing.assert_close(found[key].cpu(), expected[key], rtol=0, atol=0)


def assert_same_rollouts(env, twin):
    expected = twin.rollout(25, break_when_any_done=False)
    found = env.rollout(25, replaying(expected, env.device), break_when_any_done=False)
    assert found.device == env.device
    assert expected["next", "done"].any()
    assert_same(found, expected)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("env_id", ALL_IDS if gpu.IS_REAL else FEW)
def test_a_rollout_equals_that_on_cpu(env_id, categorical):
    env, twin = (
        make(on, env_id, categorical_action_encoding=categorical) for on in ("cuda", "cpu")
    )
    assert isinstance(env, ResidentEnv)
    assert_same_rollouts(env, twin)
    check_env_specs(env)


def test_under_transforms_and_alone_and_after_set_seed():
    def transformed(runs_on):
        return TransformedEnv(make(runs_on), StepCounter()).append_transform(RewardSum())

    for build in transformed, lambda on: make(on, num_envs=1, batch_size=[]):
        env, twin = build("cuda"), build("cpu")
        for seed in 4, 5:
            assert env.set_seed(seed) == twin.set_seed(seed)
            assert_same_rollouts(env, twin)


def test_step_and_maybe_reset_never_waits_and_equals_the_cpus(machine):
    env, twin = make("cuda"), make("cpu")
    ours, theirs = env.reset(), twin.reset()
    for step in range(30):
        twin.rand_action(theirs).set("memory", torch.full((LANES, 2), step + 1.0))
        ours.update(theirs.select("action", "memory").to(env.device))
        if step % 7 == 3:  # a plain step leaves lanes that have ended for the next call
            theirs = twin.step_mdp(twin.step(theirs))
            with gpu.no_waiting(machine):
                ours = env.step_mdp(env.step(ours))
        else:
            expected, theirs = twin.step_and_maybe_reset(theirs)
            with gpu.no_waiting(machine):
                found, ours = env.step_and_maybe_reset(ours)
            assert_same(found, expected)
        assert_same(ours, theirs)


def test_a_state_dict_has_how_episodes_ended():
    env, twin = make("cuda"), make("cpu", seed=1)
    last = env.rollout(20)[:, -1]["next"].cpu()
    assert last["done"].any()
    for other in twin, make("cuda", seed=1):
        restored = other.restore(env.snapshot())
        assert_same(restored, last.exclude("reward"))
        held = other.step(other.rand_action(restored))["next"].cpu()[last["done"][:, 0]]
        assert_same(held.exclude("reward"), last.exclude("reward")[last["done"][:, 0]])


def test_an_action_that_is_not_one_hot_raises_at_the_next_wait():
    env = make("cuda")
    tensordict = env.rand_action(env.reset())
    tensordict["action"][5] = 1
    assert env.step(tensordict)["next", "reward"].isnan().nonzero().tolist() == [[5, 0]]
    with pytest.raises(InvalidValueError, match="lane 5"):
        env.reset()


def test_a_collector():
    env = make("cuda")
    collector = Collector(env, frames_per_batch=15 * LANES, device=env.device)
    steps = collector.next()
    going_on = ~steps["next", "done"][:, :-1, 0]
    now, before = steps["observation"][:, 1:], steps["next", "observation"][:, :-1]
    assert now[going_on].equal(before[going_on])
    assert not now[~going_on].equal(before[~going_on])
    collector.shutdown()


def test_another_device_gets_copies():
    env = make("cuda", device="cpu")
    assert not isinstance(env, ResidentEnv)
    assert_same_rollouts(env, make("cpu"))
