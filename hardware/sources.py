"""The files and macros that put an env's modules inside the template's lane logic."""

import hashlib
from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_core.source_files import with_includes

ROOT = Path(__file__).parent


def library_files() -> list[Path]:
    """`lib/`, with each package ahead of the files that import it."""
    packages = [ROOT / "lib" / name for name in ("fixed_pkg.sv", "random_pkg.sv")]
    others = set((ROOT / "lib").glob("*.sv")) - set(packages)
    return packages + sorted(others, key=lambda path: (not path.stem.endswith("_pkg"), path))


def env_files(design: Design) -> list[Path]:
    """Everything that the env's own modules need."""
    design.require_language(["verilog"], "a card")
    return [*library_files(), *design.sources]


def lane_files(design: Design) -> list[Path]:
    """Everything that the `lane_*` modules need, in an order that any tool accepts."""
    parts = ("pkg", "seed", "reset", "tick", "report", "observe")
    lane = [ROOT / "template" / f"lane_{part}.sv" for part in parts]
    return [*env_files(design), *lane]


def lane_defines(design: Design) -> dict[str, str | int]:
    """The `ENV_` macros that `lane_pkg.sv` reads."""
    defines: dict[str, str | int] = {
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
        "ENV_REWARD_BITS": design.reward.bits,
        "ENV_REWARD_FRAC": design.reward.frac,
        "ENV_REWARD_SUM_BITS": design.reward_sum.bits,
    }
    if design.info.bits:
        defines["ENV_HAS_INFO"] = 1
    return defines


def fingerprint(design: Design) -> bytes:
    """A SHA-256 of the env's logic and layout. It does not depend on where the files are."""
    digest = hashlib.sha256(repr((lane_defines(design), design.layouts())).encode())
    for text in with_includes(lane_files(design), design.include_dirs).values():
        digest.update(hashlib.sha256(text).digest())
    return digest.digest()
