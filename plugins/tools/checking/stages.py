"""The stages of a check, in order. Each returns what it found, or raises."""

import contextlib
import importlib.util
import inspect
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gymnasium.utils.env_checker import check_env

import fpga_gym
from fpga_gym import conformance
from fpga_gym_core import Batch, Design, Error, InvalidValueError
from fpga_gym_core.registry import registry
from fpga_gym_hardware.translated import translation
from fpga_gym_tools.by_path import describe, where_raised
from fpga_gym_tools.checking.play import check_observations, compare_devices, play
from fpga_gym_tools.checking.reference import compare_with_reference
from fpga_gym_tools.checking.rules import Comparison
from fpga_gym_tools.commands.bench import measure

if TYPE_CHECKING:
    from fpga_gym_compiler.review import Review

_LANES = 16
_WATCHED_LANES = 256  # an overflow may be rare, and lanes cost little where nothing is compared
_SPEED_LANES = 4096


class Finding(NamedTuple):
    verdict: str  # "ok", "warning", "skipped" or "failed"
    detail: str


class Check:
    """`runs_on` is the device to compare with `cpu`; None means `sim`, if it is ready."""

    STAGES = "lint build gymnasium reference coverage overflow conformance device speed size"

    def __init__(self, env: str, runs_on: str | None, steps: int, options: dict[str, Any]) -> None:
        self._env, self._runs_on, self._steps, self._options = env, runs_on, steps, options
        self._calls = -(-steps // _LANES)
        self._class, self.variant = registry().envs[env]
        self._design: Design = self._class.design
        self._review: Review | None = None
        self._comparison: Comparison | None = None

    def verilog(self) -> str:
        if self._design.rules is None:
            raise InvalidValueError(
                f"--verilog is for rules in Python, and {self.variant.id}'s are in "
                f"{self._design.sources[0]}"
            )
        return translation(self._design).verilog

    def run(self) -> Iterator[tuple[str, Finding]]:
        """Stops early only if the env cannot be built."""
        for stage in self.STAGES.split():
            if stage == "coverage" and self._design.rules is None:
                continue
            try:
                finding = getattr(self, f"_{stage}")()
            except Error as error:
                finding = Finding("failed", str(error))
            except Exception as error:  # in the author's class, or an assertion of Gymnasium's
                where = where_raised(error, Path(inspect.getfile(self._class)).parent)
                finding = Finding("failed", f"{where}: {describe(error)}")
            yield stage, finding
            if finding.verdict == "failed" and stage in ("lint", "build"):
                return

    def _batch(
        self, lanes: int = _LANES, runs_on: str = "cpu", **overrides: Any
    ) -> contextlib.closing[Batch]:
        options = self._options | overrides
        return contextlib.closing(Batch(self._env, lanes, runs_on=runs_on, seed=0, **options))

    def _lint(self) -> Finding:
        if self._design.rules is not None:
            translation(self._design)
            return Finding("ok", "the Python compiles, and agrees with its Design")
        if self._design.language != "verilog":
            return Finding("skipped", "for Verilog only")
        from fpga_gym_hardware.netlists import reviewed

        self._review = reviewed(self._design)
        return _warnings(self._review.warnings, "the Verilog agrees with its Design")

    def _build(self) -> Finding:
        with self._batch() as batch:
            batch.reset()
        return Finding("ok", "it runs on cpu")

    def _gymnasium(self) -> Finding:
        with self._batch() as batch:
            check_observations(batch, self._calls)
        env = fpga_gym.make(self._env, runs_on="cpu", **self._options)
        with env, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            check_env(env, skip_render_check=importlib.util.find_spec("pygame") is None)
        said = (re.sub(r"\x1b\[\d+m|WARN: ", "", str(warning.message)) for warning in caught)
        return _warnings(list(dict.fromkeys(said)), "check_env passes; observations stay in space")

    def _reference(self) -> Finding:
        if self._class.reference is None and self._design.rules is None:
            return Finding("skipped", "the class has no `reference`")
        agreed = f"{self._calls * _LANES:,} steps agree"
        if self._class.reference is not None:
            with self._batch(frame_skip=1) as batch:  # the Python describes one tick
                compare_with_reference(batch, self._calls)
        if self._design.rules is not None:
            with self._batch(frame_skip=1) as batch:
                (comparison := Comparison(batch)).run(self._calls)
            self._comparison, error = comparison, comparison.largest_error
            within = f", reals within {error:.2g} where {comparison.tolerance:.2g} is allowed"
            agreed += " with CPython" + (within if error else "")
        return Finding("ok", agreed)

    def _coverage(self) -> Finding:
        if self._comparison is None:
            return Finding("skipped", "the comparison with CPython did not finish")
        missed = self._comparison.coverage.missed()
        return _warnings([f"never reached: {line}" for line in missed], "play reached every line")

    def _faults(self) -> Finding:
        with self._batch(_WATCHED_LANES) as batch:
            steps = sum(batch.num_envs for _ in play(batch, self._calls))
        if self._comparison and (coarse := self._comparison.too_coarse()):
            return Finding("warning", "\n".join(coarse))
        if not (faults := translation(self._design).faults):
            return Finding("ok", "every value is proved to fit, and no operation can fail")
        watched = f"none in {steps:,} random steps. These are not proved, so each step checks them:"
        return Finding("ok", "\n".join([watched, *(fault.splitlines()[0] for fault in faults)]))

    def _overflow(self) -> Finding:
        if self._design.rules is not None:
            return self._faults()
        if self._review is None:
            return Finding("skipped", "for Verilog only")
        from fpga_gym_tools.checking.overflow import find_overflows

        with self._batch(_WATCHED_LANES) as batch:
            found = find_overflows(batch, self._review, self._calls)
            return _warnings(found, f"none in {self._calls * batch.num_envs:,} random steps")

    def _conformance(self, runs_on: str = "cpu") -> Finding:
        for name in conformance.CHECKS:
            try:
                conformance.check(name, self._env, runs_on=runs_on, steps=self._steps // 4 + 1)
            except conformance.ConformanceError as error:
                return Finding("failed", f"{name} on {runs_on}: {error}")
        return Finding("ok", f"{len(conformance.CHECKS)} checks pass on {runs_on}")

    def _device(self) -> Finding:
        if self._runs_on == "cpu":
            return Finding("skipped", "cpu is the only one asked for")
        if self._runs_on is None:
            if self._design.language != "verilog":
                return Finding("skipped", "a game in C runs on cpu alone")
            (status,) = registry().devices["sim"].status()
            if not status.ready:
                return Finding("skipped", status.detail)
        runs_on = self._runs_on or "sim"
        with self._batch() as cpu, self._batch(runs_on=runs_on) as other:
            compare_devices(cpu, other, self._calls)
        verdict, detail = self._conformance(runs_on)
        return Finding(verdict, f"{runs_on} equals cpu in {self._calls * _LANES:,} steps; {detail}")

    def _speed(self) -> Finding:
        (row,) = measure(self._env, _SPEED_LANES, (), 0.2, runs_on="cpu", **self._options)
        rate = f"{float(f'{row.steps_per_second:.2g}'):,.0f}"
        return Finding("ok", f"{rate} steps/s, measured on cpu with {_SPEED_LANES:,} envs")

    def _size(self) -> Finding:
        if self._design.rules is not None:
            modules = translation(self._design).modules.values()
            kinds = [f"${op}" for module in modules for op in module.operators.elements()]
        elif self._review is not None:
            kinds = [cell["type"] for each in self._review.modules for cell in each.cells.values()]
        else:
            return Finding("ok", f"{self._design.state.bits // 8:,} bytes of state")
        return Finding(
            "ok",
            f"{self._design.state.bits:,} bits of state; {len(kinds):,} operators, of which "
            f"{kinds.count('$mul'):,} multiply; `fpga-gym synth` counts a card's resources",
        )


def _warnings(found: list[str], otherwise: str) -> Finding:
    return Finding("warning", "\n".join(found)) if found else Finding("ok", otherwise)


def as_path(name: str) -> str:
    """On a command line, a folder's bare name means the folder unless an env has that id."""
    is_folder = name not in fpga_gym.list_envs() and Path(name).is_dir()
    return f"{name}/" if is_folder else name
