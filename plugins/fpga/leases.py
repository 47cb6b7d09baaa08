"""Who holds which of a card's tiles. The card itself trusts its users not to overlap."""

import itertools
import threading

from fpga_gym_core import DeviceUnavailableError
from fpga_gym_fpga.protocol import TILE_LANES, tile_count


class Leases:
    """Keeps the threads of one process apart."""

    def __init__(self, card_lanes: int) -> None:
        self._tiles = tile_count(card_lanes)
        self._taken: set[int] = set()
        self._lock = threading.RLock()  # a finalizer may give tiles back in the middle of `take`

    def take(self, lanes: int) -> range:
        """Adjacent tiles that hold that many lanes, or `DeviceUnavailableError`."""
        while not self._claim(tiles := self._find_room(lanes)):
            pass  # someone else was quicker
        return tiles

    def take_network(self) -> range:
        """The network and its memories, as if they were one more tile after the last."""
        if not self._claim(tiles := range(self._tiles, self._tiles + 1)):
            raise DeviceUnavailableError("its network is playing for someone else")
        return tiles

    def give_back(self, tiles: range) -> None:
        with self._lock:
            self._taken.difference_update(tiles)

    def room(self) -> list[int]:
        """The lanes in each run of free tiles."""
        return [len(run) * TILE_LANES for run in self._free_runs()]

    def _find_room(self, lanes: int) -> range:
        needed = tile_count(lanes)
        for run in self._free_runs():
            if len(run) >= needed:
                return run[:needed]
        sizes = self.room()
        raise DeviceUnavailableError(
            f"no room for {lanes} lanes: {sum(sizes)} of the card's {self._tiles * TILE_LANES} "
            f"are free, at most {max(sizes, default=0)} of them together"
        )

    def _free_runs(self) -> list[range]:
        groups = itertools.groupby(range(self._tiles), self._is_free)
        runs = (list(run) for is_free, run in groups if is_free)
        return [range(run[0], run[-1] + 1) for run in runs]

    def _claim(self, tiles: range) -> bool:
        """Takes all of them or none."""
        with self._lock:
            if is_ours := self._taken.isdisjoint(tiles) and self._reserve(tiles):
                self._taken.update(tiles)
        return is_ours

    def _is_free(self, tile: int) -> bool:
        return tile not in self._taken

    def _reserve(self, tiles: range) -> bool:
        """Keeps them from other processes, if any can reach the card."""
        return True
