"""What a card's network takes and stores. It follows from a design and a shape alone."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from fpga_gym_core import Bool, Design, Field, Int, Layout, Struct, UInt, records

JOB_ROWS = 4096
"""How many episodes of a round each unit can hold."""
MOST_MEMBERS = 512  # as deep as a block RAM is at its widest
EXACT_BITS = 24  # of a float32
FLAGS_PER_ROW = 4
"""Flags choose a row together, which takes a quarter of the adders and four times the memory."""

JOB = Struct(member=UInt(16), seed_high=UInt(32), seed_low=UInt(32))
ROUND = Struct(
    is_random=Bool(),
    is_listed=Bool(),
    member=UInt(16),
    **dict.fromkeys(("last_episode", "episode", "origin_high", "origin_low"), UInt(32)),
    **dict.fromkeys(("seed_high", "seed_low"), UInt(32)),
)
RANGE = Struct(exponent=Int(8), high=Int(16), low=Int(16))
CURVE = Struct(kind=UInt(2), shift=UInt(5))

_MOST_INDEX_BITS = 12
_BRIEF_BITS = 16  # of a length, and of all the returns together


class Source(NamedTuple):
    """One element of a player's observation."""

    column: int
    position: int  # among that player's elements of the column
    field: Field

    def offset(self, player: int, movers: int) -> int:
        """Of its lowest bit in its port. Players who take turns all find it in one place."""
        return int(self.field.offsets.reshape(movers, -1)[player % movers, self.position])


class Kind(Enum):
    """How an input adds to a layer's sums. The first three choose a row, and the rest multiply one.

    A chain takes them in this order, since the first two leave the sums' low bits at zero.
    """

    FLAGS = auto()
    ONE_HOT = auto()
    BIAS = auto()
    FLOAT_INPUT = auto()
    SIGNED_INPUT = auto()
    UNSIGNED_INPUT = auto()
    ACTIVATION = auto()

    @property
    def multiplies(self) -> bool:
        return self.value > Kind.BIAS.value


class Group(NamedTuple):
    """Inputs of one layer that are alike, and so can take turns at a tap."""

    kind: Kind
    bits: int  # of each input
    inputs: int
    outputs: int
    sources: tuple[Source, ...] = ()  # in the first layer

    @property
    def entries(self) -> int:
        """How many rows of weights each input has."""
        return 1 if self.kind.multiplies else 1 << self.bits

    @property
    def weight_bits(self) -> int:
        added = 16 + (FLAGS_PER_ROW - 1).bit_length()
        return {Kind.FLAGS: added, Kind.BIAS: 32}.get(self.kind, 16)

    @property
    def row(self) -> Struct:
        return Struct(weights=Int(self.weight_bits)[self.outputs])

    @property
    def scale(self) -> Struct:
        """What brings an input to 16 bits, if it multiplies."""
        return CURVE if self.kind is Kind.ACTIVATION else RANGE

    def taps(self, fold: int) -> list[range]:
        """The inputs of each: the fewest taps that need no more than `fold` turns."""
        turns = -(-self.inputs // -(-self.inputs // fold))
        return [range(at, min(at + turns, self.inputs)) for at in range(0, self.inputs, turns)]


class Plan:
    """`shape` is the width of each layer, the outputs last.

    A small integer by itself is taken to be one-hot, a Bool to be a flag, and any other element to
    be a number. Each mover has a network. Players who take turns are `seats` at the same one.
    """

    def __init__(self, design: Design, shape: tuple[int, ...]) -> None:
        self.design, self.shape = design, shape
        self.is_continuous = design.action_field.scalar.is_float
        self.seats = 1 << (design.players - 1).bit_length() if design.turns else 1
        self.return_bits = min(design.reward.bits + 31, 64)
        self.score = Struct(returns=Int(self.return_bits)[design.players], length=UInt(31))
        self.brief_bits = max(_BRIEF_BITS // design.players, 2)
        self.brief = Struct(returns=Int(self.brief_bits)[design.players], length=UInt(_BRIEF_BITS))

    @cached_property
    def mask(self) -> Field | None:
        size = self.design.movers * self.shape[-1]
        masks = (field for field in self.design.info.fields() if field.name == "action_mask")
        return next((field for field in masks if field.offsets.size == size), None)

    @cached_property
    def choice(self) -> Struct:
        """What makes an action of the outputs. Each has two bounds, or a flag if it is allowed."""
        outputs = self.shape[-1]
        bounds = Int(32)[outputs, 2] if self.is_continuous else Bool()[outputs]
        return Struct(random=Bool(), frac=Int(8), bounds=bounds)

    @cached_property
    def layers(self) -> list[list[Group]]:
        """Each one's groups, in the order of its chain."""
        layers, groups = [], _observed(self.design, self.shape[0])
        for width, next_width in zip(self.shape, (*self.shape[1:], 0), strict=True):
            groups.append(Group(Kind.BIAS, 0, 1, width))
            layers.append(sorted(groups, key=lambda group: group.kind.value))
            groups = [Group(Kind.ACTIVATION, 32, width, next_width)]
        return layers

    @property
    def groups(self) -> list[Group]:
        return [group for layer in self.layers for group in layer]

    @property
    def folds(self) -> list[int]:
        """Those that save a tap over the one before, from the least."""
        counts = {group.inputs for group in self.groups}
        return sorted({-(-count // taps) for count in counts for taps in range(1, count + 1)})

    def terms(self, fold: int) -> int:
        """How many weights a unit adds to its sums on each clock."""
        each = sum(len(group.taps(fold)) * group.outputs for group in self.groups)
        return self.design.movers * each

    def depth(self, fold: int) -> int:
        """How many entries each member has in the deepest memory."""
        return self.seats * max(len(group.taps(fold)[0]) * group.entries for group in self.groups)


def _observed(design: Design, outputs: int) -> list[Group]:
    alike: dict[tuple[Kind, int], list[Source]] = defaultdict(list)
    for column, field in enumerate(design.obs.fields()):
        positions = range(field.offsets.size // design.movers)
        alike[_kind_of(field, design.movers)] += [Source(column, i, field) for i in positions]
    groups = []
    for (kind, bits), sources in alike.items():
        inputs = -(-len(sources) // (FLAGS_PER_ROW if kind is Kind.FLAGS else 1))
        groups.append(Group(kind, bits, inputs, outputs, tuple(sources)))
    return groups


def _kind_of(field: Field, movers: int) -> tuple[Kind, int]:
    """And its bits. No policy is let near a number that has more, but random play ignores it."""
    scalar = field.scalar
    if field.dtype.kind == "b":
        return Kind.FLAGS, FLAGS_PER_ROW
    if scalar.is_float:
        return Kind.FLOAT_INPUT, 32
    is_alone = field.shape == ((movers,) if movers > 1 else ())
    if is_alone and field.dtype.kind in "iu" and scalar.bits <= _MOST_INDEX_BITS:
        return Kind.ONE_HOT, scalar.bits
    return Kind.SIGNED_INPUT if scalar.signed else Kind.UNSIGNED_INPUT, min(scalar.bits, EXACT_BITS)


def stride(layout: Layout) -> int:
    """The bytes from one record to the next."""
    return 4 << (records.word_count(layout.bits) - 1).bit_length()


def shape_text(shape: tuple[int, ...]) -> str:
    """As `--policy` takes it."""
    return "x".join(map(str, shape[:-1])) or "linear"
