"""A kind of real card as a device: choosing a card, its leases, and its bid in `auto`."""

import contextlib
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from fpga_gym_core import (
    Bid,
    Device,
    DeviceError,
    DeviceUnavailableError,
    OutdatedBuildError,
    Rehearsal,
    Request,
    Status,
    Trial,
)
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.lanes import CardLanes
from fpga_gym_fpga.link import Link
from fpga_gym_fpga.pcie import sysfs
from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_fpga.pcie.leases import NodeLeases
from fpga_gym_fpga.pcie.nodes import Node
from fpga_gym_fpga.rtl import bar_to_network
from fpga_gym_kit.rates import faster_than_cpu

T = TypeVar("T")


class PcieLink(Link, Protocol):
    runs_on: str
    folder: Path  # the card's, in sysfs
    user: Node  # that all of the card's users open, and so can lock

    def close(self) -> None: ...


class PcieCard(Card):
    """A connection to a card. Each batch has its own."""

    link: PcieLink

    def __init__(self, link: PcieLink) -> None:
        try:
            super().__init__(link, link.runs_on, sysfs.pci_ids(link.folder))
        except BaseException:
            link.close()
            raise
        self.leases = NodeLeases(link.user, self.identity.lanes)

    def close(self) -> None:
        self.link.close()


class PcieLanes(CardLanes):
    card: PcieCard

    def close(self) -> None:
        super().close()
        self.card.close()  # a card cannot be programmed safely while its nodes are open


class PcieDevice(Device):
    """`name:N` is one card, and `name` is the first that holds the env and has room."""

    @abstractmethod
    def folders(self) -> dict[int, Path]:
        """Each card's folder in sysfs, by its N. Every `make_vec` asks, so this must be quick."""

    @abstractmethod
    def why_no_cards(self) -> str: ...

    @abstractmethod
    def link(self, index: int) -> PcieLink:
        """Raises `DeviceUnavailableError` if that card's files cannot be opened."""

    @abstractmethod
    def on_the_bus(self) -> list[Path]:
        """The folder of each PCI device that is, or could be made, such a card."""

    @abstractmethod
    def host_finding(self) -> Finding:
        """What `doctor` checks before any card."""

    def is_present(self) -> bool:
        """Whether there is any sign of such a card."""
        return bool(self.folders() or self.on_the_bus())

    def chosen(self, index: int | None) -> list[int]:
        """That card, or with None every card. Never none."""
        if not (indexes := list(self.folders())):
            raise DeviceUnavailableError(f"{self.why_no_cards()}. `fpga-gym doctor` says why.")
        if index is not None and index not in indexes:
            known = ", ".join(f"{self.name}:{other}" for other in indexes)
            raise DeviceUnavailableError(
                f"there is no {self.name}:{index}. The cards are: {known}."
            )
        return indexes if index is None else [index]

    def connect(self, index: int) -> PcieCard:
        return PcieCard(self.link(index))

    def open(self, request: Request) -> CardLanes:
        return self._on_first(request.index, lambda index: self._open_on(index, request))

    def bid(self, rehearsal: Rehearsal) -> Bid:
        return self._on_first(None, lambda index: self._bid_of(index, rehearsal))

    def evaluate(self, trial: Trial) -> str | None:
        if bar_to_network(trial.design):
            return None

        def evaluate_on(index: int) -> str:
            with contextlib.closing(self.connect(index)) as card:
                return card.evaluate(trial)

        return self._on_first(trial.index, evaluate_on)

    def status(self) -> list[Status]:
        try:
            return [self._status_of(index) for index in self.chosen(None)]
        except DeviceUnavailableError as error:
            return [Status(self.name, False, str(error))]

    def _on_first(self, chosen: int | None, attempt: Callable[[int], T]) -> T:
        """With the first of the chosen cards that does not refuse."""
        refusals = []
        for index in self.chosen(chosen):
            try:
                return attempt(index)
            except DeviceUnavailableError as error:
                refusals.append(error)
        outdated = any(isinstance(error, OutdatedBuildError) for error in refusals)
        kind = OutdatedBuildError if outdated else DeviceUnavailableError
        raise kind("; ".join(map(str, refusals)))

    def _open_on(self, index: int, request: Request) -> PcieLanes:
        card = self.connect(index)
        try:
            card.require(request.design)
            return PcieLanes(card, request)
        except BaseException:
            card.close()
            raise

    def _bid_of(self, index: int, rehearsal: Rehearsal) -> Bid:
        with contextlib.closing(self.connect(index)) as card:
            card.require(rehearsal.request.design)
        facts = [card.runs_on, repr(card.identity), sysfs.link_facts(card.link.folder)]
        bid = faster_than_cpu(card.runs_on, facts, rehearsal)
        self._open_on(index, rehearsal.request).close()  # if it has no room, the next card may
        return bid

    def _status_of(self, index: int) -> Status:
        try:
            with contextlib.closing(self.connect(index)) as card:
                free, held = sum(card.leases.room()), card.identity
                if installed := held.installed():
                    card.require(installed[1])
        except DeviceError as error:
            return Status(f"{self.name}:{index}", False, str(error))
        detail = f"{held.env}, {free:,} of {held.lanes:,} lanes free"
        return Status(card.runs_on, True, ", ".join([detail, *held.extras()]))
