"""The files and macros that put an env's modules inside the template's lane logic."""

import re
from pathlib import Path

from fpga_gym_core import Design, Op, Struct
from fpga_gym_hardware.translated import faults_of, in_verilog, staging_of
from fpga_gym_kit.sources import with_includes

ROOT = Path(__file__).parent
LANE = ROOT / "template" / "lane"
CARD = ROOT / "template" / "card"
NETWORK = ROOT / "template" / "network"
PER_LANE = ROOT / "template" / "per_lane"
STAGED = ROOT / "template" / "staged"
STAGED_LANE = [STAGED / name for name in ("staged_pkg.sv", "staged_lane.sv")]
PACKAGES = [ROOT / "lib" / name for name in ("fixed_pkg.sv", "random_pkg.sv")]

OPS = {f"OP_{op.name}": op.value for op in Op} | {"OP_SEED": 4}
"""What a command may ask of a lane, by its name in the Verilog and the C."""

# The lane, the compiler and the rest of the library rely on these names.
_RESERVED = re.compile(r"fixed_(pkg|div)|random_(pkg|bits)|(to|from)_float|fpga_gym_\w+")
_PROSE = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"', re.S)
_DECLARED = re.compile(r"\b(?:module|package|interface)\s+(?:automatic\s+|static\s+)?(\w+)")


def library_files() -> list[Path]:
    """`lib/`, with each package ahead of the files that import it."""
    others = set((ROOT / "lib").glob("*.sv")) - set(PACKAGES)
    return PACKAGES + sorted(others, key=lambda path: (not path.stem.endswith("_pkg"), path))


def env_files(design: Design) -> list[Path]:
    """Everything that the env's own modules need.

    A module or package of the env's own takes the place of the library's of that name, so the
    library can grow.
    """
    design.require_language(["verilog"], "a card")
    design, library = in_verilog(design), library_files()
    texts = with_includes(design.sources, design.include_dirs)
    own = " ".join(
        _PROSE.sub(b" ", text).decode("latin-1")
        for path, text in texts.items()
        if path not in library
    )
    taken = {name for name in _DECLARED.findall(own) if not _RESERVED.fullmatch(name)}
    return [*(path for path in library if path.stem not in taken), *design.sources]


def lane_files(design: Design) -> list[Path]:
    """Everything that the lane's modules need, in an order that any tool accepts."""
    package = LANE / "lane_pkg.sv"
    left_out = {package, LANE / "lane.sv"} if staging_of(design) else {package}
    return [*env_files(design), package, *sorted(set(LANE.glob("*.sv")) - left_out)]


def members(struct: Struct) -> str:
    """Of a packed struct in Verilog, each as plain bits."""
    present = {name: member.bits for name, member in struct.members.items() if member.bits}
    return " ".join(f"logic [{bits - 1}:0] {name};" for name, bits in present.items())


def lane_defines(design: Design) -> dict[str, str | int]:
    """The macros that `lane_pkg.sv` reads. They are part of a card's fingerprint."""
    design, faults, staging = in_verilog(design), faults_of(design), staging_of(design)
    defines: dict[str, str | int] = {
        "OPS": ", ".join(f"{name} = {number}" for name, number in OPS.items()),
        "LANE_MEMBERS": members(design.lane),
        "SETTINGS_MEMBERS": members(design.settings),
        "ENV_RESET": f"{design.name}_reset",
        "ENV_TICK": f"{design.name}_tick",
        "ENV_OBSERVE": f"{design.name}_observe",
        "ENV_STATE_BITS": design.state.bits,
        "ENV_OPTION_BITS": max(design.options.bits, 1),
        "ENV_ACTION_BITS": design.action.bits,
        "ENV_OBS_BITS": design.obs.bits,
        "ENV_INFO_BITS": max(design.info.bits, 1),
        "ENV_RESET_RANDOM_BITS": design.reset_random_bits,
        "ENV_TICK_RANDOM_BITS": design.tick_random_bits,
        "ENV_PLAYERS": design.players,
        "ENV_REWARDS": design.rewards,
        "ENV_REWARD_BITS": design.reward.bits,
        "ENV_REWARD_FRAC": design.reward.frac,
        "ENV_REWARD_SUM_BITS": design.reward_sum.bits,
    }
    if design.info.bits:
        defines["ENV_HAS_INFO"] = 1
    if faults:
        defines["ENV_FAULTS"] = len(faults)
    if staging:
        sizes = {"HELD": staging.held, "LOADS": staging.loads, "STORES": staging.stores}
        defines |= {"ENV_STAGED": 1} | {f"ENV_{name}": size for name, size in sizes.items()}
    return defines
