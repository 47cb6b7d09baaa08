"""Kernels for games in C or C++. `fpga_gym.h` is what their authors see."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from fpga_gym_core import Design, DesignError
from fpga_gym_cpu.game.glue import adapter, sequencer
from fpga_gym_cpu.toolchain import FLAGS, compiler
from fpga_gym_kit.cache import digest
from fpga_gym_kit.programs import run
from fpga_gym_kit.sources import source_bytes, with_includes

_HERE = Path(__file__).parent
# Without contraction, a game's floats are the same under every instruction set.
_FLAGS = (*FLAGS, "-ffp-contract=off", f"-I{_HERE}", "-fdiagnostics-color=never")
_C = ("-xc", "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types")
_CXX = ("-xc++", "-std=gnu++17")


def fingerprint(design: Design) -> str:
    """A hash of the game's sources and of all that is put around them."""
    texts = list(with_includes(design.sources, design.include_dirs).values())
    suffixes = [path.suffix for path in design.sources]
    facts = (design.name, design.players, design.rewards, design.layouts(), suffixes, texts)
    return digest([repr(facts)], sorted(_HERE.glob("*.*")))


def build(design: Design, isa_flags: Sequence[str], library: Path) -> None:
    """Compiles each source apart. The first is followed by the code that checks and calls it."""
    flags, objects = [*_FLAGS, *isa_flags], []
    for number, path in enumerate(design.sources):
        is_cxx = path.suffix != ".c"
        text = _named(path) + (b"" if number else adapter(design).encode())
        objects.append(f"{number}.o")
        folders = ["-iquote", str(path.parent), *(f"-I{folder}" for folder in design.include_dirs)]
        command = [*compiler(cxx=is_cxx), *flags, *(_CXX if is_cxx else _C), *folders]
        _run([*command, "-c", "-", "-o", objects[-1]], text, path, library.parent)

    linker = compiler(cxx=any(path.suffix != ".c" for path in design.sources))
    objects.append("sequencer.o")
    command = [*compiler(), *flags, f"-I{_HERE.with_name('kernel')}", "-xc", "-c", "-"]
    _run([*command, "-o", objects[-1]], sequencer(design).encode(), _HERE, library.parent)
    # Apple's linker refuses undefined symbols unasked, and does not know the flag.
    strict = [] if sys.platform == "darwin" else ["-Wl,--no-undefined"]
    link = [*linker, "-shared", *objects, "-lm", *strict, "-o", library.name]
    _run(link, b"", design.sources[0], library.parent)


def _named(path: Path) -> bytes:
    """A source, after a line that makes the compiler speak of its path, which stays text."""
    escaped = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    return b'#line 1 "%s"\n%s' % (escaped, source_bytes(path))


def _run(command: Sequence[str], text: bytes, source: Path, folder: Path) -> None:
    status, log = run(command, folder, text)
    if status:
        raise DesignError(_first_error(log, source))


def _first_error(log: str, source: Path) -> str:
    if found := re.search(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", log, re.MULTILINE):
        file, line, message = found.groups()
        # The adapter's lines bear what they require in place of a file's name.
        if file.startswith("fpga-gym: "):
            return f"{source}: {file.removeprefix('fpga-gym: ')}"
        return f"{file}:{line}: {message}"
    if found := re.search(r"undefined (?:reference to|symbol:) [`']?([^'\n]+)", log):
        return f"{source}: {found[1]} is defined nowhere. Is its file among the design's `sources`?"
    return f"{source} does not compile: {log.strip().partition(chr(10))[0]}"
