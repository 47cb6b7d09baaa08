"""The built-in envs, for tests that hold for every one. A costly test takes the shortest list."""

from pathlib import Path

import pytest

from fpga_gym_core import Configuration
from fpga_gym_core.registry import registry

_ENVS = dict.fromkeys(
    env for env, _ in registry().envs.values() if env.__module__.startswith("fpga_gym_hardware.")
)
_VARIANTS = [(env, variant) for env in _ENVS for variant in env.variants]

ALL_IDS = [variant.id for _, variant in _VARIANTS]

# Without the aliases: of ids that stand for the same env, only the last.
IDS = list({(env, v.max_episode_steps, repr(v.keywords)): v.id for env, v in _VARIANTS}.values())

# One id for each design: the last, which tends to use the most of it.
DESIGN_IDS = list({env.design: variant.id for env, variant in _VARIANTS}.values())


CRAFTAX = "Craftax-Classic-Symbolic-v1"
LARGE_LAKE = ["S" + "F" * 15, *["FFHF" * 4] * 14, "F" * 15 + "G"]


def has(env_id, keyword):
    return keyword in Configuration.option_names(registry().envs[env_id].env)


# Each design, for each number of players.
FORMS = [
    *((env_id, {}) for env_id in DESIGN_IDS),
    *((env_id, {"players": 2}) for env_id in DESIGN_IDS if has(env_id, "players")),
    ("FrozenLake-v1", {"desc": LARGE_LAKE}),
    (CRAFTAX, {"obs_type": "compact"}),
]
PLANES = [
    (env_id, {"obs_type": "planes"})
    for env_id in DESIGN_IDS
    if has(env_id, "obs_type") and env_id != CRAFTAX
]


def each(cases):
    names = ["-".join([Path(env_id).stem, *options]) for env_id, options in cases]
    return pytest.mark.parametrize(("env_id", "options"), cases, ids=names)


def simulated(env_ids, *before):
    """As parameters. CI leaves out the simulators that take longest to build or to run."""
    slow = ["MiniRTS-v0", "CaptureTheFlag-v0", "TowerDefense-v0", "Go9x9-v0", "2048-v0"]
    slow += ["Othello-v0", "MinAtar/Freeway-v1", "MinAtar/SpaceInvaders-v1", CRAFTAX]
    marks = dict.fromkeys(slow, pytest.mark.large)
    return [pytest.param(*before, env_id, marks=marks.get(env_id, ())) for env_id in env_ids]


def frame_skip_of(env_id):
    """More than 1, if the env takes that."""
    return 2 if registry().envs[env_id].env.skips_frames() else 1


def design_of(env_id):
    return registry().envs[env_id].env.design
