"""An env with all of its options decided and checked."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import reprlib
from collections.abc import Iterator, Mapping, Set
from typing import Any, TypeVar

import numpy as np

from fpga_gym_core import checks
from fpga_gym_core.batch.grouped import GroupedLanes
from fpga_gym_core.batch.lane_ids import Ids, alike
from fpga_gym_core.batch.per_lane import PerLane, options_of
from fpga_gym_core.device import Lanes, Request
from fpga_gym_core.env import EnvCore, Variant, records
from fpga_gym_core.env.design import LIMITS, MAX_EPISODE_STEPS, MAX_FRAME_SKIP
from fpga_gym_core.env.records import Records
from fpga_gym_core.env.stamps import Stamping
from fpga_gym_core.env.view import View
from fpga_gym_core.errors import InvalidResetOptionError, InvalidTypeError, InvalidValueError

NO_LIMIT = -1
T = TypeVar("T")

_LIMIT_WORDS = records.word_count(LIMITS.bits)


class Configuration:
    """`options` are the env's keywords, `max_episode_steps` and `frame_skip`, as plain data.

    Some may be in `per_lane`. Then `core`, `settings` and the two limits are those of one lane,
    which stands for all in its spaces and design, and `lane` gives any other's.
    """

    def __init__(self, env: type[EnvCore], variant: Variant, options: Mapping[str, Any]) -> None:
        self.variant = variant
        keywords = {**variant.keywords, **options}
        checks.keywords(variant.id, "option", keywords, self.option_names(env))
        self.per_lane = {k: v for k, v in keywords.items() if isinstance(v, PerLane)}
        count = _lane_count(self.per_lane)
        for name in self.per_lane.keys() & env.ranges.keys():
            _ranged(name, self.per_lane[name], np.arange(count), env)
        with _in_lane(0) if self.per_lane.keys() - env.ranges.keys() else contextlib.nullcontext():
            self._decide(env, _in_one(keywords, 0))
        self._fields = {field.name: field for field in self.core.design.options.fields()}
        self._lane_settings = self.settings_of(np.arange(count)) if count else None

    def _decide(self, env: type[EnvCore], keywords: dict[str, Any]) -> None:
        self.max_episode_steps = _time_limit(keywords.pop("max_episode_steps", None), self.variant)
        frame_skip = keywords.pop("frame_skip", 1)
        self.frame_skip = checks.integer("frame_skip", frame_skip, 1, MAX_FRAME_SKIP)
        plain = {name: _plain(name, value) for name, value in keywords.items()}
        _check_booleans(env, plain)
        for name in plain.keys() & env.ranges.keys():
            checks.number(name, plain[name], *env.ranges[name])
        self.core = env(**plain)
        if self.frame_skip != 1 and not env.skips_frames():
            raise InvalidValueError(
                f"frame_skip must be 1 in {self.variant.id}, not {frame_skip}: "
                f"a repeated move could be illegal, or be made for another player"
            )
        self.settings = self._settings({})
        self._options = {
            field.name: _plain(field.name, getattr(self.core, field.name))
            for field in dataclasses.fields(self.core)
            if field.init
        } | {"max_episode_steps": self.max_episode_steps, "frame_skip": self.frame_skip}

    @staticmethod
    def option_names(env: type[EnvCore]) -> list[str]:
        keywords = [field.name for field in dataclasses.fields(env) if field.init]
        return [*keywords, "max_episode_steps", "frame_skip"]

    @property
    def options(self) -> dict[str, Any]:
        return self._options | self.per_lane

    @property
    def stampings(self) -> tuple[Stamping, ...]:
        signature = self.core.signature
        return signature.stampings if isinstance(signature, View) else ()

    def require_lanes(self, count: int) -> None:
        """Refuses options whose values are for another number of lanes."""
        for name, value in self.per_lane.items():
            checks.array(name, value.values, (count, *value.values.shape[1:]))

    def lane(self, index: int) -> Configuration:
        """That of one lane alone."""
        return self._under(_in_one(self.options, index)) if self.per_lane else self

    def options_of(self, lanes: Any) -> dict[str, Any]:
        """For a batch of only those lanes, which are a slice or an array of their numbers."""
        return options_of(self.options, lanes)

    def part(self, lanes: Any) -> Configuration:
        """That of such a batch."""
        return self.replaced(self.options_of(lanes))

    def replaced(self, options: Mapping[str, Any]) -> Configuration:
        """The same env under other options, which must keep its spaces, players and design."""
        other = self._under(options)
        self._require_like(other, "Make a new env.")
        return other

    def with_lanes(self, per_lane: Mapping[str, PerLane]) -> Configuration:
        """A cheap `replaced`, for when few lanes change. It is `settings_of` that checks those."""
        return _with(self, per_lane=self.per_lane | dict(per_lane), _lane_settings=None)

    def request(self, count: int, threads: int | None = None) -> Request:
        """For that many lanes that are to heed these options."""
        return Request(self.core.design, count, threads=threads, per_lane=bool(self.per_lane))

    def lane_settings(self, reset_options: Mapping[str, Any] | None = None) -> Records:
        """A record for each lane or, without `per_lane`, the one that they share."""
        if not self.per_lane:
            return np.frombuffer(self.reset_settings(reset_options), np.uint32)[None]
        if reset_options or self._lane_settings is None:
            return self.settings_of(np.arange(_lane_count(self.per_lane)), reset_options)
        return self._lane_settings

    def settings_of(self, lanes: Ids, reset_options: Mapping[str, Any] | None = None) -> Records:
        """The records of those lanes. Keywords in the env's `ranges` are worked out all at once."""
        env = type(self.core)
        ranged = {k: _ranged(k, v, lanes, env) for k, v in self.per_lane.items() if k in env.ranges}
        rows = np.empty((len(lanes), len(self.settings) // 4), np.uint32)
        for members, kind in self.kinds(lanes):
            part = rows[members]
            part[:] = np.frombuffer(kind.reset_settings(reset_options), np.uint32)
            core = _with(kind.core, **{name: values[members] for name, values in ranged.items()})
            values = core.option_values(**reset_options or {})
            fields = [
                field
                for name, field in self._fields.items()
                if isinstance(values[name], np.ndarray) and values[name].ndim > len(field.shape)
            ]
            records.overwrite(fields, values, part[:, _LIMIT_WORDS:])
            rows[members] = part
        return rows

    def fits_own_words(self, rows: Records, reset_options: Mapping[str, Any] | None = None) -> bool:
        """Whether those records differ from a command's only where `Lanes.vary` allows."""
        differs = (rows != np.frombuffer(self.reset_settings(reset_options), np.uint32)).any(axis=0)
        return set(differs.nonzero()[0].tolist()).issubset(self.core.design.own_words)

    def apply(self, lanes: Lanes, reset_options: Mapping[str, Any] | None = None) -> Lanes:
        """A device's lanes, or some in front of them, that heed the options in `per_lane`."""
        rows = self.lane_settings(reset_options)
        lanes.require(rows)
        fits = self.per_lane and (lanes.varies_all or self.fits_own_words(rows, reset_options))
        if fits and lanes.vary(None, rows):
            return lanes
        lanes.vary(None, None)
        return GroupedLanes(lanes, rows) if self.per_lane else lanes

    def apply_in(self, ids: Ids, names: Set[str], lanes: Lanes) -> bool:
        """Gives what `apply` gave those lanes' new options alone. False if it takes `apply`."""
        rows = self.settings_of(ids)
        lanes.require(rows)
        fits = lanes.varies_all or names <= self.core.ranges.keys() or self.fits_own_words(rows)
        return bool(fits and lanes.vary(ids, rows))

    def _under(self, options: Mapping[str, Any]) -> Configuration:
        return Configuration(type(self.core), self.variant, options)

    def kinds(self, lanes: Ids) -> Iterator[tuple[Ids | slice, Configuration]]:
        """Those among `lanes` that agree in all but the env's `ranges`, and one that they share."""
        others = [v.values[lanes] for k, v in self.per_lane.items() if k not in self.core.ranges]
        if not others or not len(lanes):
            yield slice(None), self
            return
        for members in alike(np.hstack([values.reshape(len(lanes), -1) for values in others])):
            with _in_lane(first := lanes[members[0]]):
                kind = self.lane(first)
                self._require_like(kind, "The lanes of a batch must agree in that.")
                if _limits(kind.core) != _limits(self.core):
                    raise InvalidValueError("these options would change the limits of all lanes")
            yield members, kind

    def _require_like(self, other: Configuration, advice: str) -> None:
        for kind in ("observation_space", "action_space"):
            old, new = getattr(self.core, kind)(), getattr(other.core, kind)()
            if old != new:
                raise InvalidValueError(
                    f"these options would change the {kind} from {old} to {new}. {advice}"
                )
        before, after = self.core.signature.players, other.core.signature.players
        if before != after:
            raise InvalidValueError(
                f"these options would change the players from {before} to {after}. {advice}"
            )
        if (design := other.core.design) is not self.core.design:
            raise InvalidValueError(
                f"these options need the design {design.name}, and the lanes run "
                f"{self.core.design.name}. {advice}"
            )
        if other.stampings != self.stampings:
            raise InvalidValueError(f"these options would change what is observed. {advice}")

    def reset_settings(self, options: Mapping[str, Any] | None) -> bytes:
        """The settings for one reset under those reset options."""
        if options is not None and not isinstance(options, Mapping):
            raise InvalidTypeError(f"options must be a dict or None, not {reprlib.repr(options)}")
        if not options:
            return self.settings
        known = inspect.signature(self.core.option_values).parameters
        checks.keywords(self.variant.id, "reset option", options, known)
        try:
            return self._settings(options)
        except InvalidTypeError as error:
            raise InvalidResetOptionError(*error.args) from None

    def _settings(self, reset_options: Mapping[str, Any]) -> bytes:
        layout, values = self.core.design.options, self.core.option_values(**reset_options)
        limits = {"time_limit": max(self.max_episode_steps, 0), "frame_skip": self.frame_skip}
        return records.pack_one(LIMITS, limits) + records.pack_one(layout, values)


def _lane_count(per_lane: Mapping[str, PerLane]) -> int:
    for name, value in per_lane.items():
        if value.lanes is not None:
            raise InvalidValueError(
                f"{name} needs a value for every lane: only configure takes per_lane's `lanes`"
            )
    counts = {name: len(value.values) for name, value in per_lane.items()}
    if len(set(counts.values())) > 1:
        raise InvalidValueError(f"options must have values for the same lanes, but have {counts}")
    return max(counts.values(), default=0)


def _in_one(options: Mapping[str, Any], lane: int) -> dict[str, Any]:
    return {k: v.values[lane].tolist() if isinstance(v, PerLane) else v for k, v in options.items()}


def _ranged(name: str, value: PerLane, lanes: Ids, env: type[EnvCore]) -> Any:
    """Those lanes' values of a keyword in the env's `ranges`."""
    low, high = env.ranges[name]
    values = checks.array(name, value.values[lanes], lanes.shape).astype(np.float64, copy=False)
    if np.count_nonzero(good := (values >= low) & (values <= high)) < len(values):
        wrong = good.argmin()
        with _in_lane(lanes[wrong]):
            checks.number(name, values[wrong], low, high)
    return values


@contextlib.contextmanager
def _in_lane(lane: int) -> Iterator[None]:
    try:
        yield
    except (InvalidTypeError, InvalidValueError) as error:
        raise type(error)(f"in lane {lane}, {error}") from None


def _with(original: T, /, **attributes: Any) -> T:
    """A shallow copy with other attributes, for a fifth of what `copy.copy` costs."""
    other = object.__new__(type(original))
    vars(other).update(vars(original), **attributes)
    return other


def _limits(core: EnvCore) -> tuple[Any, ...]:
    return core.action_limit(), core.state_limits(), core.ended_state_limits()


def _time_limit(value: Any, variant: Variant) -> int:
    if value is None:
        return variant.max_episode_steps or NO_LIMIT
    if isinstance(value, int | np.integer) and value == NO_LIMIT:
        return NO_LIMIT
    return checks.integer("max_episode_steps (or -1 for none)", value, 1, MAX_EPISODE_STEPS)


def _check_booleans(env: type[EnvCore], keywords: Mapping[str, Any]) -> None:
    for field in dataclasses.fields(env):
        value = keywords.get(field.name, field.default)
        if field.type in (bool, "bool") and value not in (False, True, field.default):
            error = InvalidValueError if isinstance(value, int | float) else InvalidTypeError
            raise error(f"{field.name} must be True or False, not {reprlib.repr(value)}")


def _plain(name: str, value: Any) -> Any:
    """A copy that cannot change and that JSON can hold."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, list | tuple):
        return tuple(_plain(name, item) for item in value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise InvalidTypeError(
        f"{name} must be a number, a string, None or a sequence of those, not {reprlib.repr(value)}"
    )
