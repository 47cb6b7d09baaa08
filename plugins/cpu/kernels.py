"""Finds an env's kernel: among those that came with the package, in the cache, or by building."""

import functools
import hashlib
import logging
import platform
from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_core.cache import cached_file
from fpga_gym_core.source_files import require_unchanged
from fpga_gym_cpu import game
from fpga_gym_cpu.toolchain import ISAS, compile_c, compiler_folder
from fpga_gym_hardware import sources

_HERE = Path(__file__).parent
_log = logging.getLogger("fpga_gym.cpu")


def find_kernel(design: Design, isa: str) -> Path:
    name = kernel_name(design, isa)
    prebuilt = _HERE / "prebuilt" / name
    if prebuilt.exists():
        return prebuilt

    def build(library: Path) -> None:
        _log.info("compiling %s for %s", design.name, isa)
        if design.language == "c":
            game.build(design, ISAS[isa], library)
        else:
            from fpga_gym_cpu.generate import kernel_source

            compile_c(kernel_source(design), ISAS[isa], library)
        require_unchanged(design.name, name, kernel_name(design, isa))

    return cached_file(name, build)


def kernel_name(design: Design, isa: str) -> str:
    """A name that changes with the env's sources and with those of what compiles them."""
    fingerprint = game.fingerprint if design.language == "c" else sources.fingerprint
    key = hashlib.sha256(fingerprint(design) + _tools_digest()).hexdigest()[:24]
    return f"{design.name}-{key}-{platform.system()}-{platform.machine()}-{isa}.so".lower()


@functools.cache
def _tools_digest() -> bytes:
    compiler = compiler_folder()
    patterns = (
        (compiler, "*.py"),
        (compiler / "c", "*.py"),
        (compiler / "c", "*.h"),
        (_HERE / "kernel", "*.h"),
        (_HERE, "generate.py"),
        (_HERE, "toolchain.py"),
    )
    files = [path for folder, pattern in patterns for path in sorted(folder.glob(pattern))]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).digest()
