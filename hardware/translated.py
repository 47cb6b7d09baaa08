"""A design whose rules are in Python, as one in Verilog."""

import contextlib
import dataclasses
import functools
import inspect
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fpga_gym_core import Design, DeviceError
from fpga_gym_kit.cache import cached_file, digest
from fpga_gym_kit.sources import require_unchanged

if TYPE_CHECKING:
    from fpga_gym_compiler.netlist import Plan
    from fpga_gym_compiler.python import Translation


class _Outcome(NamedTuple):
    """As much of a translation as devices need."""

    verilog: str
    faults: list[str]
    reset_random_bits: int
    tick_random_bits: int
    sizes: list[int] | None
    plans: dict[str, list[Any]]


class Staging(NamedTuple):
    """Of rules in segments: the words of `held`, a segment's most loads and stores, the plans."""

    held: int
    loads: int
    stores: int
    plans: dict[str, list["Plan"]]  # of "reset", "tick" and "observe"


def translation(design: Design) -> "Translation":
    return _translation(design, _key(design))


def faults_of(design: Design) -> Sequence[str]:
    """What may go wrong in play. In Verilog and in C, every operation has a result."""
    return () if design.rules is None else _outcome(design).faults


def staging_of(design: Design) -> Staging | None:
    """None for rules that take one pass, as all in Verilog do."""
    if design.rules is None or (outcome := _outcome(design)).sizes is None:
        return None
    from fpga_gym_compiler.netlist import Plan

    held, loads, stores = outcome.sizes
    plans = {role: [Plan(*each) for each in plan] for role, plan in outcome.plans.items()}
    return Staging(held, loads, stores, plans)


def in_verilog(design: Design) -> Design:
    """Its state leaves out the memory. Any other design stays as it is."""
    if design.rules is None:
        return design
    text, _, reset_bits, tick_bits, *_ = _outcome(design)

    def write(path: Path) -> None:
        path.write_text(text)

    return dataclasses.replace(
        design,
        rules=None,
        state=design.registers,
        sources=[cached_file(f"{design.name}-{digest([text])}.sv", write)],
        reset_random_bits=reset_bits,
        tick_random_bits=tick_bits,
    )


@functools.lru_cache(maxsize=64)
def _outcome(design: Design) -> _Outcome:
    """From the cache on disk, if all that the rules can reach is as it was."""
    key = _key(design)

    def translated() -> _Outcome:
        text, modules, faults, sizes = _translation(design, key)
        reset, tick = (modules[role].random_bits for role in ("reset", "tick"))
        plans = {role: [*module.plan] for role, module in modules.items()}
        return _Outcome(text, [*faults], reset, tick, [*sizes] if sizes else None, plans)

    def write(path: Path) -> None:
        path.write_text(json.dumps(translated()))
        require_unchanged(design.name, str(key), str(_key(design)))

    if key is not None:
        with contextlib.suppress(DeviceError):  # the built-in envs run with no cache to write to
            path = cached_file(f"{design.name}-{key}.json", write)
            return _Outcome(*json.loads(path.read_text()))
    return translated()


@functools.lru_cache(maxsize=64)
def _translation(design: Design, _: str | None) -> "Translation":
    """The key is there so that none is stored under a later one than it was made for."""
    from fpga_gym_compiler.python import translate

    return translate(design)


def _key(design: Design) -> str | None:
    from fpga_gym_compiler.python import ROLES
    from fpga_gym_compiler.python.reach import reach

    if (reached := reach([getattr(design.rules, role, None) for role in ROLES])) is None:
        return None
    described = repr((design.name, design.rewards, design.layouts()))
    return digest([reached, described, _translator_digest()])


@functools.cache
def _translator_digest() -> str:
    """Of all the code that has a say in a translation, the layouts' included."""
    from fpga_gym_compiler import netlist, python

    folders = [Path(inspect.getfile(it)).parent for it in (python, Design)]
    files = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    return digest([], [*files, Path(netlist.__file__), Path(__file__)])
