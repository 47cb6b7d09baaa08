"""Layouts: how named values sit in a Verilog bus.

They follow SystemVerilog's packed types. A struct's first member is its most significant, and
an array's element 0 is its least significant, as in `logic [N-1:0][W-1:0]`.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fpga_gym_core import checks
from fpga_gym_core.errors import DesignError


class Layout(ABC):
    """The shape of a bus. Index one to make an array of it: `Float32()[4]`, `Bool()[10, 10]`."""

    bits: int

    def __getitem__(self, shape: int | tuple[int, ...]) -> Array:
        return Array(self, shape if isinstance(shape, tuple) else (shape,))

    def fields(self, name: str = "") -> tuple[Field, ...]:
        """The numbers in the bus, in declared order. Members of members get dotted names."""
        return tuple(self._fields(name, np.zeros((), np.int64)))

    @abstractmethod
    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]: ...


class Scalar(Layout):
    """One number. `dtype` is the type of the arrays that hold it on the host."""

    signed = False
    frac = 0

    def __init__(self, bits: int, dtype: DTypeLike, most_bits: int) -> None:
        if not 1 <= bits <= most_bits:
            raise DesignError(f"{type(self).__name__} takes 1 to {most_bits} bits, not {bits}")
        self.bits = bits
        self.dtype = np.dtype(dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.bits}, frac={self.frac}, dtype={self.dtype})"

    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]:
        yield Field(name, self, offsets)

    @property
    def is_float(self) -> bool:
        return isinstance(self, _Float)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value."""
        count = 1 << self.bits
        return (-count // 2, count // 2 - 1) if self.signed else (0, count - 1)

    def encode(self, name: str, values: NDArray[Any], *, lanes: bool) -> NDArray[np.uint64]:
        """The bit patterns of `values`. What does not fit is refused, never wrapped."""
        low, high = self.limits
        # Not `<= high`: as a float, a wide field's greatest value rounds up to one that wraps.
        whole = values if values.dtype.kind != "b" else values.astype(np.uint8)
        good = (whole >= low) & (whole < high + 1) & (whole == np.floor(whole))
        checks.elements(name, values, good, f"an integer from {low} to {high}", lanes=lanes)
        return self._pattern(values)

    def decode(self, patterns: NDArray[np.uint64]) -> NDArray[Any]:
        """The values of bit patterns."""
        return self._integer(patterns).astype(self.dtype)

    def _pattern(self, integers: NDArray[Any]) -> NDArray[np.uint64]:
        return integers.astype(np.int64).view(np.uint64) & np.uint64((1 << self.bits) - 1)

    def _integer(self, patterns: NDArray[np.uint64]) -> NDArray[np.int64]:
        spare = 64 - self.bits if self.signed else 0
        return (patterns.view(np.int64) << spare) >> spare


class UInt(Scalar):
    """An unsigned integer."""

    def __init__(self, bits: int, dtype: DTypeLike = np.int64) -> None:
        super().__init__(
            bits, dtype, most_bits=int(np.iinfo(np.dtype(dtype).name).max).bit_length()
        )


class Discrete(UInt):
    """One of 0 to `count` - 1."""

    def __init__(self, count: int, dtype: DTypeLike = np.int64) -> None:
        if not isinstance(count, int) or count < 1:
            raise DesignError(f"Discrete takes a count of 1 or more, not {count!r}")
        super().__init__(max((count - 1).bit_length(), 1), dtype)
        self.count = count

    def __repr__(self) -> str:
        return f"Discrete({self.count}, dtype={self.dtype})"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, self.count - 1


class Int(Scalar):
    """A two's complement integer."""

    signed = True

    def __init__(self, bits: int, dtype: DTypeLike = np.int64) -> None:
        super().__init__(bits, dtype, most_bits=8 * np.dtype(dtype).itemsize)


class Bool(Scalar):
    """One bit."""

    def __init__(self) -> None:
        super().__init__(1, np.bool_, most_bits=1)


class Fixed(Scalar):
    """A signed number with `frac` of its bits below the point. A float64 holds it exactly."""

    signed = True

    def __init__(self, bits: int, frac: int) -> None:
        super().__init__(bits, np.float64, most_bits=53)
        self.frac = frac

    @property
    def limits(self) -> tuple[float, float]:
        low, high = super().limits
        return math.ldexp(low, -self.frac), math.ldexp(high, -self.frac)

    def encode(self, name: str, values: NDArray[Any], *, lanes: bool) -> NDArray[np.uint64]:
        low, high = self.limits
        numbers = values.astype(np.float64)
        good = (numbers >= low) & (numbers <= high)
        checks.elements(name, values, good, f"a number from {low:.10g} to {high:.10g}", lanes=lanes)
        return self._pattern(np.rint(np.ldexp(numbers, self.frac)))

    def decode(self, patterns: NDArray[np.uint64]) -> NDArray[Any]:
        return np.asarray(np.ldexp(self._integer(patterns), -self.frac))


class _Float(Scalar):
    def encode(self, name: str, values: NDArray[Any], *, lanes: bool) -> NDArray[np.uint64]:
        return values.astype(self.dtype).view(f"u{self.dtype.itemsize}").astype(np.uint64)

    def decode(self, patterns: NDArray[np.uint64]) -> NDArray[Any]:
        return patterns.astype(f"u{self.dtype.itemsize}").view(self.dtype)


class Float32(_Float):
    """The 32 bits of an IEEE 754 single, as `to_float` makes them."""

    def __init__(self) -> None:
        super().__init__(32, np.float32, most_bits=32)


class Float64(_Float):
    """The 64 bits of an IEEE 754 double, for a value that a core only passes along."""

    def __init__(self) -> None:
        super().__init__(64, np.float64, most_bits=64)


class Raw(Layout):
    """Bits that only the Verilog gives a meaning."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]:
        return iter(())


class Array(Layout):
    """Elements of one layout, in row-major order from the least significant end."""

    def __init__(self, element: Layout, shape: tuple[int, ...]) -> None:
        if not shape or min(shape) < 1:
            raise DesignError(f"an array needs at least one element along each axis, not {shape}")
        self.element = element
        self.shape = shape
        self.bits = element.bits * math.prod(shape)

    def __repr__(self) -> str:
        return f"{self.element!r}{list(self.shape)}"

    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]:
        within = np.arange(math.prod(self.shape)).reshape(self.shape) * self.element.bits
        return self.element._fields(name, np.add.outer(offsets, within))


class Bits(Array):
    """An array of Bool that rules in Python see as one integer, whose bit 0 is element 0."""

    is_float, frac = False, 0

    def __init__(self, *shape: int) -> None:
        super().__init__(Bool(), shape)
        self.limits = 0, (1 << self.bits) - 1

    def __repr__(self) -> str:
        return f"Bits{self.shape}"


class LargeArray(Array):
    """An array in a lane's memory, from the word `address` on. No element straddles two words."""

    LEAST_BITS = 2049

    def __init__(self, array: Array, address: int) -> None:
        super().__init__(array.element, array.shape)
        self.address, self.width = address, 1 << (array.element.bits - 1).bit_length()
        self.bits = -(-math.prod(self.shape) * self.width // 32) * 32

    @classmethod
    def suits(cls, layout: Layout) -> bool:
        if not isinstance(layout, Array) or isinstance(layout, Bits):
            return False
        element = layout.element
        is_number = isinstance(element, Scalar) and element.bits <= 32 and not element.is_float
        return is_number and layout.bits >= cls.LEAST_BITS

    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]:
        within = np.arange(math.prod(self.shape)).reshape(self.shape) * self.width
        return self.element._fields(name, np.add.outer(offsets, within))


class Struct(Layout):
    """Named members, in the order of the Verilog struct."""

    def __init__(self, /, **members: Layout) -> None:
        for name, member in members.items():
            if not (name.isascii() and all(part.isidentifier() for part in name.split("/"))):
                raise DesignError(f"a member's name is letters, digits and _, not {name!r}")
            if not isinstance(member, Layout):
                raise DesignError(f"{name} must be a layout such as UInt(8), not {member!r}")
        self.members = members
        self.bits = sum(member.bits for member in members.values())

    def __repr__(self) -> str:
        return f"Struct({self.members!r})"

    def starts(self) -> dict[str, int]:
        """The lowest bit of each member."""
        taken = accumulate(member.bits for member in self.members.values())
        return {key: self.bits - bits for key, bits in zip(self.members, taken, strict=True)}

    def _fields(self, name: str, offsets: NDArray[np.int64]) -> Iterator[Field]:
        for key, start in self.starts().items():
            dotted = f"{name}.{key}" if name else key
            yield from self.members[key]._fields(dotted, np.asarray(offsets + start))


class WordStruct(Struct):
    """The same members, placed so that a processor gets at each with the fewest shifts.

    None straddles two words needlessly. A number of over half a word has the top of its own.
    """

    def __init__(self, struct: Struct) -> None:
        self.members, self.bits, self._starts = struct.members, 0, {}
        for key, member in reversed(self.members.items()):
            room = -self.bits % 32
            is_alone = isinstance(member, Scalar) and 16 < member.bits <= 32
            self.bits += room * (is_alone or member.bits > room) + (32 - member.bits) * is_alone
            self._starts[key] = self.bits
            self.bits += member.bits

    def starts(self) -> dict[str, int]:
        return {key: self._starts[key] for key in self.members}


class WordState(WordStruct):
    """A state whose large arrays follow the rest, its `registers`, as the lane's memory."""

    def __init__(self, struct: Struct) -> None:
        large = {key: it for key, it in struct.members.items() if LargeArray.suits(it)}
        small = {key: it for key, it in struct.members.items() if key not in large}
        self.registers = WordStruct(Struct(**small or {"unused": Bool()}))
        self.members, self._starts = dict(struct.members), self.registers.starts()
        first, self.memory_words = -(-self.registers.bits // 32), 0
        for key, array in large.items():
            self.members[key] = LargeArray(array, self.memory_words)  # type: ignore[arg-type]
            self._starts[key] = 32 * (first + self.memory_words)
            self.memory_words += self.members[key].bits // 32
        self.bits = 32 * (first + self.memory_words) if large else self.registers.bits


@dataclass(frozen=True, eq=False)
class Field:
    """A named array of numbers in a bus, with the bit offset of each."""

    name: str
    scalar: Scalar
    offsets: NDArray[np.int64]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.offsets.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.scalar.dtype

    @cached_property
    def word(self) -> int | None:
        """Which word of a record it is, if it is one number that fills one."""
        is_word = self.scalar.bits == 32 and not self.shape and self.offsets % 32 == 0
        return int(self.offsets) // 32 if is_word else None
