"""For a plugin whose own C runs kernels, as JAX's does inside XLA. Others use only this module.

A host's C starts with kernel.h, the vectors of rows.h and the threads of native/thread.h.
"""

from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_cpu.kernels import compile_stored, find_kernel, player_name
from fpga_gym_cpu.layout import SHARED_MACROS, action_word
from fpga_gym_kit.cache import digest

__all__ = ["action_word", "build_host", "host_name", "kernel_here"]

_PRELUDE = [
    *(f"#define {name} {value}" for name, value in SHARED_MACROS.items()),
    '#include "../native/thread.c"',  # first, since it asks the C library for more
    '#include "kernel.h"',
    '#include "rows.h"',
]


def kernel_here(design: Design) -> tuple[Path, str]:
    """The kernel that the `cpu` device would run, and its instruction set."""
    from fpga_gym_cpu.device import chosen_isa  # the package's build has no extension to import

    isa = chosen_isa()
    return find_kernel(design, isa), isa


def host_name(source: str, isa: str) -> str:
    """It changes with the player's, which includes the same headers."""
    threads = sorted(Path(__file__).parent.glob("native/thread.*"))
    return f"host-{digest([*_PRELUDE, source, player_name(isa)], threads)}-{isa}.so"


def build_host(source: str, isa: str, library: Path) -> None:
    compile_stored("\n".join([*_PRELUDE, source]), isa, library)
