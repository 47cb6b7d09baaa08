"""Batched RL environments, written once in Verilog, that run on an FPGA card or as SIMD code."""

from typing import Any, Literal, overload

from fpga_gym_core import Error, Snapshot, per_lane
from fpga_gym_core import seeds as _seeds
from fpga_gym_core.registry import EnvName as _Name
from fpga_gym_core.registry import name_text as _text
from fpga_gym_core.registry import registry as _registry
from fpga_gym_evaluation import Episodes, Policy, PrecisionWarning, evaluate
from fpga_gym_gymnasium import plugin as _gymnasium
from fpga_gym_gymnasium.single import Env as _Env
from fpga_gym_gymnasium.vector import VectorEnv as _VectorEnv
from fpga_gym_pool import Pool as _Pool
from fpga_gym_search import search

__all__ = [
    "Episodes",
    "Error",
    "Policy",
    "PrecisionWarning",
    "Snapshot",
    "evaluate",
    "lane_seeds",
    "list_envs",
    "make",
    "make_pool",
    "make_vec",
    "per_lane",
    "search",
]

lane_seeds = _seeds.lane_seeds


def list_envs() -> list[str]:
    """The ids of the installed envs."""
    return _registry().envs.names()


@overload
def make_vec(
    env_id: _Name, num_envs: int = 1, *, library: Literal["gymnasium"] = ..., **keywords: Any
) -> _VectorEnv: ...
@overload
def make_vec(env_id: _Name, num_envs: int = 1, *, library: str, **keywords: Any) -> Any: ...
def make_vec(
    env_id: _Name, num_envs: int = 1, *, library: str = "gymnasium", **keywords: Any
) -> Any:
    """`num_envs` copies of an env, as the library's own kind of vector env.

    `env_id` is an installed env's id or, for one that is being written, its path.

    Keywords:
        runs_on: "auto", or a device such as "cpu", "cuda" or "xdma:0". The default is
            FPGA_GYM_RUNS_ON, or else "auto".
        seed: An integer, or a list with one seed for each env.
        max_episode_steps: The time limit in ticks; -1 for none. The default is the env's.
        frame_skip: Ticks for each step, with their rewards summed.
        threads: How many the cpu device uses. By default, as many as the batch's size repays.
        render_mode: "rgb_array" or "human".

    The library's own keywords, such as `autoreset_mode`, and the env's are taken too. A numeric
    option may be a `per_lane`.
    """
    return _registry().libraries[library].make_vec(_text(env_id), num_envs, **keywords)


def make(env_id: _Name, **keywords: Any) -> _Env:
    """One env, as a `gymnasium.Env`. It takes the keywords of `make_vec`."""
    return _gymnasium.make(_text(env_id), **keywords)


def make_pool(env_id: _Name, num_envs: int, batch_size: int, **keywords: Any) -> _Pool:
    """`num_envs` copies of an env, in groups of `batch_size` that step while you think.

    `pool.recv()` gives the next group that is ready, and `pool.send(actions, env_ids)` starts its
    next step. A lane whose episode ends is reset in the same step.

    Keywords:
        history: How many of a group's latest steps come with it. The default is none.

    Those of `make_vec` are taken too, except `render_mode` and a library's own.
    """
    return _Pool(_text(env_id), num_envs, batch_size, **keywords)


# Now rather than on first use, since `gymnasium.make("fpga_gym:FPGA/...")` only imports this.
_registry()
