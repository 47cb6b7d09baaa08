"""Registers the library. PettingZoo is imported on first use."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fpga_gym_core import Batch, Configuration, InvalidValueError, Library, hookimpl
from fpga_gym_core.registry import EnvName
from fpga_gym_kit import players
from fpga_gym_kit.extras import require

if TYPE_CHECKING:
    from fpga_gym_pettingzoo.parallel import ParallelEnv
    from fpga_gym_pettingzoo.turns import AECEnv


def env(env_id: EnvName, /, **keywords: Any) -> AECEnv:
    """One game in which the players take turns. It takes the keywords of `parallel_env`."""
    return cast("AECEnv", _make(env_id, keywords, turns=True))


def parallel_env(env_id: EnvName, /, **keywords: Any) -> ParallelEnv:
    """One game in which the players act at once. The agents are `player_0`, `player_1` and so on.

    It takes the keywords of `fpga_gym.make`. Where an env's `players` keyword defaults to 1, here
    it defaults to 2. Any `everyone_observes` and `global_state` default to True.
    """
    return cast("ParallelEnv", _make(env_id, keywords, turns=False))


def _make(env_id: EnvName, keywords: dict[str, Any], turns: bool | None) -> AECEnv | ParallelEnv:
    """With None, whichever kind suits the game."""
    require("pettingzoo", extra="pettingzoo")
    from fpga_gym_pettingzoo.parallel import ParallelEnv
    from fpga_gym_pettingzoo.turns import AECEnv

    keywords = players.with_defaults(env_id, keywords, everyone_observes=True, global_state=True)
    keywords = players.for_several(env_id, keywords)
    batch = Batch(env_id, 1, np.float32, partial(_require, turns), **keywords)
    return AECEnv(batch) if batch.core.signature.turns else ParallelEnv(batch)


def _require(turns: bool | None, configuration: Configuration) -> None:
    players.require_several("PettingZoo", configuration)
    if turns not in (None, configuration.core.signature.turns):
        how, maker = ("act at once", "parallel_env") if turns else ("take turns", "env")
        raise InvalidValueError(
            f"the players of {configuration.variant.id} {how}: use fpga_gym_pettingzoo.{maker}"
        )
    players.require_all_shown("PettingZoo's agents observe while they wait", configuration)


class PettingZoo(Library):
    name = "pettingzoo"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> AECEnv | ParallelEnv:
        if num_envs != 1:
            raise InvalidValueError(
                f"PettingZoo has no vector env, so num_envs must be 1, not {num_envs!r}. "
                f"Under library='gymnasium', a batch holds many games."
            )
        return _make(env_id, keywords, turns=None)


@hookimpl
def fpga_gym_libraries() -> list[Library]:
    return [PettingZoo()]
