"""Registers the library. PettingZoo is imported on first use."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from fpga_gym_core import Batch, InvalidValueError, Library, by_path, hookimpl
from fpga_gym_core.extras import require
from fpga_gym_core.registry import registry

if TYPE_CHECKING:
    from fpga_gym_pettingzoo.env import ParallelEnv


def parallel_env(env_id: str | os.PathLike[str], /, **keywords: Any) -> ParallelEnv:
    """One game, whose agents are `player_0`, `player_1` and so on.

    It takes the keywords of `fpga_gym.make`. Where an env's `players` keyword defaults to 1, here
    it defaults to 2.
    """
    require("pettingzoo", extra="pettingzoo")
    from fpga_gym_pettingzoo.env import ParallelEnv

    name = by_path.text(env_id)
    env, variant = registry().envs[name]
    if variant.keywords.get("players", getattr(env, "players", None)) == 1:
        keywords.setdefault("players", 2)
    batch = Batch(name, 1, **keywords)
    try:
        return ParallelEnv(batch)
    except BaseException:
        batch.close()
        raise


class PettingZoo(Library):
    name = "pettingzoo"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> ParallelEnv:
        if num_envs != 1:
            raise InvalidValueError(
                f"PettingZoo has no vector env, so num_envs must be 1, not {num_envs!r}. "
                f"Under library='gymnasium', a batch has an axis of players."
            )
        return parallel_env(env_id, **keywords)


@hookimpl
def fpga_gym_libraries() -> list[Library]:
    return [PettingZoo()]
