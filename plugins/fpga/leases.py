"""Who holds which of a card's tiles."""

import threading
from collections.abc import Callable
from typing import Protocol

from fpga_gym_core import DeviceUnavailableError
from fpga_gym_fpga.protocol import TILE_LANES, tile_count


class Leases(Protocol):
    """Keeps a card's users apart. The card itself trusts them not to overlap."""

    def take(self, lanes: int) -> range:
        """Adjacent tiles that hold that many lanes, or `DeviceUnavailableError`."""

    def give_back(self, tiles: range) -> None: ...


def find_room(lanes: int, card_tiles: int, is_free: Callable[[int], bool]) -> range:
    """The first run of free tiles that holds `lanes`."""
    run = longest = free = 0
    for tile in range(card_tiles):
        run = run + 1 if is_free(tile) else 0
        if run == tile_count(lanes):
            return range(tile + 1 - run, tile + 1)
        longest, free = max(longest, run), free + (run > 0)
    raise DeviceUnavailableError(
        f"no room for {lanes} lanes: {free * TILE_LANES} of the card's {card_tiles * TILE_LANES} "
        f"are free, at most {longest * TILE_LANES} of them together"
    )


class LocalLeases:
    """Leases among the threads of one process."""

    def __init__(self, card_lanes: int) -> None:
        self._tiles = tile_count(card_lanes)
        self._taken: set[int] = set()
        self._lock = threading.RLock()  # a finalizer may give tiles back in the middle of `take`

    def take(self, lanes: int) -> range:
        with self._lock:
            tiles = find_room(lanes, self._tiles, lambda tile: tile not in self._taken)
            self._taken.update(tiles)
        return tiles

    def give_back(self, tiles: range) -> None:
        with self._lock:
            self._taken.difference_update(tiles)
