"""An env's records as they cross the link, and their conversion to and from arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Columns, Design, Field, Float32
from fpga_gym_fpga.link import Bytes
from fpga_gym_fpga.protocol import MIN_DESCRIPTOR_BYTES, MIN_MEMORY_BYTES, TILE_LANES, Region
from fpga_gym_hardware.translated import staging_of

_WHOLE_BITS = (8, 16, 32, 64)


class Table:
    """Records that arrived in pieces: each piece has some consecutive bytes of every record."""

    def __init__(self, pieces: Sequence[Bytes], count: int) -> None:
        self._pieces = pieces
        self._count = count

    def take(self, start: int, size: int) -> Bytes:
        """A fresh copy of those bytes, with a row for each record."""
        out = np.empty((*self._pieces[0].shape[:-1], size), np.uint8)
        offset = -start
        for piece in self._pieces:
            low, high = max(offset, 0), min(offset + piece.shape[-1], size)
            if low < high:
                # As one opaque item, a record's bytes are copied together and not one by one.
                item, part = f"V{high - low}", piece[..., low - offset : high - offset]
                out[..., low:high].view(item)[:] = part.view(item)
            offset += piece.shape[-1]
        return out.reshape(-1, size)[: self._count]


class Wire:
    """The sizes and layouts that docs/card/protocol.md derives from an env's description."""

    def __init__(self, design: Design) -> None:
        self._action = design.action_field
        obs_bytes = _bytes_of(design.obs.bits)
        sight_bytes = obs_bytes + _bytes_of(design.info.bits)
        reward = Float32()[design.reward_shape] if design.reward_shape else Float32()
        self._reward = _FieldReader(reward.fields()[0], sight_bytes)
        self._columns = [
            *(_FieldReader(field, 0) for field in design.obs.fields()),
            *(_FieldReader(field, obs_bytes) for field in design.info.fields()),
        ]
        self._sight_bytes = sight_bytes
        self.final_bytes = sight_bytes + 4 * (staging_of(design) is not None)
        """Where lanes finish in any order, each one's number follows its sight."""
        self.strides = {
            Region.DESCRIPTORS: max(_stride_of(32 + design.settings.bits), MIN_DESCRIPTOR_BYTES),
            Region.ACTIONS: _stride_of(design.action.bits),
            Region.MASK: 1,
            Region.SEEDS: 8,
            Region.OWN: _stride_of(32 * len(design.own_words)),
            Region.LANES: _stride_of(32 * design.register_words),
            Region.RESULTS: sight_bytes + 4 * design.players + 1,
            Region.FINALS: _stride_of(8 * self.final_bytes),
        }
        """The bytes of a record: a slot's among the descriptors, and elsewhere a lane's."""
        self.lane_parts = {Region.LANES: slice(design.register_words)}
        """Which of a lane's words each region has."""
        if words := design.memory_words:
            self.strides[Region.MEMORY] = max(_stride_of(32 * words), MIN_MEMORY_BYTES)
            self.lane_parts[Region.MEMORY] = slice(design.register_words, None)
        size = self.strides[Region.RESULTS]
        self.result_widths = [1 << i for i in reversed(range(size.bit_length())) if size >> i & 1]
        """A result is cut into columns by the binary digits of its size."""

    def address(self, region: Region, tile: int) -> int:
        """Where a tile's records begin."""
        records = tile if region is Region.DESCRIPTORS else tile * TILE_LANES
        return region.address + records * self.strides[region]

    def descriptor(self, count: int, settings: bytes) -> Bytes:
        return np.frombuffer(bytearray(count.to_bytes(4, "little") + settings), np.uint8)

    def actions(self, actions: NDArray[Any]) -> Bytes:
        bits, stride = self._action.scalar.bits, self.strides[Region.ACTIONS]
        elements = actions.reshape(len(actions), -1)
        if elements.dtype.kind == "f":
            elements = elements.view(np.uint32)
        if elements.shape[1] == 1:
            packed = elements.astype(f"<u{stride}")  # the card ignores the bits above the action
        elif bits in _WHOLE_BITS:
            packed = elements.astype(f"<u{bits // 8}")
        else:
            digits = (elements[..., None] >> np.arange(bits) & 1).astype(np.uint8)
            packed = np.packbits(digits.reshape(len(actions), -1), axis=1, bitorder="little")
        return padded(packed.view(np.uint8), stride)

    def results(self, data: Bytes, count: int) -> Table:
        """The records in whole tiles of `Region.RESULTS`."""
        tiles = data.reshape(-1, self.strides[Region.RESULTS] * TILE_LANES)
        pieces, start = [], 0
        for width in self.result_widths:
            piece = tiles[:, start * TILE_LANES : (start + width) * TILE_LANES]
            pieces.append(piece.reshape(len(tiles), TILE_LANES, width))
            start += width
        return Table(pieces, count)

    def finals(self, data: Bytes) -> Table:
        """The rows of `Region.FINALS`, in the order of their lanes."""
        if self.final_bytes > self._sight_bytes:
            numbers = data[:, self._sight_bytes : self.final_bytes].copy().view("<u4")
            data = data[np.argsort(numbers[:, 0])]
        return Table([data], len(data))

    def columns(self, records: Table) -> Columns:
        """The observations and infos in results or in finals."""
        return tuple(reader.read(records) for reader in self._columns)

    def reward(self, results: Table) -> NDArray[np.float32]:
        return self._reward.read(results)

    def flags(self, results: Table) -> Bytes:
        return results.take(self.strides[Region.RESULTS] - 1, 1)[:, 0]


def padded(rows: Bytes, size: int) -> Bytes:
    """The rows, filled out with zeros to `size` bytes each."""
    if rows.shape[1] == size:
        return rows
    out = np.zeros((len(rows), size), np.uint8)
    out[:, : rows.shape[1]] = rows
    return out


class _FieldReader:
    """Takes one field out of every record, with no Python loop over its elements."""

    def __init__(self, field: Field, first_byte: int) -> None:
        self._field = field
        bits = field.scalar.bits
        skipped = int(field.offsets.min()) // 8
        self._offsets = field.offsets.ravel() - 8 * skipped
        self._start = first_byte + skipped
        self._size = _bytes_of(int(self._offsets.max()) + bits)
        dense = np.array_equal(self._offsets, bits * np.arange(self._offsets.size))
        if dense and bits in _WHOLE_BITS:
            self._decode = self._whole_bytes
        elif dense and bits == 1 and not field.scalar.signed:
            self._decode = self._single_bits
        else:
            self._decode = self._any_bits

    def read(self, records: Table) -> NDArray[Any]:
        data = records.take(self._start, self._size)
        values = self._decode(data).astype(self._field.dtype, order="C", copy=False)
        return values.reshape(len(data), *self._field.shape)

    def _whole_bytes(self, data: Bytes) -> NDArray[Any]:
        scalar = self._field.scalar
        kind = "f" if scalar.dtype.kind == "f" else "i" if scalar.signed else "u"
        return data.view(f"<{kind}{scalar.bits // 8}")

    def _single_bits(self, data: Bytes) -> NDArray[Any]:
        return np.unpackbits(data, axis=1, count=self._offsets.size, bitorder="little").view(bool)

    def _any_bits(self, data: Bytes) -> NDArray[Any]:
        words = padded(data, self._size // 8 * 8 + 16).view("<u8")
        index, shift = self._offsets // 64, (self._offsets % 64).astype(np.uint64)
        # NumPy's shift by 64 gives zero, as an element at the start of a word needs.
        patterns = words[:, index] >> shift | words[:, index + 1] << 64 - shift
        scalar = self._field.scalar
        return scalar.decode(patterns & np.uint64((1 << scalar.bits) - 1))


def _bytes_of(bits: int) -> int:
    return (bits + 7) // 8


def _stride_of(bits: int) -> int:
    return 1 << (_bytes_of(bits) - 1).bit_length()
