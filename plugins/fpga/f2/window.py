"""Blocks through BAR4. hardware/boards/aws/window.sv is the other side, and says why it is there.

The host fills or empties a buffer, and orders the card to move it to or from its memory.
"""

import contextlib
import fcntl
import threading
from collections.abc import Iterator

from fpga_gym_core import DeviceError
from fpga_gym_fpga.f2.bar import Bar
from fpga_gym_fpga.link import NO_ANSWER, RESCAN, Bytes, Link, pages
from fpga_gym_fpga.protocol import Word
from fpga_gym_fpga.slot import Watchdog

BEAT_BYTES = 64
WINDOW_BYTES = 256 * BEAT_BYTES
CONTROL = WINDOW_BYTES
"""The offset that takes an order, and gives the receipt."""
BAR_BYTES = 2 * WINDOW_BYTES

ORDER = Word(address=41, last=14, to_card=1, tag=8)
RECEIPT = Word(tag=8, pending=1, refused=1)

_MOST_ORDERS = 16


class Window:
    """A card has one, so its users take turns. `link` is for its registers."""

    def __init__(self, bar: Bar, link: Link, runs_on: str) -> None:
        self._bar, self._link, self._runs_on = bar, link, runs_on
        self._copy = pages(WINDOW_BYTES)  # so that the BAR is only ever used in whole beats
        self._lock = threading.Lock()

    def read(self, address: int, out: Bytes) -> None:
        for at, piece in _pieces(address, out):
            used, beats = _spans(at, piece.size)
            with self._turn() as tag:
                self._move(at, piece.size, tag, to_card=False)
                self._bar.read(beats.start, self._copy[beats])
                piece[:] = self._copy[used]

    def write(self, address: int, data: Bytes) -> None:
        for at, piece in _pieces(address, data):
            used, beats = _spans(at, piece.size)
            with self._turn() as tag:
                self._copy[used] = piece
                self._bar.write(beats.start, self._copy[beats])
                self._move(at, piece.size, tag, to_card=True)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[int]:
        """Gives the next order's tag. That is never 0, which a reset leaves."""
        with self._lock:
            try:
                fcntl.flock(self._bar.node, fcntl.LOCK_EX)
                # The last user may have died, or been interrupted, with an order pending.
                yield RECEIPT.field("tag", self._settled()) % (RECEIPT.limit("tag") - 1) + 1
            finally:
                fcntl.flock(self._bar.node, fcntl.LOCK_UN)

    def _move(self, address: int, size: int, tag: int, *, to_card: bool) -> None:
        """Returns once it is done. A doorbell takes another port, and could overtake the data."""
        last = (address + size - 1) % WINDOW_BYTES
        high, low = divmod(ORDER.pack(address=address, last=last, to_card=to_card, tag=tag), 2**32)
        for _ in range(_MOST_ORDERS):
            self._bar.store(CONTROL, low)
            self._bar.store(CONTROL + 4, high)
            if RECEIPT.field("tag", receipt := self._settled()) == tag:
                if RECEIPT.field("refused", receipt):
                    raise self._failure(f"refused {size} bytes at {address:#x}")
                return
        raise self._failure("does not take transfers")

    def _settled(self) -> int:
        """The receipt once no order is pending. One for the lanes waits for any command."""
        watchdog = Watchdog(self._link)
        while True:
            if (receipt := self._bar.load(CONTROL)) == NO_ANSWER:
                raise self._failure(f"has stopped answering. {RESCAN}")
            if not RECEIPT.field("pending", receipt):
                return receipt
            if watchdog.is_stuck():
                raise self._failure("is stuck: a transfer is pending and no lane moves")

    def _failure(self, what: str) -> DeviceError:
        return DeviceError(f"{self._runs_on} {what}")


def _pieces(address: int, block: Bytes) -> Iterator[tuple[int, Bytes]]:
    """A block in parts that each fit the window, with their addresses."""
    while block.size:
        room = WINDOW_BYTES - address % WINDOW_BYTES
        yield address, block[:room]
        address, block = address + room, block[room:]


def _spans(address: int, size: int) -> tuple[slice, slice]:
    """Where a piece lies in the window, and the whole beats around that."""
    start = address % WINDOW_BYTES
    stop = start + size
    return slice(start, stop), slice(start - start % BEAT_BYTES, stop + -stop % BEAT_BYTES)
