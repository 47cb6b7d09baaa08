"""What `doctor` finds of each card, and of what the host needs to reach it."""

import contextlib
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

from fpga_gym_core import Design, DeviceError, DeviceUnavailableError, Request
from fpga_gym_fpga.f2.device import F2Device
from fpga_gym_fpga.lanes import CardLanes
from fpga_gym_fpga.link import pages
from fpga_gym_fpga.pcie import sysfs
from fpga_gym_fpga.pcie.device import PcieCard, PcieDevice
from fpga_gym_fpga.pcie.findings import Finding
from fpga_gym_fpga.protocol import Region, Register
from fpga_gym_fpga.wire import Wire
from fpga_gym_fpga.xdma.device import XdmaDevice
from fpga_gym_tools.doctor.selftest import median_seconds, self_test

_KINDS = (XdmaDevice(), F2Device())
_NO_ROOM = "every lane is leased. Try again when a job has ended."
_ADVICE = (
    "Check the card's cooling and power, and build with a lower --clock-mhz. If runs_on='sim' "
    "differs too, report a bug."
)


def is_present() -> bool:
    """Whether there is any sign of a card: on the bus, or a driver for one."""
    return any(kind.is_present() for kind in _KINDS)


def pci_facts() -> dict[str, dict[str, str | None]]:
    return {each.name: sysfs.facts(each) for kind in _KINDS for each in kind.on_the_bus()}


def findings(chosen: int | None) -> Iterator[tuple[str, Finding]]:
    """With no sign of any card, it says what the first kind lacks."""
    for kind in [kind for kind in _KINDS if kind.is_present()] or _KINDS[:1]:
        yield "host", (host := kind.host_finding())
        if host.verdict != "failed":
            for index in kind.chosen(chosen):
                yield from ((f"{kind.name}:{index}", each) for each in _examine(kind, index))


def _examine(kind: PcieDevice, index: int) -> Iterator[Finding]:
    """Stops at a failure, since the later checks would only repeat it."""
    yield sysfs.pcie_link(kind.folders()[index])
    check = "access"
    try:
        kind.link(index).close()
        yield Finding(check, "ok", "the nodes can be opened")
        check = "design"
        with contextlib.closing(kind.connect(index)) as card:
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


def _env_on(card: PcieCard) -> tuple[str, Design]:
    """An id of the env that the card holds, and its design."""
    if not (installed := card.identity.installed()):
        raise DeviceUnavailableError(
            f"{card.runs_on} holds {card.identity.env}, which is not installed here. "
            f"Install the package that has it, or put another env there with `fpga-gym build`."
        )
    card.require(installed[1])
    return installed


def _describe(card: PcieCard) -> str:
    held = card.identity
    return (
        f"{held.env} from sources {held.fingerprint.hex()[:8]}: {held.lanes:,} lanes, "
        f"units {held.units}, {held.bus_bits}-bit bus; protocol {held.version}, "
        f"fpga-gym {version('fpga-gym')}"
    )


def _transfers(card: PcieCard, design: Design, lanes: int) -> Finding:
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
