"""Fits a trial's networks into a card's, and packs them as its memory holds them."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import DeviceUnavailableError, Seat, network, records
from fpga_gym_fpga.link import Bytes
from fpga_gym_fpga.network.plan import Group, Kind, Plan, shape_text
from fpga_gym_fpga.network.tables import Table, Tables

_Values = dict[str, NDArray[Any]]


def least_shape(seats: Sequence[Seat]) -> tuple[int, ...]:
    """The smallest network that holds each seat's."""
    depth = max(len(seat.network.shape) for seat in seats)
    shapes = (_deepened(seat.network, depth).shape for seat in seats)
    return tuple(map(max, itertools.zip_longest(*map(reversed, shapes), fillvalue=1)))[::-1]


def require_fit(plan: Plan, seat: Seat, player: int) -> None:
    """Raises `DeviceUnavailableError` with the reason."""
    net = seat.network
    wanted = _deepened(net, len(plan.shape)).shape
    pairs = zip(reversed(wanted), reversed(plan.shape), strict=False)
    if len(wanted) > len(plan.shape) or any(ours > held for ours, held in pairs):
        raise DeviceUnavailableError(
            f"its network is {shape_text(plan.shape)} with {plan.shape[-1]} outputs, which cannot "
            f"hold {shape_text(net.shape)} with {net.outputs}"
        )
    if bool(seat.mask) != bool(plan.mask) or (net.scale and net.outputs != plan.shape[-1]):
        raise DeviceUnavailableError(f"its network is for {plan.shape[-1]} outputs exactly")
    if net.layers and not all(_takes(plan, seat, player, group) for group in plan.layers[0]):
        raise DeviceUnavailableError(
            "its network takes a Discrete of up to 4,096 as one-hot, booleans as flags, and "
            "float32 and integers of up to 24 bits as numbers, and nothing else"
        )


def _takes(plan: Plan, seat: Seat, player: int, group: Group) -> bool:
    """Whether the seat's network means the same by a group's elements as the card's does."""
    inputs, elements = seat.network.inputs, _elements(plan, seat, player, group)
    if group.kind.multiplies:
        is_whole = all(source.field.scalar.bits == group.bits for source in group.sources)
        return is_whole and not inputs.one_hot[elements].any()
    return bool((inputs.is_flag if group.kind is Kind.FLAGS else inputs.one_hot)[elements].all())


def pack(tables: Tables, seats: Sequence[Seat], members: range) -> Bytes:
    """The bytes of each of those members' owners. A player without a seat has the action 0.

    In a game with turns, a lone seat makes whatever move the rules ask for.
    """
    plan = tables.plan
    if plan.design.turns and len(seats) == 1:
        seats = [*seats] * plan.design.players
    data = np.zeros((len(members), plan.seats, tables.owner_bytes), np.uint8)
    for player, seat in enumerate(seats):
        net = _deepened(seat.network.part(slice(members.start, members.stop)), len(plan.shape))
        own, mover = data[:, player % plan.seats], player % plan.design.movers
        _store(own, tables.choices[mover], _choice(net))
        for number, layer in enumerate(tables.layers[mover][: len(net.layers)]):
            for group, rows, scales in layer:
                elements = _elements(plan, seat, player, group)
                _store(own, rows, {"weights": _rows(net, number, group, elements)})
                if group.kind.multiplies:
                    _store(own, scales, _scales(net, number, group, elements))
    return data.reshape(-1, tables.owner_bytes)


def _deepened(net: network.Network, depth: int) -> network.Network:
    """With layers before the last that pass their inputs on unchanged."""
    if not 0 < len(net.layers) < depth:
        return net
    members, _, count = net.layers[-1].weights.shape
    same = np.broadcast_to(np.eye(count, dtype=np.int16), (members, count, count))
    zeros = np.zeros((members, count), np.int32)
    passing = network.Layer(same, zeros, zeros[:, 0], network.Activation.LINEAR)
    extra = (passing,) * (depth - len(net.layers))
    return net._replace(layers=(*net.layers[:-1], *extra, net.layers[-1]))


def _elements(plan: Plan, seat: Seat, player: int, group: Group) -> NDArray[np.int64]:
    """Which of the seat's elements each of a group's sources is."""
    numbers = {(column, index): i for i, (column, index) in enumerate(seat.elements.tolist())}
    movers = plan.design.movers
    places = (
        (s.column, player % movers * s.field.offsets.size // movers + s.position)
        for s in group.sources
    )
    return np.array([numbers[place] for place in places], np.int64)


def _choice(net: network.Network) -> _Values:
    values = {"random": np.array([not net.layers]), "bounds": np.ones((1, net.outputs), bool)}
    if net.scale:
        fracs, lows, highs = net.scale
        values |= {"frac": fracs, "bounds": np.stack([lows, highs], axis=-1)}
    return {name: value[:, None] for name, value in values.items()}


def _rows(
    net: network.Network, number: int, group: Group, elements: NDArray[np.int64]
) -> NDArray[Any]:
    """A group's weights in that layer, as (members, entries, outputs)."""
    layer, inputs = net.layers[number], net.inputs
    weights = layer.weights.swapaxes(1, 2)
    match group.kind:
        case Kind.BIAS:
            return layer.biases[:, None]
        case Kind.ACTIVATION:
            return weights
        case Kind.FLAGS:
            return _for_each_pattern(weights[:, inputs.starts[elements]], group)
        case Kind.ONE_HOT:
            patterns = np.arange(group.entries, dtype=np.uint64)
            values = np.array([s.field.scalar.decode(patterns) for s in group.sources], np.int64)
            lows, highs = inputs.lows[elements, None], inputs.highs[elements, None]
            chosen = inputs.starts[elements, None] + values.clip(lows, highs) - lows
            return weights[:, chosen.ravel()]
    return weights[:, inputs.starts[elements]]


def _for_each_pattern(rows: NDArray[Any], group: Group) -> NDArray[Any]:
    """From a row for each flag, the sum of those that are set in each pattern of each input."""
    members, flags, outputs = rows.shape
    padded = np.pad(rows, [(0, 0), (0, group.inputs * group.bits - flags), (0, 0)])
    is_set = np.arange(group.entries)[:, None] >> np.arange(group.bits) & 1
    sums: NDArray[Any] = is_set @ padded.reshape(members, group.inputs, group.bits, outputs)
    return sums.reshape(members, -1, outputs)


def _scales(
    net: network.Network, number: int, group: Group, elements: NDArray[np.int64]
) -> _Values:
    if group.kind is Kind.ACTIVATION:
        _, _, shifts, activation = net.layers[number - 1]
        kinds = np.full((1, group.inputs), activation.value)
        return {"shift": shifts[:, None].repeat(group.inputs, axis=1), "kind": kinds}
    ranges = {"exponent": net.inputs.exponents, "low": net.inputs.lows, "high": net.inputs.highs}
    return {name: values[None, elements] for name, values in ranges.items()}


def _store(data: Bytes, table: Table, values: _Values) -> None:
    """Each value has an axis of members, and then one of entries. What it lacks is made zeros."""
    members, columns = len(data), {}
    for field in table.layout.fields():
        column = np.zeros((members, table.entries, *field.shape), field.dtype)
        if (value := values.get(field.name)) is not None:
            column[(slice(None), *map(slice, value.shape[1:]))] = value
        columns[field.name] = column.reshape(-1, *field.shape)
    packed = np.zeros((members * table.entries, table.stride // 4), "<u4")
    records.pack(table.layout.fields(), columns, packed)
    data[:, table.start : table.at(table.entries)] = packed.view(np.uint8).reshape(members, -1)
