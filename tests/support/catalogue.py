"""The built-in envs, for tests that hold for every one. A costly test takes the shortest list."""

from pathlib import Path

import pytest

from fpga_gym_core import Configuration
from fpga_gym_core.registry import registry
from fpga_gym_hardware.envs.minigrid import MiniGrid

_ENVS = dict.fromkeys(
    env for env, _ in registry().envs.values() if env.__module__.startswith("fpga_gym_hardware.")
)
_VARIANTS = [(env, variant) for env in _ENVS for variant in env.variants]

ALL_IDS = [variant.id for _, variant in _VARIANTS]

# Without the aliases: of ids that stand for the same env, only the last. So too of grids' sizes.
IDS = list(
    {
        (env, None if issubclass(env, MiniGrid) else repr((v.max_episode_steps, v.keywords))): v.id
        for env, v in _VARIANTS
    }.values()
)

# One id for each design: the last, which tends to use the most of it.
DESIGN_IDS = list({env.design: variant.id for env, variant in _VARIANTS}.values())

CRAFTAX, DOOR_KEY = "Craftax-Classic-Symbolic-v1", "MiniGrid-DoorKey-8x8-v0"
# Without those whose rules take many passes through a card's pipeline.
ONE_PASS_IDS = [it for it in DESIGN_IDS if it not in (CRAFTAX, "MiniGrid-MultiRoom-N6-v0")]
TEAM_IDS = ["Hanabi-v0", "Overcooked-v0"]
RELAY = str(Path(__file__).with_name("relay.py"))
LARGE_LAKE = ["S" + "F" * 15, *["FFHF" * 4] * 14, "F" * 15 + "G"]


def solo(env_ids):
    """Those with one player."""
    return [env_id for env_id in env_ids if env_id not in TEAM_IDS]


def has(env_id, keyword):
    return keyword in Configuration.option_names(registry().envs[env_id].env)


# Each design, for each number of players, and each kind of stamp.
FORMS = [
    *((env_id, {}) for env_id in DESIGN_IDS),
    *((env_id, {"players": 2}) for env_id in solo(DESIGN_IDS) if has(env_id, "players")),
    ("FrozenLake-v1", {"desc": LARGE_LAKE}),
    (CRAFTAX, {"obs_type": "compact"}),
    (DOOR_KEY, {"obs_type": "full"}),
    (DOOR_KEY, {"image_only": True, "obs_type": "one_hot"}),
    ("Hanabi-v0", {"players": 4, "everyone_observes": True, "global_state": True}),
]
PLANES = [
    (env_id, {"obs_type": "planes"})
    for env_id in ("CaptureTheFlag-v0", "MiniRTS-v0", "TowerDefense-v0")
]


def each(cases):
    names = ["-".join([Path(env_id).stem, *options]) for env_id, options in cases]
    return pytest.mark.parametrize(("env_id", "options"), cases, ids=names)


def simulated(env_ids, *before):
    """As parameters. CI leaves out the simulators that take longest to build or to run."""
    slow = ["MiniRTS-v0", "CaptureTheFlag-v0", "TowerDefense-v0", "Go9x9-v0", "2048-v0"]
    slow += ["Othello-v0", "MinAtar/Freeway-v1", "MinAtar/SpaceInvaders-v1", CRAFTAX]
    slow += [*TEAM_IDS, *(env_id for env_id in DESIGN_IDS if env_id.startswith("MiniGrid-"))]
    marks = dict.fromkeys(slow, pytest.mark.large)
    return [pytest.param(*before, env_id, marks=marks.get(env_id, ())) for env_id in env_ids]


def frame_skip_of(env_id):
    """More than 1, if the env takes that."""
    return 2 if registry().envs[env_id].env.skips_frames() else 1


def design_of(env_id):
    return registry().envs[env_id].env.design
