"""Several players, in TorchRL's multi-agent layout."""

import numpy as np
import pytest
import torch
from support import gpu
from support.catalogue import RELAY
from torchrl.collectors import Collector
from torchrl.envs import RewardSum, check_env_specs
from torchrl.envs.libs.pettingzoo import PettingZooWrapper
from torchrl.envs.utils import check_marl_grouping

import fpga_gym
import fpga_gym_pettingzoo
from fpga_gym_kit.sampling import legal_choice

LANES = 5
GAMES = {
    "overcooked": ("Overcooked-v0", {}),
    "hanabi": ("Hanabi-v0", {"players": 3, "global_state": True}),
    "hanabi-mover": ("Hanabi-v0", {"everyone_observes": False}),
    "connect-four": ("ConnectFour-v0", {"players": 2}),
    "mini-rts": ("MiniRTS-v0", {"players": 2, "frame_skip": 1}),
    "relay": (RELAY, {}),
}
each_game = pytest.mark.parametrize(("env_id", "options"), GAMES.values(), ids=GAMES)


def make(env_id, **keywords):
    keywords = {"seed": 0, "max_episode_steps": 6, "categorical_action_encoding": True} | keywords
    return fpga_gym.make_vec(env_id, LANES, library="torchrl", **keywords)


def legal_play(env):
    rng = np.random.default_rng(0)

    def policy(now):
        if (masks := now.get(("agents", "action_mask"), None)) is None:
            chosen = rng.integers(env.full_action_spec[env.action_key].n, size=now["agents"].shape)
        else:
            rows = masks.flatten(0, -2).cpu().numpy()
            chosen = legal_choice(rows, rng.random(len(rows))).reshape(now["agents"].shape)
        return now.set(("agents", "action"), torch.tensor(chosen, device=now.device))

    return policy


def rollout(env):
    return env.rollout(20, legal_play(env), break_when_any_done=False, trust_policy=True)


@pytest.mark.parametrize("categorical", [False, True])
@each_game
def test_passes_torchrls_checks(env_id, options, categorical):
    env = make(env_id, categorical_action_encoding=categorical, **options)
    check_env_specs(env, break_when_any_done="both")
    check_marl_grouping(env.group_map, [f"player_{seat}" for seat in range(env.n_agents)])
    assert (env.action_key, env.reward_key) == (("agents", "action"), ("agents", "reward"))


@each_game
def test_gives_the_episodes_of_the_gymnasium_plugin(env_id, options):
    env = make(env_id, **options)
    steps, lanes = rollout(env), np.arange(LANES)
    envs = fpga_gym.make_vec(
        env_id, LANES, seed=0, autoreset_mode="SameStep", **env.snapshot().options
    )
    obs, infos = envs.reset()
    for now in steps.unbind(1):
        agents, movers = now["agents"], (lanes, infos["player"]) if "player" in infos else ...
        everyone = agents["observation"]
        np.testing.assert_array_equal(
            everyone if everyone.ndim == obs.ndim else everyone[movers], obs
        )
        if "player" in infos:
            assert agents["mask"].nonzero().T.tolist() == np.array(movers).tolist()
            np.testing.assert_array_equal(agents["action_mask"][movers], infos["action_mask"])
            assert (agents["action_mask"][~agents["mask"]].sum(-1) == 1).all()
        np.testing.assert_equal(now.get("state", None) is None, "global_state" not in infos)
        if "global_state" in infos:
            np.testing.assert_array_equal(now["state"], infos["global_state"])
        obs, rewards, terminated, truncated, infos = envs.step(agents["action"][movers].numpy())
        np.testing.assert_array_equal(now["next", "agents", "reward"][..., 0], rewards)
        np.testing.assert_array_equal(now["next", "done"][:, 0], terminated | truncated)
    assert steps["next", "done"].any()


@pytest.mark.filterwarnings("ignore")  # of PettingZoo's version, and of its reset options
def test_the_layout_is_that_of_torchrls_own_wrapper():
    ours = make("Overcooked-v0")
    single = fpga_gym_pettingzoo.parallel_env("Overcooked-v0")
    theirs = PettingZooWrapper(single, group_map=ours.group_map)
    found, expected = ours.rollout(3)[0], theirs.rollout(3)
    for key in ("action", "observation", ("info", "shaped_reward")):
        assert found["agents", key].shape == expected["agents", key].shape
    assert found["next", "agents", "reward"].shape == expected["next", "agents", "reward"].shape


@each_game
def test_on_the_gpu(env_id, options):
    with gpu.with_torch():
        found, expected = (rollout(make(env_id, runs_on=on, **options)) for on in ("cuda", "cpu"))
        assert set(found.keys(True, True)) == set(expected.keys(True, True))
        assert (found.cpu() == expected).all()


def test_a_collector_sums_each_agents_rewards_over_its_episodes():
    env = make(RELAY, max_episode_steps=-1)
    collector = Collector(
        env.append_transform(RewardSum()),
        legal_play(env),
        frames_per_batch=14 * LANES,
        trust_policy=True,
    )
    agents = next(iter(collector))["next", "agents"]
    collector.shutdown()
    expected = agents["reward"].unflatten(1, (2, 7)).cumsum(2).flatten(1, 2)
    assert expected.any()
    torch.testing.assert_close(agents["episode_reward"], expected)


def test_actions_without_their_axis_of_agents_are_refused():
    for env in (make("Overcooked-v0"), make("Hanabi-v0")):
        with pytest.raises(fpga_gym.Error, match=r'no \("agents", "action"\)'):
            env.step(env.reset().set("action", torch.zeros(LANES, dtype=torch.int64)))
