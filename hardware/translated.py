"""A design whose rules are in Python, as one in Verilog."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fpga_gym_core import Design
from fpga_gym_kit.cache import cached_file, digest

if TYPE_CHECKING:
    from fpga_gym_compiler.python import Translation


@functools.lru_cache(maxsize=64)
def translation(design: Design) -> "Translation":
    from fpga_gym_compiler.python import translate

    return translate(design)


def faults_of(design: Design) -> Sequence[str]:
    """What may go wrong in play. In Verilog and in C, every operation has a result."""
    return () if design.rules is None else translation(design).faults


def in_verilog(design: Design) -> Design:
    """Any other design stays as it is."""
    if design.rules is None:
        return design
    text, modules, _ = translation(design)

    def write(path: Path) -> None:
        path.write_text(text)

    return dataclasses.replace(
        design,
        rules=None,
        sources=[cached_file(f"{design.name}-{digest([text])}.sv", write)],
        reset_random_bits=modules["reset"].random_bits,
        tick_random_bits=modules["tick"].random_bits,
    )
