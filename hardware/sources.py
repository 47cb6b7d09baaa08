"""The files and macros that put an env's modules inside the template's lane logic."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from fpga_gym_core import Design, DesignError

ROOT = Path(__file__).parent
_INCLUDE = re.compile(rb'^\s*`include\s+"([^"\n]+)"', re.MULTILINE)


def library_files() -> list[Path]:
    """`lib/`, with each package ahead of the files that import it."""
    packages = [ROOT / "lib" / name for name in ("fixed_pkg.sv", "random_pkg.sv")]
    others = set((ROOT / "lib").glob("*.sv")) - set(packages)
    return packages + sorted(others, key=lambda path: (not path.stem.endswith("_pkg"), path))


def lane_files(design: Design) -> list[Path]:
    """Everything that the `lane_*` modules need, in an order that any tool accepts."""
    parts = ("pkg", "seed", "reset", "tick", "report", "observe")
    lane = [ROOT / "template" / f"lane_{part}.sv" for part in parts]
    return [*library_files(), *design.sources, *lane]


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


def env_ports(design: Design) -> dict[str, tuple[dict[str, int], dict[str, int]]]:
    """For each of the env's modules, the inputs it may declare and the outputs it must."""
    common = {"state": design.state.bits, "options": design.options.bits}
    tick_outputs = {"reward": design.reward.bits * design.players, "terminated": 1}
    ports = {
        "reset": ({"random": design.reset_random_bits}, {"next": design.state.bits}),
        "tick": (
            {"action": design.action.bits, "random": design.tick_random_bits},
            {"next": design.state.bits} | tick_outputs,
        ),
        "observe": ({}, {"obs": design.obs.bits, "info": design.info.bits}),
    }
    return {
        f"{design.name}_{role}": (_present(common | inputs), _present(outputs))
        for role, (inputs, outputs) in ports.items()
    }


def fingerprint(design: Design) -> bytes:
    """A SHA-256 of the env's logic and layout. It does not depend on where the files are."""
    digest = hashlib.sha256(repr((lane_defines(design), design.layouts())).encode())
    seen: set[Path] = set()
    for path in lane_files(design):
        for text in _with_includes(path, seen):
            digest.update(hashlib.sha256(text.replace(b"\r\n", b"\n")).digest())
    return digest.digest()


def _present(ports: dict[str, int]) -> dict[str, int]:
    return {name: bits for name, bits in ports.items() if bits}


def _with_includes(path: Path, seen: set[Path]) -> Iterator[bytes]:
    seen.add(path)
    try:
        text = path.read_bytes()
    except OSError as error:
        raise DesignError(f"cannot read {path}: {error.strerror}") from error
    yield text
    for name in _INCLUDE.findall(text):
        included = (path.parent / name.decode(errors="replace")).resolve()
        if included not in seen and included.is_file():
            yield from _with_includes(included, seen)
