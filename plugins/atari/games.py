"""ale-py's vector env, with its keywords checked: some bad values would crash its C++."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from ale_py.vector_env import AtariVectorEnv

from fpga_gym_core import (
    MAX_FRAME_SKIP,
    MAX_THREADS,
    NO_LIMIT,
    UnknownNameError,
    checks,
)

MAX_INT = 2**31 - 1  # of ale-py's C++
MAX_FRAMES = MAX_INT - 1  # ale-py adds one


def _time_limit(name: str, value: Any) -> int:
    is_none = isinstance(value, int) and value == NO_LIMIT
    return MAX_FRAMES if is_none else checks.integer(name, value, 1, MAX_FRAMES)


CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "frame_skip": partial(checks.integer, low=1, high=MAX_FRAME_SKIP),
    "max_episode_steps": _time_limit,
    "threads": partial(checks.integer, low=1, high=MAX_THREADS),
    "repeat_action_probability": partial(checks.number, low=0, high=1),
    "noop_max": partial(checks.integer, low=0, high=1000),
    "stack_num": partial(checks.integer, low=1, high=64),
    "img_height": partial(checks.integer, low=1, high=1024),
    "img_width": partial(checks.integer, low=1, high=1024),
    "grayscale": checks.flag,
    "maxpool": checks.flag,
    "full_action_space": checks.flag,
    "episodic_life": checks.flag,
    "reward_clipping": checks.flag,
    "use_fire_reset": checks.flag,
}
ALE_NAMES = {
    "frame_skip": "frameskip",
    "max_episode_steps": "max_num_frames_per_episode",
    "threads": "num_threads",
}
"""For the keywords that every pool has under a name of ours."""


class Games(AtariVectorEnv):
    """It takes seeds as Gymnasium's own vector envs do: in a list, and of any size.

    It also keeps the time limit and counts the lives. ale-py would leave out the last screen of an
    episode that either ends, and would start the whole game again when one life is lost.
    """

    def __init__(
        self,
        *,
        frameskip: int,
        max_num_frames_per_episode: int,
        episodic_life: bool = False,
        **keywords: Any,
    ) -> None:
        self.metadata = {}  # ale-py writes into it, and the class's is that of every vector env
        super().__init__(frameskip=frameskip, max_num_frames_per_episode=MAX_FRAMES, **keywords)
        self._most_steps = math.ceil(max_num_frames_per_episode / frameskip)
        self._episodic_life = episodic_life
        self._steps = np.zeros(self.num_envs, np.int64)  # of each game, over all of its lives
        self._is_over = np.ones(self.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        """Of the games in a `reset_mask`, those that have only lost a life play on."""
        seeds = None if seed is None else np.array([one % (MAX_INT + 1) for one in seed])
        chosen = options["reset_mask"] & self._is_over if options else np.ones(self.num_envs, bool)
        obs, info = super().reset(seed=seeds, options=options and {"reset_mask": chosen})
        del info["env_id"]  # it counts within the group
        self._steps[chosen] = 0
        self._lives = info["lives"].copy()
        return obs, info

    def step(self, actions: Any) -> Any:
        obs, reward, terminated, truncated, info = super().step(actions)
        self._steps += 1
        truncated = truncated | (self._steps >= self._most_steps)
        self._is_over = terminated | truncated
        if self._episodic_life:
            lives = info["lives"]  # some games show 0 a little before they are over
            terminated = terminated | ((lives > 0) & (lives < self._lives))
            self._lives = lives.copy()
        return obs, reward, terminated, truncated & ~terminated, info

    def close_extras(self, **keywords: Any) -> None:
        vars(self).pop("ale", None)  # only its destructor ends its threads


def open_games(env_id: str, num_envs: int, keywords: dict[str, Any]) -> Games:
    ids = [name for name in gymnasium.registry if name.startswith("ALE/")]
    if env_id not in ids:
        raise UnknownNameError(f"ale-py has no game {env_id!r}.{checks.hint(env_id, ids)}")
    checks.keywords(env_id, "keyword", keywords, CHECKS)
    checked = {
        ALE_NAMES.get(name, name): CHECKS[name](name, value)
        for name, value in keywords.items()
        if value is not None
    }
    return Games(num_envs=num_envs, **(gymnasium.spec(env_id).kwargs | checked))
