"""Compares an env in Verilog or C with its reference in Python, one step at a time.

Each step starts from the core's own state and random words, so rounding never builds up.
"""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from fpga_gym_core import Batch, DesignError
from fpga_gym_tools.by_path import describe, where_raised
from fpga_gym_tools.checking.cpython import Draws, results
from fpga_gym_tools.checking.play import Fields, Step, mismatch, play, situation


def compare_with_reference(batch: Batch, calls: int) -> None:
    reference = batch.core.reference
    tolerance = getattr(reference, "TOLERANCE", 0.0)
    options = SimpleNamespace(**batch.core.option_values())
    for step in play(batch, calls):
        for lane in range(batch.num_envs):
            try:
                expected = _expected(reference, options, step, lane)
            except Exception as error:
                where = where_raised(error, Path(inspect.getfile(reference.tick)))
                raise DesignError(
                    f"{where}: {describe(error)}, at {situation(step, lane)}"
                ) from error
            found = {name: values[lane] for name, values in step.outcome.items()}
            if wrong := dict(differences(found, expected, tolerance)):
                raise mismatch(step, lane, ("the core", "the reference"), wrong)


def _expected(reference: Any, options: Any, step: Step, lane: int) -> Fields:
    ports = {
        "state": _state(step.before.state, lane),
        "options": options,
        "random": Draws(step.before.lanes["rng"][lane].tolist()),
        **step.clock(lane),
    }
    if not step.resets[lane]:
        ports["action"] = _plain(step.actions[lane])
    has_info = any(name.startswith("info.") for name in step.outcome)
    return dict(_flattened("", results(reference, ports, _state(step.after.state, lane), has_info)))


def _state(fields: Fields, lane: int) -> SimpleNamespace:
    state = SimpleNamespace()
    for name, values in fields.items():
        *parents, last = name.split(".")
        holder = state
        for parent in parents:
            holder = vars(holder).setdefault(parent, SimpleNamespace())
        setattr(holder, last, _plain(values[lane]))
    return state


def _plain(value: Any) -> Any:
    return value.copy() if value.shape else value.item()


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    members = vars(value) if isinstance(value, SimpleNamespace) else value
    if isinstance(members, Mapping):
        for key, member in members.items():
            yield from _flattened(f"{name}.{key}" if name else key, member)
    else:
        yield name, value


def differences(found: Fields, expected: Fields, tolerance: float) -> Iterator[tuple[str, Any]]:
    for name in found | expected:
        if name in found and name in expected:
            if not _agree(found[name], np.asarray(expected[name]), tolerance):
                yield name, (found[name], expected[name])
        elif name not in ("reward", "terminated", "truncated"):
            yield name, (found.get(name), expected.get(name))


def _agree(found: Any, expected: Any, tolerance: float) -> bool:
    if found.shape != expected.shape or expected.dtype.kind not in "biuf":
        return False
    if found.dtype.kind != "f":
        return bool((found == expected).all())
    rounding = np.finfo(found.dtype).eps * abs(expected)
    return bool(((found == expected) | (abs(found - expected) <= tolerance + rounding)).all())
