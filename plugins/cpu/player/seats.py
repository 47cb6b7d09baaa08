"""Lays a network out in the order in which network.h reads it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Design, Seat, network
from fpga_gym_cpu.layout import column_starts, element_bits
from fpga_gym_cpu.player import structs

MAY_FUSE = True
"""Whether to use VNNI where there is any. It changes no result."""

_MOST_LANES = 16


def pack_seat(design: Design, seat: Seat) -> structs.Seat:
    """Numbers are multiplied. Each one-hot element, and each flag that is set, adds a row."""
    net, inputs = seat.network, seat.network.inputs
    columns, indexes = seat.elements.T
    strides = np.array([element_bits(column) for column in design.columns])
    firsts = 32 * np.array(column_starts(design))
    bits = firsts[columns] + indexes * strides[columns]
    is_flag = inputs.is_flag & (strides[columns] == 1)
    is_number = ~is_flag & ~inputs.one_hot
    row_counts = np.where(is_number, 0, inputs.widths)
    rows = np.cumsum(row_counts) - row_counts

    def element(i: Any, count: int = 0) -> structs.Element:
        """With a `count`, it stands for that many flags."""
        scalar = design.columns[columns[i]].scalar
        place = bits[i], count or scalar.bits, scalar.signed, scalar.is_float
        facts = *place, inputs.lows[i], inputs.highs[i], rows[i]
        return structs.Element(*map(int, facts), 2.0 ** inputs.exponents[i])

    numbers, hot = ([*map(element, np.flatnonzero(kind))] for kind in (is_number, inputs.one_hot))
    flags = [element(run[0], len(run)) for run in _runs(np.flatnonzero(is_flag), bits)]
    words, layers, added = _words(net, np.repeat(is_number, inputs.widths))
    mask_column, mask_index = seat.mask or (0, 0)
    return structs.Seat(
        number_count=len(numbers),
        hot_count=len(hot),
        flag_count=len(flags),
        guard_count=len(inputs.guarded),
        safe_size=np.minimum(-inputs.lows, inputs.highs)[[*inputs.guarded]].min(initial=2**16),
        layer_count=len(layers),
        outputs=net.outputs,
        is_continuous=net.scale is not None,
        is_shared=net.members == 1,
        may_fuse=MAY_FUSE,
        word_count=words.shape[1],
        row_count=added.shape[1],
        row_width=added.shape[2],
        widest=max(len(numbers), *net.shape) + _MOST_LANES,
        mask_bit=firsts[mask_column] + mask_index * strides[mask_column],
        mask_stride=strides[mask_column] if seat.mask else 0,
    ).point(
        numbers=structs.array(numbers),
        hot=structs.array(hot),
        flags=structs.array(flags),
        guards=structs.array([*map(element, inputs.guarded)]),
        layers=structs.array(layers),
        words=words,
        rows=added,
    )


def pack_turn(design: Design) -> structs.Element:
    """Where a game with turns shows the player to move."""
    column = design.column_named("info.player")
    assert column is not None
    bits = min(design.columns[column].scalar.bits, 32)
    return structs.Element(32 * column_starts(design)[column], bits)


def _runs(chosen: NDArray[Any], bits: NDArray[Any]) -> list[NDArray[Any]]:
    """Those elements, cut wherever one does not follow the last in the same word."""
    places = bits[chosen]
    cuts = np.flatnonzero((np.diff(places) != 1) | (places[1:] % 32 == 0)) + 1
    return np.split(chosen, cuts) if len(chosen) else []


def _words(
    net: network.Network, multiplied: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], list[structs.Layer], NDArray[np.int16]]:
    """Each member's words, the layers' sizes, and each member's rows."""
    parts: list[NDArray[Any]] = [np.zeros((0, net.members), np.int32)]  # each with members last
    layers, rows = [], np.zeros((1, 0, 0), np.int16)
    for number, (weights, biases, shifts, activation) in enumerate(net.layers):
        weights = np.moveaxis(weights, 0, -1)
        if number == 0:
            rows = np.ascontiguousarray(_padded(weights[:, ~multiplied], _MOST_LANES, 1).T)
            weights = weights[:, multiplied]
        halves = _padded(weights, 2, 2).astype(np.int32)
        pairs = halves[:, ::2] & 0xFFFF | halves[:, 1::2] << 16
        outputs, count, _ = pairs.shape
        # For each two outputs: their biases, and then their weights for each pair of inputs.
        both = np.concatenate([_padded(biases.T[:, None], 2, 1), pairs], axis=1)
        parts += [shifts, both.reshape(-1, 2, count + 1, net.members).swapaxes(1, 2)]
        layers.append(structs.Layer(count, outputs, activation, number in net.guarded))
    if net.scale:
        fracs, lows, highs = net.scale
        parts += [(2.0**-fracs).astype(np.float32).view(np.int32), np.stack([lows.T, highs.T], 1)]
    words = np.concatenate([part.reshape(-1, net.members) for part in parts], dtype=np.int32)
    return np.ascontiguousarray(words.T), layers, rows


def _padded(array: NDArray[Any], down: int, across: int) -> NDArray[Any]:
    """With zeros, to those multiples along the first two of three axes."""
    rows, columns, members = array.shape
    result = np.zeros((rows + -rows % down, columns + -columns % across, members), array.dtype)
    result[:rows, :columns] = array
    return result
