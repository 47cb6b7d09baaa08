"""What kernels are told, stated once for C++ and for the host.

Every member has eight bytes, so a struct is an array of int64 with nothing between them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Struct:
    """A member is given by its C++ type or, if it is an array, by that and its length."""

    def __init__(self, name: str, /, **members: str | tuple[str, int]) -> None:
        self._name, self._members = name, members

    def declaration(self) -> str:
        lines = (
            f"    {kind} {name};" if isinstance(kind, str) else f"    {kind[0]} {name}[{kind[1]}];"
            for name, kind in self._members.items()
        )
        return "\n".join([f"struct {self._name} {{", *lines, "};\n"])

    def listed(self, **values: Any) -> list[Any]:
        """In their order, with 0 for whatever is left out."""
        assert values.keys() <= self._members.keys()
        slots: list[Any] = []
        for name, kind in self._members.items():
            if isinstance(kind, str):
                slots.append(values.get(name, 0))
            else:
                given: Sequence[Any] = values.get(name, ())
                slots += [*given, *[0] * (kind[1] - len(given))]
        return slots

    def packed(self, **values: Any) -> NDArray[np.int64]:
        """A value is an integer, a buffer, or a double's `bits`."""
        return np.array([int(slot) for slot in self.listed(**values)], np.int64)

    def unpacked(self, slots: NDArray[np.int64]) -> dict[str, int]:
        """Of a struct that has no arrays."""
        return dict(zip(self._members, slots.tolist(), strict=True))


def bits(numbers: Any) -> NDArray[np.int64]:
    return np.asarray(numbers, np.float64).view(np.int64)


def from_bits(slot: int) -> float:
    return float(np.int64(slot).view(np.float64))


def command(columns: int, lane_arrays: int) -> Struct:
    """The first members are the arguments of `Launcher.launch`. Any array may be left out."""
    return Struct(
        "Command",
        op="int64",
        refuses_ended="int64",
        actions="const void *",
        action_dtype="int64",
        mask="const bool *",
        tally="double *",
        reward="word *",
        terminated="bool *",
        truncated="bool *",
        columns=("void *", columns),
        done="bool *",
        finals=("void *", columns),
        all_finals="int64",  # else only those of lanes that end are sure to be written
        count="int64",
        lanes=("word *", lane_arrays),  # one array with a row for each word, or one for each
        memory="word *",
        word_stride="int64",
        lane_stride="int64",
        seeds="const uint64 *",  # taken before the op
        keys="const word *",  # two for each lane, stirred in before the op
        settings="const word *",
        stride="int64",  # from one lane's settings to the next's
        desk="const Desk *",  # which then gives those two
    )


def desk(action_size: int) -> Struct:
    """It is in the GPU's memory, where a graph that was captured earlier sees a change too."""
    bounds = ("double", action_size)
    return Struct(
        "Desk",
        settings="const word *",
        stride="int64",
        complaint="Complaint *",
        lows=bounds,
        highs=bounds,
    )


COMPLAINT = Struct("Complaint", cause="uint64", lane="int64", number="int64", value="double")

MOVE = Struct(
    "Move",
    to="char *",
    source="const char *",
    to_rows="const int64 *",  # or the first `count`
    source_rows="const int64 *",
    count="int64",
    size="int64",  # of a row
    layers="int64",  # arrays that follow each other
    to_pitch="int64",  # their rows
    source_pitch="int64",
)

ELEMENT = Struct(
    "Element",
    bit="int64",  # where it is among the words of `lane_observe`
    bits="int64",
    form="int64",
    input="int64",  # the first that it feeds
    is_one_hot="int64",
    scale="double",
    low="double",
    high="double",
    guard="int64",  # its number among the network's elements, plus one, if it is guarded
    least="double",
    most="double",
)

LAYER = Struct(
    "Layer",
    weights="const Chunk *",  # (groups of eight outputs, inputs, members)
    biases="const int *",  # (outputs, members)
    shifts="const int *",
    inputs="int64",
    outputs="int64",
    activation="int64",
    is_guarded="int64",
)

SEAT = Struct(
    "Seat",
    elements="const Element *",
    element_count="int64",
    layers="const Layer *",
    layer_count="int64",
    members="int64",
    outputs="int64",
    scale="const int *",  # for each member: its frac, and then each output's low and high
    mask_bit="int64",
    mask_bits="int64",  # of each flag, or 0 if there is no mask
)

PROGRESS = Struct(
    "Progress",
    stopped="uint64",  # by the host, or by the first episode to break a guard, which sets the rest
    tickets="uint64",
    seat="int64",
    guard="int64",  # an Element's, or -1 for a layer's
    value="double",
)

TRIAL = Struct(
    "Trial",
    seats="const Seat *",
    seat_count="int64",
    looks="int64",  # whether any of them needs the observation or the infos
    turn="const Element *",  # if the seats take turns
    settings="const word *",
    stride="int64",
    seeds="const uint64 *",
    episodes="int64",
    total="int64",
    returns="double *",
    lengths="int64 *",
    progress="Progress *",
    memory="word *",  # (words, threads)
    threads="int64",
)
