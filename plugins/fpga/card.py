"""A card behind a link: what it says of itself, and the way to its lanes."""

import numpy as np

from fpga_gym_core import Design, DeviceUnavailableError, OutdatedBuildError, Request, Trial
from fpga_gym_fpga import protocol
from fpga_gym_fpga.identity import Identity
from fpga_gym_fpga.lanes import CardLanes
from fpga_gym_fpga.leases import Leases
from fpga_gym_fpga.link import NO_ANSWER, RESCAN, Link
from fpga_gym_fpga.network.rounds import play
from fpga_gym_fpga.protocol import Register
from fpga_gym_hardware.fingerprints import fingerprint

BUILD = "Run `{}`, and program the card with the result."

_HAS_NETWORK, _HAS_FOLD = 3, 4  # the first protocols with those registers


class Card:
    """Any number of batches in one process may share one."""

    def __init__(self, link: Link, runs_on: str, pci_ids: str | None = None) -> None:
        self.link = link
        self.runs_on = runs_on
        self._pci_ids = pci_ids
        self.identity = _identify(link, runs_on)
        if (version := self.identity.version) != protocol.VERSION:
            raise self._outdated(
                f"speaks protocol {version} and this driver speaks {protocol.VERSION}"
            )
        self.leases = Leases(self.identity.lanes)

    def open(self, request: Request) -> CardLanes:
        """Leases lanes, or raises `DeviceUnavailableError` with the reason."""
        self.require(request.design)
        return CardLanes(self, request)

    def evaluate(self, trial: Trial) -> str:
        """Plays it, or raises `DeviceUnavailableError` with the reason."""
        self.require(trial.design)
        play(self, trial)
        return self.runs_on

    def require(self, design: Design) -> None:
        """Raises `DeviceUnavailableError` unless the card holds this build of that design."""
        name = design.name
        if self.identity.env != name:
            raise DeviceUnavailableError(f"{self.runs_on} holds {self.identity.env}, not {name}")
        held, installed = self.identity.fingerprint, fingerprint(design)
        if held != installed:
            raise self._outdated(
                f"holds a {name} built from other sources "
                f"({held.hex()[:8]}, and these are {installed.hex()[:8]})",
                design,
            )

    def counters(self) -> dict[str, int]:
        """Each counter since the card's reset, modulo 2**32."""
        return {
            name: self.link.read_register(protocol.counter_address(name))
            for name in protocol.COUNTERS
        }

    def _outdated(self, why: str, design: Design | None = None) -> OutdatedBuildError:
        command = self.identity.build_command(self._pci_ids, design)
        return OutdatedBuildError(f"{self.runs_on} {why}. {BUILD.format(command)}")


def _identify(link: Link, runs_on: str) -> Identity:
    def text(register: Register, size: int = protocol.TEXT_BYTES) -> bytes:
        words = (link.read_register(register + i) for i in range(0, size, 4))
        return b"".join(word.to_bytes(4, "little") for word in words)

    magic = link.read_register(Register.MAGIC)
    if magic == NO_ANSWER:
        raise DeviceUnavailableError(f"{runs_on} does not answer. {RESCAN}")
    if magic != protocol.MAGIC:
        raise DeviceUnavailableError(
            f"{runs_on} holds no fpga-gym design (it reads {magic:#010x}). "
            + BUILD.format("fpga-gym build")
        )
    identity = Identity(
        env=text(Register.ENV).rstrip(b"\0").decode(errors="replace"),
        fingerprint=text(Register.FINGERPRINT),
        lanes=link.read_register(Register.LANES),
        units=link.read_register(Register.UNITS),
        bus_bits=link.read_register(Register.BUS_BITS),
        latency=link.read_register(Register.LATENCY),
        clock_khz=link.read_register(Register.CLOCK_KHZ),
        version=link.read_register(Register.VERSION),
    )
    if identity.version not in range(_HAS_NETWORK, protocol.VERSION + 1):
        return identity  # every protocol has those, and to read another may be a bus error
    widths = text(Register.NETWORK, 2 * protocol.MAX_LAYERS)
    identity = identity._replace(
        network=tuple(filter(None, np.frombuffer(widths, "<u2").tolist())),
        own_words=link.read_register(Register.OWN_WORDS),
    )
    if identity.version < _HAS_FOLD:
        return identity
    fold, members = map(link.read_register, (Register.FOLD, Register.MEMBERS))
    return identity._replace(fold=fold, members=members)
