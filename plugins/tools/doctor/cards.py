"""What `doctor` finds of the XDMA driver and of each card."""

import contextlib
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

from fpga_gym_core import Design, DeviceError, DeviceUnavailableError, Request
from fpga_gym_fpga.lanes import CardLanes
from fpga_gym_fpga.link import pages
from fpga_gym_fpga.protocol import Region, Register
from fpga_gym_fpga.wire import Wire
from fpga_gym_fpga.xdma import sysfs
from fpga_gym_fpga.xdma.device import XdmaCard, chosen_cards
from fpga_gym_fpga.xdma.findings import Finding
from fpga_gym_fpga.xdma.link import XdmaLink
from fpga_gym_fpga.xdma.nodes import card_indexes
from fpga_gym_tools.doctor.selftest import median_seconds, self_test

_NO_ROOM = "every lane is leased. Try again when a job has ended."
_ADVICE = (
    "Check the card's cooling and power, and build with a lower --clock-mhz. If runs_on='sim' "
    "differs too, report a bug."
)


def is_present() -> bool:
    """Whether there is any sign of a card: on the bus, or a driver for one."""
    return bool(sysfs.pci_facts() or (sysfs.ROOT / "class/xdma").is_dir() or card_indexes())


def findings(chosen: int | None) -> Iterator[tuple[str, Finding]]:
    yield "host", (driver := sysfs.driver())
    if driver.verdict != "failed":
        for index in chosen_cards(chosen):
            yield from ((f"xdma:{index}", finding) for finding in _examine(index))


def _examine(index: int) -> Iterator[Finding]:
    """Stops at a failure, since the later checks would only repeat it."""
    yield sysfs.pcie_link(index)
    check = "access"
    try:
        XdmaLink(index).close()
        yield Finding(check, "ok", "the nodes can be opened")
        check = "design"
        with contextlib.closing(XdmaCard(index)) as card:
            (env_id, design), room = _env_on(card), max(card.leases.room(), default=0)
            held = card.identity._asdict() | {"fingerprint": card.identity.fingerprint.hex()}
            yield Finding(check, "ok", _describe(card), held | {"counters": card.counters()})
            check = "self-test"
            if not room:
                yield Finding(check, "unknown", _NO_ROOM)
                return
            yield from self_test(env_id, card.runs_on, room, _ADVICE)
            check = "transfers"
            yield _transfers(card, design, room)
    except DeviceError as error:
        yield Finding(check, "failed", str(error))


def _env_on(card: XdmaCard) -> tuple[str, Design]:
    """An id of the env that the card holds, and its design."""
    if not (installed := card.identity.installed()):
        raise DeviceUnavailableError(
            f"{card.runs_on} holds {card.identity.env}, which is not installed here. "
            f"Install the package that has it, or put another env there with `fpga-gym build`."
        )
    card.require(installed[1])
    return installed


def _describe(card: XdmaCard) -> str:
    held = card.identity
    return (
        f"{held.env} from sources {held.fingerprint.hex()[:8]}: {held.lanes:,} lanes, "
        f"units {held.units}, {held.bus_bits}-bit bus; protocol {held.version}, "
        f"fpga-gym {version('fpga-gym')}"
    )


def _transfers(card: XdmaCard, design: Design, lanes: int) -> Finding:
    """Times the link alone, on lanes that it leases. These are the projections' constants."""
    wire, link = Wire(design), card.link
    with contextlib.closing(CardLanes(card, Request(design, lanes))) as leased:
        address = wire.address(Region.LANES, leased.tiles.start)
        blocks = [pages(count * wire.strides[Region.LANES]) for count in (1, lanes)]
        rows = [
            {
                "bytes": block.size,
                "write_seconds": median_seconds(partial(link.write_block, address, block)),
                "read_seconds": median_seconds(partial(link.read_block, address, block)),
            }
            for block in blocks
        ]
    register = median_seconds(partial(link.read_register, Register.MAGIC))
    to_card, back = (blocks[-1].size / rows[-1][f"{way}_seconds"] for way in ("write", "read"))
    detail = (
        f"{to_card / 1e6:,.0f} MB/s to the card and {back / 1e6:,.0f} back, in blocks of "
        f"{blocks[-1].size:,} bytes, measured"
    )
    return Finding("transfers", "ok", detail, {"register_seconds": register, "blocks": rows})
