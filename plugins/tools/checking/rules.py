"""Compares compiled rules with CPython's run of the same module, one step at a time.

Each step starts from the core's own state and random words, so rounding never builds up.
"""

import traceback
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fpga_gym_core import Batch, DesignError, Field, Fixed, records
from fpga_gym_hardware.translated import translation
from fpga_gym_tools.by_path import describe
from fpga_gym_tools.checking.coverage import Coverage
from fpga_gym_tools.checking.cpython import Draws, as_fields, as_python, results
from fpga_gym_tools.checking.play import Fields, Step, mismatch, play, situation
from fpga_gym_tools.checking.reference import differences

_LOOSEST = 0.01  # the compiler's bound is for the worst values, and near a pole it has none
_NUDGES = 16


class Comparison:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._design, self._view = batch, batch.core.design, batch.core.view()
        design, modules = self._design, translation(self._design).modules.values()
        bound = min(max(module.error for module in modules), _LOOSEST)
        self.tolerance: float = getattr(design.rules, "TOLERANCE", bound)
        self.largest_error = 0.0
        self._reals = [field for field in design.state.fields() if isinstance(field.scalar, Fixed)]
        self._changes, self._lost = Counter[str](), Counter[str]()
        self._last: Fields = {}
        self._functions = {tree: file for m in modules for tree, file in m.functions.items()}
        self.coverage = Coverage(self._functions)
        stored = records.pack_one(design.options, batch.core.option_values())
        options = records.unpack(design.options.fields(), np.frombuffer(stored, np.uint32)[None])
        self._options = as_python(design.options, _lane(options, 0))
        reward = design.ports()[f"{design.name}_tick"].outputs["reward"]
        self._layouts = {"next": design.state, "obs": design.obs, "info": design.info}
        self._layouts["reward"] = reward
        self._fields = {f.name: f for name, it in self._layouts.items() for f in it.fields(name)}

    def run(self, calls: int) -> None:
        """Raises at the first difference."""
        for step in play(self._batch, calls):
            for lane in range(self._batch.num_envs):
                self._compare(step, lane)

    def _compare(self, step: Step, lane: int) -> None:
        found = _lane(step.outcome, lane)
        states = _lane(step.before.state, lane), _lane(step.after.state, lane)
        expected = self._as_shown(self._expected(step, lane, *states))
        wrong = dict(differences(found, expected, self.tolerance))
        if not wrong:
            self._measure(states[0], found, expected)
        # Rounding can put the two on different sides of a threshold. Then CPython agrees with
        # the core from some state that is no further away than that rounding.
        for nudged in self._nudged(states) if wrong else ():
            expected = self._as_shown(self._expected(step, lane, *nudged))
            if not any(differences(found, expected, 3 * self.tolerance)):
                return
        if wrong:
            raise mismatch(step, lane, ("the core", "CPython"), wrong)

    def _measure(self, before: Fields, found: Fields, expected: Fields) -> None:
        reals = (name for name, values in expected.items() if np.asarray(values).dtype.kind == "f")
        errors = (float(np.max(abs(found[name] - expected[name]))) for name in reals)
        self.largest_error = max(self.largest_error, *errors, 0)
        for name in (field.name for field in self._reals):
            new = expected[f"next.{name}"]
            # A constant that is stored again, as at a clamp, is no change.
            changed = (new != before[name]) & (new != self._last.get(name))
            self._last[name] = new
            self._changes[name] += np.sum(changed)
            self._lost[name] += np.sum(changed & (found[f"next.{name}"] == before[name]))

    def too_coarse(self) -> list[str]:
        """The fields in which most changes were smaller than a step."""
        lost = {name: count / max(self._changes[name], 1) for name, count in self._lost.items()}
        return [
            f"state.{field.name} moves in steps of {2.0**-field.scalar.frac:.3g}, which lost "
            f"{lost[field.name]:.0%} of its changes. Raise its frac."
            for field in self._reals
            if lost.get(field.name, 0) > 0.5
        ]

    def _expected(self, step: Step, lane: int, before: Fields, after: Fields) -> Fields:
        try:
            values = self._results(step, lane, before, after)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if frame.filename in self._functions.values()]
            where = f"{own[-1].filename}:{own[-1].lineno}" if own else self._design.name
            raise DesignError(f"{where}: {describe(error)}, at {situation(step, lane)}") from error
        expected: dict[str, Any] = {}
        if "reward" in values:
            expected["terminated"] = bool(values.pop("terminated"))
        for name, value in values.items():
            expected |= as_fields(self._layouts[name], value, name)
        if "reward" in expected:  # which the players may share
            expected["reward"] = np.broadcast_to(expected["reward"], self._design.reward_shape)
        return expected

    def _results(self, step: Step, lane: int, before: Fields, after: Fields) -> Fields:
        design = self._design
        ports = {"state": as_python(design.state, before), "options": self._options}
        ports |= step.clock(lane)
        ports["random"] = Draws(step.before.lanes["rng"][lane].tolist())
        if not step.resets[lane]:
            actions = self._view.actions(step.actions) if self._view else step.actions
            taken = {design.action_field.name: actions[lane].astype(design.action_field.dtype)}
            ports["action"] = as_python(design.action, taken, "action")
        seen = as_python(design.state, after)
        with self.coverage.watching():
            return results(design.rules, ports, seen, design.info.bits > 0)

    def _as_shown(self, expected: Fields) -> Fields:
        """In the types, and through the view, that a step's outcome has."""
        typed = {
            name: _typed(self._fields[name], values) if name in self._fields else values
            for name, values in expected.items()
        }
        if self._view:
            columns = tuple(typed.pop(c.name).astype(c.dtype)[None] for c in self._design.columns)
            for column, values in zip(self._view.columns, self._view.show(columns), strict=True):
                typed[column.name] = values[0]
            if "reward" in typed:
                typed["reward"] = self._view.reward(typed["reward"][None].astype(float))[0]
        return typed

    def _nudged(self, states: tuple[Fields, Fields]) -> Iterator[list[Fields]]:
        reals, rng = self._reals, np.random.default_rng(0)
        yield [each | {f.name: _as_written(f, each[f.name]) for f in reals} for each in states]
        for _ in range(_NUDGES * bool(reals)):
            moves = {f.name: rng.uniform(-self.tolerance, self.tolerance, f.shape) for f in reals}
            yield [each | {name: each[name] + moves[name] for name in moves} for each in states]


def _lane(fields: Fields, lane: int) -> Fields:
    return {name: values[lane] for name, values in fields.items()}


def _typed(field: Field, values: Any) -> Any:
    return values.astype(float if field.dtype.kind == "f" else field.dtype)


def _as_written(field: Field, values: Any) -> Any:
    """0.6, for what a field holds after `state.x = 0.6`."""
    return np.round(values, int(field.scalar.frac * np.log10(2)))
