"""Finds a kernel or the player: in the package, in the cache, or by building it.

The package also has the built-in envs' C, so another instruction set's kernels need no Yosys.
"""

import ctypes
import functools
import logging
import platform
from collections.abc import Sequence
from pathlib import Path

from fpga_gym_core import Design, MissingDependencyError
from fpga_gym_cpu import game
from fpga_gym_cpu.player.structs import player_source
from fpga_gym_cpu.toolchain import ISAS, VECTOR_HEADER, compile_c
from fpga_gym_hardware.fingerprints import build_key
from fpga_gym_hardware.translated import faults_of
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.sources import require_unchanged

_HERE = Path(__file__).parent
_PREBUILT = _HERE / "prebuilt"
_log = logging.getLogger("fpga_gym.cpu")


def default_isa(supported: Sequence[str]) -> str:
    """The widest of those that needs no compiling, or else the widest."""
    return next((isa for isa in reversed(supported) if isa in prebuilt_isas()), supported[-1])


@functools.cache
def prebuilt_isas() -> list[str]:
    return [isa for isa in ISAS if any(_PREBUILT.glob(_name("player-*", isa)))]


def find_kernel(design: Design, isa: str) -> Path:
    name = kernel_name(design, isa)

    def build(library: Path) -> None:
        _log.info("compiling %s for %s", design.name, isa)
        if design.language == "c":
            game.build(design, ISAS[isa], library)
        elif (stored := _PREBUILT / source_name(design)).exists():
            compile_stored(stored.read_text(), isa, library)
        else:
            from fpga_gym_cpu.generate import kernel_source

            compile_c(kernel_source(design), ISAS[isa], library)
        require_unchanged(design.name, name, kernel_name(design, isa))

    return cached_file(name, build, _PREBUILT)


def kernel_faults(design: Design, kernel: Path) -> Sequence[str]:
    """The kernel says whether there are any, which spares the built-in envs their translation."""
    if design.rules is None:
        return ()
    count = ctypes.c_int.in_dll(ctypes.CDLL(str(kernel.absolute())), "fpga_gym_faults")
    return faults_of(design) if count.value else ()


def find_player(isa: str) -> Path:
    build = functools.partial(compile_stored, player_source(), isa)
    return cached_file(player_name(isa), build, _PREBUILT)


def compile_stored(source: str, isa: str, library: Path) -> None:
    """Compiles what an install can do ahead of time. With no compiler, the error says how."""
    try:
        compile_c(source, ISAS[isa], library)
    except MissingDependencyError as error:
        raise MissingDependencyError(
            f"fpga-gym was installed without kernels for {isa}: {error} Or install it again with "
            f"FPGA_GYM_PREBUILD=all, which compiles them for every instruction set."
        ) from None


def source_name(design: Design) -> str:
    return f"{_stem(design)}.c".lower()


def kernel_name(design: Design, isa: str) -> str:
    return _name(_stem(design), isa)


def _stem(design: Design) -> str:
    """It changes with the env's sources and with those of what compiles them."""
    sources = game.fingerprint(design) if design.language == "c" else build_key(design)
    return f"{design.name}-{digest([sources, _tools_digest()])}"


@functools.cache
def player_name(isa: str) -> str:
    headers = [*sorted(_HERE.glob("player/*.h")), *sorted(VECTOR_HEADER.parent.rglob("*.h"))]
    return _name(f"player-{digest([player_source(), _tools_digest()], headers)}", isa)


def _name(stem: str, isa: str) -> str:
    return f"{stem}-{platform.system()}-{platform.machine()}-{isa}.so".lower()


@functools.cache
def _tools_digest() -> str:
    tools = (_HERE / name for name in ("generate.py", "layout.py", "toolchain.py"))
    return digest([], [*sorted(_HERE.glob("kernel/*.h")), *tools])
