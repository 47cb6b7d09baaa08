"""Runs rules in Python as CPython does, on the values that a lane would give them."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import NormalDist
from types import SimpleNamespace
from typing import Any

import numpy as np

from fpga_gym_core import Array, Bits, Layout, Scalar, Struct, network

_WORD = 2**32 - 1
_CLOCK = ("elapsed", "time_limit")  # a parameter of such a name keeps its default, if it has one
_EMPTY = inspect.Parameter.empty


class Draws:
    """The `random` port. Each draw takes the next 32-bit word of the lane's stream."""

    def __init__(self, rng: Sequence[int]) -> None:
        self._state = tuple(rng)

    def word(self) -> int:
        a, b, c, d = self._state
        self._state = (a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 9 & _WORD), _rotated(d ^ b, 11))
        return (_rotated((a + d) & _WORD, 7) + a) & _WORD

    def below(self, count: int) -> int:
        return self.word() * count >> 32

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * (self.word() % 2**24) / 2**24

    def chance(self, probability: float) -> bool:
        return self.word() >> 2 < round(probability * 2**30)

    def normal(self, mean: float = 0.0, deviation: float = 1.0) -> float:
        return mean + deviation * NormalDist().inv_cdf((self.word() + 0.5) / 2**32)

    def pick(self, mask: Any) -> int:
        flags = (
            mask if np.ndim(mask) else [int(mask) >> i & 1 for i in range(int(mask).bit_length())]
        )
        choices = [i for i, flag in enumerate(flags) if flag] or [0]
        return choices[self.below(len(choices))]

    def shuffle(self, values: list[Any]) -> None:
        for last in range(len(values) - 1, 0, -1):
            other = self.below(last + 1)
            values[last], values[other] = values[other], values[last]

    def seeded(self, seed: int) -> "Draws":
        return _Seeded(seed)


class _Seeded(Draws):
    def __init__(self, seed: int) -> None:
        self._count = _mixed(seed & _WORD)

    def word(self) -> int:
        self._count = self._count + network.LUCK_PER_STEP & _WORD
        return _mixed(self._count)


def _mixed(word: int) -> int:
    for factor in network.LUCK_MIXERS:
        word = (word ^ word >> 16) * factor & _WORD
    return word ^ word >> 16


def _rotated(word: int, places: int) -> int:
    return (word << places | word >> 32 - places) & _WORD


class Grid(list[Any]):
    """An array field: a list of Python's own numbers, which never wrap, that takes a[i, j] too."""

    def __getitem__(self, index: Any) -> Any:
        holder, last = self._last_step(index)
        return list.__getitem__(holder, last)

    def __setitem__(self, index: Any, value: Any) -> None:
        holder, last = self._last_step(index)
        list.__setitem__(holder, last, value)

    def _last_step(self, index: Any) -> tuple[list[Any], Any]:
        *steps, last = index if isinstance(index, tuple) else (index,)
        holder = self
        for step in steps:
            holder = holder[step]
        return holder, last


def call(function: Any, ports: Mapping[str, Any]) -> Any:
    """A function takes, by name, those of the ports that it declares, as a module does."""
    declared = inspect.signature(function).parameters
    own = {name for name in _CLOCK if name in declared and declared[name].default is not _EMPTY}
    return function(**{name: ports[name] for name in ports.keys() & declared.keys() - own})


def results(rules: Any, ports: Mapping[str, Any], after: Any, has_info: bool) -> dict[str, Any]:
    """Of a tick, or of a reset if the ports have no action. The state `after` it is observed."""
    values = {"next": ports["state"]}
    if "action" in ports:
        values["reward"], values["terminated"] = call(rules.tick, ports)
    else:
        call(rules.reset, ports)
    shown = {name: ports[name] for name in ("options", "time_limit")}
    elapsed = ports["elapsed"] + 1 if "action" in ports else 0
    seen = call(rules.observe, shown | {"state": after, "elapsed": elapsed})
    values["obs"], values["info"] = seen if has_info else (seen, {})
    return values


def as_python(layout: Layout, fields: Mapping[str, Any], name: str = "") -> Any:
    """What the rules see of a port, given one lane's array for each of its fields."""

    def built(layout: Layout, name: str, index: tuple[int, ...]) -> Any:
        if isinstance(layout, Struct):
            members = layout.members.items()
            return SimpleNamespace(**{k: built(m, _dotted(name, k), index) for k, m in members})
        if isinstance(layout, Bits):
            return int.from_bytes(np.packbits(fields[name][index], bitorder="little"), "little")
        if isinstance(layout, Array) and isinstance(layout.element, Scalar):
            return _grid(fields[name][index].tolist())
        if isinstance(layout, Array):
            return Grid(built(_row(layout), name, (*index, i)) for i in range(layout.shape[0]))
        return fields[name][index].item()

    return built(layout, name, ())


def _grid(rows: list[Any]) -> Grid:
    return Grid(map(_grid, rows) if isinstance(rows[0], list) else rows)


def as_fields(layout: Layout, value: Any, name: str) -> dict[str, Any]:
    """The reverse. A number is left as it is, whether or not it fits."""
    found: dict[str, list[Any]] = {field.name: [] for field in layout.fields(name)}
    for field, numbers in _numbers(layout, value, name):
        found[field] += numbers
    return {
        field.name: np.array(found[field.name], object).reshape(field.shape)
        for field in layout.fields(name)
    }


def _numbers(layout: Layout, value: Any, name: str) -> Iterator[tuple[str, Iterable[Any]]]:
    if isinstance(layout, Struct):
        members = value if isinstance(value, Mapping) else vars(value)
        for key, member in layout.members.items():
            yield from _numbers(member, members[key], _dotted(name, key))
    elif isinstance(layout, Bits):
        top = layout.bits - 1
        yield name, (value >> i & 1 if i < top else value >> top for i in range(layout.bits))
    elif isinstance(layout, Array) and isinstance(row := _row(layout), Scalar):
        yield name, value
    elif isinstance(layout, Array):
        for each in value:
            yield from _numbers(row, each, name)
    else:
        yield name, [value]


def _row(array: Array) -> Layout:
    return array.element[array.shape[1:]] if array.shape[1:] else array.element


def _dotted(name: str, member: str) -> str:
    return f"{name}.{member}" if name else member
