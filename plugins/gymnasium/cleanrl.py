"""The vector env that CleanRL's scripts expect, which is that of Gymnasium 0.29."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers import utils
from numpy.typing import NDArray

from fpga_gym_gymnasium.stepper import Infos, Step
from fpga_gym_gymnasium.vector import VectorEnv

RunningMeanStd: Any = utils.RunningMeanStd  # it has no annotations

_CLIP = 10
_EPSILON = 1e-8


class EpisodeInfos(VectorWrapper):
    """Gives same-step envs a `final_observation`, and a `final_info` with a dict for each lane."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, int)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Infos]:
        seen = self.env.reset(seed=seed, options=options)
        if isinstance(seed, int):
            self.single_action_space.seed(seed)  # as the scripts' `make_env` does, to explore
        lanes = (options or {}).get("reset_mask", slice(None))
        self._returns[lanes] = self._lengths[lanes] = 0
        return seen

    def step(self, actions: Any) -> Step:
        obs, rewards, terminated, truncated, infos = self.env.step(actions)
        self._returns += rewards
        self._lengths += 1
        if "final_obs" in infos:
            ended = infos["_final_observation"] = infos.pop("_final_obs")
            infos["final_observation"] = infos.pop("final_obs")
            infos["final_info"] = self._by_lane(infos["final_info"], ended)
            self._returns[ended] = self._lengths[ended] = 0
        return obs, rewards, terminated, truncated, infos

    def _by_lane(self, finals: Infos, ended: NDArray[np.bool_]) -> NDArray[np.object_]:
        infos = np.empty(self.num_envs, object)
        for lane in np.flatnonzero(ended):
            info = {name: rows[lane] for name, rows in finals.items() if not name.startswith("_")}
            infos[lane] = info | {"episode": {"r": self._returns[lane], "l": self._lengths[lane]}}
        return infos


class Normalized(VectorWrapper):
    """What the continuous scripts' wrappers do. Gymnasium's vector ones refuse same-step envs."""

    def __init__(self, envs: EpisodeInfos, gamma: float) -> None:
        super().__init__(envs)
        self._gamma = gamma
        self._discounted = np.zeros(envs.num_envs)
        self.obs_rms = RunningMeanStd(shape=envs.single_observation_space.shape or ())
        self.return_rms = RunningMeanStd()
        shape = self.obs_rms.mean.shape
        self.single_observation_space = spaces.Box(-_CLIP, _CLIP, shape)
        self.observation_space = spaces.Box(-_CLIP, _CLIP, (envs.num_envs, *shape))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Infos]:
        obs, infos = self.env.reset(seed=seed, options=options)
        self.obs_rms.update(obs)
        return self._scaled(obs), infos

    def step(self, actions: Any) -> Step:
        if isinstance(space := self.single_action_space, spaces.Box):
            actions = np.clip(actions, space.low, space.high)
        obs, rewards, terminated, truncated, infos = self.env.step(actions)
        self.obs_rms.update(obs)
        for lane in np.flatnonzero(terminated | truncated):
            infos["final_observation"][lane] = self._scaled(infos["final_observation"][lane])
        self._discounted = self._discounted * self._gamma * ~terminated + rewards
        self.return_rms.update(self._discounted)
        rewards = np.clip(rewards / np.sqrt(self.return_rms.var + _EPSILON), -_CLIP, _CLIP)
        return self._scaled(obs), rewards, terminated, truncated, infos

    def _scaled(self, obs: Any) -> NDArray[np.float32]:
        scaled = (obs - self.obs_rms.mean) / np.sqrt(self.obs_rms.var + _EPSILON)
        return np.asarray(np.clip(scaled, -_CLIP, _CLIP), np.float32)
