"""The vector env against Gymnasium's own SyncVectorEnv, call for call."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support.catalogue import DESIGN_IDS, design_of, solo

import fpga_gym

LANES = 8


def play_both(ours, sync, same):
    """Has `same` compare what each call returns. Counts the terminations and truncations."""
    seeds = fpga_gym.lane_seeds(3, LANES)
    same(ours.reset(seed=3), sync.reset(seed=seeds))
    ours.action_space.seed(0)
    flags = np.zeros(2, int)
    for _ in range(150):
        actions = ours.action_space.sample()
        found = ours.step(actions)
        same(found, sync.step(actions))
        ended = found[2] | found[3]
        flags += found[2].sum(), found[3].sum()
        if ours.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, sync)))
    return flags


def as_lists(value):
    """Scalars of NumPy and of Python compare alike; arrays keep their dtypes."""
    if isinstance(value, dict):
        return {key: as_lists(item) for key, item in value.items()}
    if isinstance(value, tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [as_lists(item) for item in value]
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.tolist()
    return value


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", solo(DESIGN_IDS))  # Gymnasium's has one reward for a lane
def test_equals_a_sync_vector_env_of_single_envs(env_id, mode):
    narrow = [field.name for field in design_of(env_id).info.fields() if field.dtype == np.float32]

    def same(found, expected):
        for infos in (expected[-1], expected[-1].get("final_info", {})):
            # A single env's are Python's floats, which Gymnasium stacks as doubles.
            infos |= {name: infos[name].astype(np.float32) for name in narrow if name in infos}
        assert as_lists(found) == as_lists(expected)

    ours = fpga_gym.make_vec(env_id, LANES, autoreset_mode=mode, max_episode_steps=20)
    makers = [lambda: fpga_gym.make(env_id, max_episode_steps=20)] * LANES
    sync = SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.observation_space == sync.observation_space
    assert ours.action_space == sync.action_space
    assert play_both(ours, sync, same).sum() > LANES


class StartsLikeOurs(gymnasium.Wrapper):
    """Gymnasium's CartPole, starting each episode where the same seed starts ours."""

    def __init__(self):
        super().__init__(gymnasium.make("CartPole-v1", max_episode_steps=20))
        self.starts = fpga_gym.make("CartPole-v1")

    def reset(self, *, seed=None, options=None):
        super().reset()
        obs, info = self.starts.reset(seed=seed)
        self.unwrapped.state = obs.astype(np.float64)
        return obs, info


@pytest.mark.parametrize("mode", AutoresetMode)
def test_follows_a_sync_vector_env_of_gymnasiums_cartpole(mode):
    def same(found, expected):
        np.testing.assert_allclose(found[0], expected[0], atol=1e-4)
        assert data_equivalence(found[1:-1], expected[1:-1], exact=True)
        infos, wanted = found[-1], expected[-1]
        assert infos.keys() == wanted.keys()
        for got, final in zip(infos.get("final_obs", ()), wanted.get("final_obs", ()), strict=True):
            assert got is None if final is None else np.allclose(got, final, atol=1e-4)

    ours = fpga_gym.make_vec("CartPole-v1", LANES, autoreset_mode=mode, max_episode_steps=20)
    sync = SyncVectorEnv([StartsLikeOurs] * LANES, autoreset_mode=mode)
    terminations, truncations = play_both(ours, sync, same)
    assert terminations > 0
    assert truncations > 0


def test_frame_skip_equals_a_wrapper_around_the_time_limit():
    class Skip(gymnasium.Wrapper):
        def step(self, action):
            total = 0.0
            for _ in range(3):
                obs, reward, terminated, truncated, info = self.env.step(action)
                total += reward
                if terminated or truncated:
                    break
            return obs, total, terminated, truncated, info

    def same(found, expected):
        assert data_equivalence(found, expected, exact=True)

    ours = fpga_gym.make_vec("CartPole-v1", LANES, max_episode_steps=14, frame_skip=3)
    inner = "fpga_gym:FPGA/CartPole-v1"
    sync = SyncVectorEnv([lambda: Skip(gymnasium.make(inner, max_episode_steps=14))] * LANES)
    assert play_both(ours, sync, same).all()


def test_same_step_cannot_be_chosen_while_a_lane_has_ended():
    envs = fpga_gym.make_vec("CartPole-v1", 2, max_episode_steps=1)
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(fpga_gym.Error, match="lane 0 has ended"):
        envs.autoreset_mode = "SameStep"
    envs.reset()
    envs.autoreset_mode = "SameStep"
    assert "final_obs" in envs.step([0, 0])[-1]
