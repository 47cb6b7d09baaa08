"""Libraries that keep their tensors on a GPU while the envs are on `cpu`. `nox -s cuda` runs it."""

from functools import partial

import pytest
import torch
from stable_baselines3 import PPO
from support.catalogue import DESIGN_IDS
from torchrl.collectors import Collector
from torchrl.envs import check_env_specs

import fpga_gym
from fpga_gym_learners import Learner

LANES = 37
make = partial(
    fpga_gym.make_vec, num_envs=LANES, library="torchrl", seed=0, max_episode_steps=7, runs_on="cpu"
)


def replaying(actions):
    steps = iter(actions.unbind(1))
    return lambda tensordict: tensordict.set("action", next(steps))


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_a_rollout_on_the_gpu_equals_one_on_the_cpu(env_id, categorical):
    build = partial(make, env_id, categorical_action_encoding=categorical)
    check_env_specs(build(device="cuda"))
    expected = build().rollout(20, break_when_any_done=False)
    for env in build(device="cuda"), build().to("cuda"):
        found = env.rollout(20, replaying(expected["action"].cuda()), break_when_any_done=False)
        assert found["next", "observation"].is_cuda
        assert (found.cpu() == expected).all()


def test_a_collector_and_a_state_dict_work_on_the_gpu():
    env = make("CartPole-v1", device="cuda")
    collector = Collector(env, frames_per_batch=10 * LANES, device="cuda")
    steps = collector.next()
    going_on = ~steps["next", "done"][:, :-1, 0]
    now, before = steps["observation"][:, 1:], steps["next", "observation"][:, :-1]
    assert now.is_cuda
    assert now[going_on].equal(before[going_on])
    assert not now[~going_on].equal(before[~going_on])

    twin = make("CartPole-v1", device="cuda", seed=1)
    twin.load_state_dict({key: value.cuda() for key, value in env.state_dict().items()})
    assert twin.reset()["observation"].equal(env.reset()["observation"])
    collector.shutdown()


@pytest.mark.filterwarnings("ignore:You are trying to run PPO on the GPU")
def test_sb3_learns_on_the_gpu():
    envs = fpga_gym.make_vec("CartPole-v1", 256, library="sb3")
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=1024, device="cuda", seed=0)
    model.learn(150_000)
    assert model.device == torch.device("cuda")
    assert sum(info["r"] for info in model.ep_info_buffer) / len(model.ep_info_buffer) > 100


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Pendulum-v1", {}),
        ("Breakout-v1", {"anchor": 0}),
        ("Othello-v0", {"options": {"players": 2}, "version_interval": 100}),
    ],
)
def test_our_ppo_trains_on_the_gpu_and_loads_on_the_cpu(env_id, keywords, tmp_path):
    learner = Learner(env_id, "ppo", device="cuda", envs=LANES, eval_episodes=2, **keywords)
    learner.train(3000)
    assert all(weights.is_cuda for weights in learner.network.parameters())
    learner.save(tmp_path / "a")
    obs = torch.tensor(fpga_gym.make_vec(env_id, LANES).reset(seed=0)[0]).float()
    found, expected = (one.to_torch()(obs) for one in (Learner.load(tmp_path / "a"), learner))
    torch.testing.assert_close(found, expected)
    Learner.load(tmp_path / "a", device="cuda").train(6000)
