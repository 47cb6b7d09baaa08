"""The host's side of one command slot: doorbells, and the confirmation of each."""

import time

from fpga_gym_core import DeviceError
from fpga_gym_fpga import protocol
from fpga_gym_fpga.link import NO_ANSWER, RESCAN, Link
from fpga_gym_fpga.protocol import DOORBELL, STATUS, Outcome, Register

STALL_SECONDS = 2.0
"""How long a card may make no progress at all. A command that progresses may take any time."""

_POLLS_PER_CHECK = 256
_MOST_RINGS = 16
_LOST = "was reset or reprogrammed, and the lanes are lost. Make a new env, and restore a snapshot."


class Watchdog:
    """Watches over one wait for a card."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._polls = 0
        self._progress: tuple[int, float] | None = None  # the card's row counter, and since when

    def is_stuck(self) -> bool:
        """Whether no lane has moved for too long. Ask after every poll."""
        self._polls += 1
        if self._polls % _POLLS_PER_CHECK:
            return False
        rows = self._link.read_register(protocol.counter_address("rows"))
        if self._progress is None or rows != self._progress[0]:
            self._progress = rows, time.monotonic()
            return False
        return time.monotonic() - self._progress[1] > STALL_SECONDS


class Slot:
    """A lease on a slot. It runs one command at a time."""

    def __init__(self, link: Link, index: int, runs_on: str) -> None:
        self._link = link
        self._index = index
        self._runs_on = runs_on
        self._unconfirmed = False
        self._watchdog = Watchdog(link)
        # The last holder may have died with a command pending.
        status = self._idle_status()
        self._old_epoch: int | None = STATUS.field("epoch", status)
        self._epoch = self._old_epoch % (STATUS.limit("epoch") - 1) + 1
        self._doorbell = DOORBELL.pack(seq=STATUS.field("seq", status))
        # A lease goes through the queue, so it also outlasts commands on these lanes from others.
        self.ring(protocol.OP_LEASE)
        self.wait()
        self._old_epoch = None

    @property
    def seq(self) -> int:
        """The number of the latest command."""
        return DOORBELL.field("seq", self._doorbell)

    def ring(self, op: int, *, masked: bool = False) -> None:
        """Starts the next command. The one before it must have been waited for."""
        seq = (self.seq + 1) % DOORBELL.limit("seq")
        self._unconfirmed, self._watchdog = True, Watchdog(self._link)
        self._doorbell = DOORBELL.pack(
            op=op, masked=masked, seq=seq, epoch=self._epoch, slot=self._index
        )
        self._link.write_register(Register.DOORBELL, self._doorbell)

    def done(self, timeout: float = 0.0) -> bool:
        """Whether `wait` has no command left to wait for, after polling for `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while self._poll() is None:
            if time.monotonic() >= deadline:
                return False
        return True

    def wait(self) -> None:
        """Returns once the card confirms the latest command, ringing again if it never heard."""
        for _ in range(_MOST_RINGS):
            status = self._idle_status()
            epoch, seq = STATUS.field("epoch", status), STATUS.field("seq", status)
            if (epoch, seq) == (self._epoch, self.seq):
                is_news, self._unconfirmed = self._unconfirmed, False
                if is_news and (outcome := STATUS.field("outcome", status)):
                    raise self._failure(f"refused a command: {Outcome(outcome).name}")
                return
            if epoch == 0 != self._old_epoch:
                raise self._failure(_LOST)
            if epoch not in (self._epoch, self._old_epoch):
                raise self._failure("has leased these lanes to someone else")
            self._link.write_register(Register.DOORBELL, self._doorbell)
        raise self._failure("does not take commands")

    def _status(self) -> int:
        status = self._link.read_register(Register.STATUS + 4 * self._index)
        if status == NO_ANSWER:
            raise self._failure(f"has stopped answering. {RESCAN}")
        if status >> sum(STATUS.widths.values()):  # no design of ours sets these bits
            raise self._failure(_LOST)
        return status

    def _idle_status(self) -> int:
        """The status once nothing is pending."""
        while (status := self._poll()) is None:
            pass
        return status

    def _poll(self) -> int | None:
        """The status, or None while a command is pending on a card that makes progress."""
        status = self._status()
        if STATUS.field("outcome", status) != Outcome.PENDING:
            return status
        if self._watchdog.is_stuck():
            raise self._failure("is stuck: a command is pending and no lane moves")
        return None

    def _failure(self, what: str) -> DeviceError:
        return DeviceError(f"{self._runs_on} {what}")
