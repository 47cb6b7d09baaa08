"""The `xdma` device."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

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
from fpga_gym_fpga.rtl import bar_to_network
from fpga_gym_fpga.xdma import sysfs
from fpga_gym_fpga.xdma.leases import NodeLeases
from fpga_gym_fpga.xdma.link import XdmaLink
from fpga_gym_fpga.xdma.nodes import card_indexes, node_folder
from fpga_gym_kit.rates import faster_than_cpu

T = TypeVar("T")


class XdmaCard(Card):
    """A connection to card `index`. Each batch has its own."""

    link: XdmaLink

    def __init__(self, index: int) -> None:
        link = XdmaLink(index)
        try:
            super().__init__(link, link.runs_on, sysfs.pci_ids(index))
        except BaseException:
            link.close()
            raise
        self.leases = NodeLeases(link.user, self.identity.lanes)

    def close(self) -> None:
        self.link.close()


class XdmaLanes(CardLanes):
    card: XdmaCard

    def close(self) -> None:
        super().close()
        self.card.close()  # a card cannot be programmed safely while its nodes are open


class XdmaDevice(Device):
    """`xdma:N` is one card, and `xdma` is the first that holds the env and has room."""

    name = "xdma"
    auto_rank = 10

    def open(self, request: Request) -> CardLanes:
        return _on_first(request.index, lambda index: _open_on(index, request))

    def bid(self, rehearsal: Rehearsal) -> Bid:
        return _on_first(None, lambda index: _bid_of(index, rehearsal))

    def evaluate(self, trial: Trial) -> str | None:
        if bar_to_network(trial.design):
            return None

        def evaluate_on(index: int) -> str:
            with contextlib.closing(XdmaCard(index)) as card:
                return card.evaluate(trial)

        return _on_first(trial.index, evaluate_on)

    def status(self) -> list[Status]:
        try:
            return [_status_of(index) for index in chosen_cards(None)]
        except DeviceUnavailableError as error:
            return [Status(self.name, False, str(error))]


def chosen_cards(index: int | None) -> list[int]:
    """That card, or with None every card. Never none."""
    indexes = card_indexes()
    if not indexes:
        raise DeviceUnavailableError(
            f"no XDMA driver has made nodes in {node_folder()}. `fpga-gym doctor` says why."
        )
    if index is not None and index not in indexes:
        known = ", ".join(f"xdma:{other}" for other in indexes)
        raise DeviceUnavailableError(f"there is no xdma:{index}. The cards are: {known}.")
    return indexes if index is None else [index]


def _on_first(chosen: int | None, attempt: Callable[[int], T]) -> T:
    """With the first of the chosen cards that does not refuse."""
    refusals = []
    for index in chosen_cards(chosen):
        try:
            return attempt(index)
        except DeviceUnavailableError as error:
            refusals.append(error)
    outdated = any(isinstance(error, OutdatedBuildError) for error in refusals)
    kind = OutdatedBuildError if outdated else DeviceUnavailableError
    raise kind("; ".join(map(str, refusals)))


def _open_on(index: int, request: Request) -> XdmaLanes:
    card = XdmaCard(index)
    try:
        card.require(request.design)
        return XdmaLanes(card, request)
    except BaseException:
        card.close()
        raise


def _bid_of(index: int, rehearsal: Rehearsal) -> Bid:
    with contextlib.closing(XdmaCard(index)) as card:
        card.require(rehearsal.request.design)
    facts = [card.runs_on, repr(card.identity), sysfs.link_facts(index)]
    bid = faster_than_cpu(card.runs_on, facts, rehearsal)
    _open_on(index, rehearsal.request).close()  # if it has no room, the next card may
    return bid


def _status_of(index: int) -> Status:
    try:
        with contextlib.closing(XdmaCard(index)) as card:
            free, held = sum(card.leases.room()), card.identity
            if installed := held.installed():
                card.require(installed[1])
    except DeviceError as error:
        return Status(f"xdma:{index}", False, str(error))
    detail = f"{held.env}, {free:,} of {held.lanes:,} lanes free"
    return Status(card.runs_on, True, ", ".join([detail, *held.extras()]))
