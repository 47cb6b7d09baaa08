"""The wire protocol's numbers. The card's `protocol_pkg` is generated from them.

docs/card/protocol.md explains them. Any change to what crosses the link needs a new `VERSION`.
"""

from enum import IntEnum

from fpga_gym_core import MAX_FRAME_SKIP
from fpga_gym_hardware.sources import OPS

MAGIC = int.from_bytes(b"FGYM", "little")
VERSION = 4

TILE_LANES = 64
"""Lanes are leased in tiles. A group's command slot is that of its first tile."""

MIN_DESCRIPTOR_BYTES = 64
MIN_MEMORY_BYTES = 64
ROUND_BYTES = 64
REGION_SHIFT = 36
TEXT_BYTES = 32
MAX_LAYERS = 4

# The ops that `fpga_gym_core.Op` lacks.
OP_SEED = OPS["OP_SEED"]
OP_EVALUATE = 5
OP_LEASE = 7


class Register(IntEnum):
    """Addresses on the AXI-Lite port."""

    MAGIC = 0x00
    VERSION = 0x04
    LANES = 0x08
    UNITS = 0x0C
    BUS_BITS = 0x10
    LATENCY = 0x14
    CLOCK_KHZ = 0x18
    DOORBELL = 0x1C
    ENV = 0x20  # TEXT_BYTES long
    FINGERPRINT = 0x40  # TEXT_BYTES long
    COUNTERS = 0x60  # a word for each of COUNTERS
    NETWORK = 0x7C  # the width of each of MAX_LAYERS layers in 16 bits, and then zeros
    OWN_WORDS = 0x84  # in a record of Region.OWN. With 0, the card has no such region
    FOLD = 0x88  # the clocks that the network takes over an observation
    MEMBERS = 0x8C  # how many of a population it holds at once
    STATUS = 0x10000  # a word for each slot


COUNTERS = (
    "busy_clocks",
    "commands",
    "refusals",
    "rows",
    "read_clocks",
    "read_beats",
    "write_beats",
)


class Region(IntEnum):
    """The memories on the AXI4 port."""

    DESCRIPTORS = 0
    ACTIONS = 1
    MASK = 2
    SEEDS = 3
    LANES = 4
    RESULTS = 5
    FINALS = 6
    JOBS = 7
    WEIGHTS = 8
    SCORES = 9
    OWN = 10
    MEMORY = 11
    ROUND = 12
    BRIEFS = 13

    @property
    def address(self) -> int:
        return self << REGION_SHIFT


_BOTH_WAYS = {Region.LANES, Region.MEMORY}
READABLE = frozenset({Region.RESULTS, Region.FINALS, Region.SCORES, Region.BRIEFS, *_BOTH_WAYS})
WRITABLE = frozenset(Region) - READABLE | _BOTH_WAYS


class Outcome(IntEnum):
    """What became of a slot's latest command."""

    DONE = 0
    PENDING = 1
    BAD_OP = 2
    BAD_RANGE = 3
    BAD_FRAME_SKIP = 4


class Word:
    """Bit fields and their widths, from the least significant."""

    def __init__(self, **widths: int) -> None:
        self.widths = widths
        self.shifts = {name: sum(list(widths.values())[:i]) for i, name in enumerate(widths)}

    def pack(self, **values: int) -> int:
        return sum(value << self.shifts[name] for name, value in values.items())

    def field(self, name: str, word: int) -> int:
        return word >> self.shifts[name] & self.limit(name) - 1

    def limit(self, name: str) -> int:
        """How many values a field has."""
        return 1 << self.widths[name]


DOORBELL = Word(op=3, masked=1, seq=6, epoch=8, slot=14)
STATUS = Word(outcome=4, seq=6, epoch=8)
FLAGS = Word(terminated=1, truncated=1, seq=6)

MAX_LANES = DOORBELL.limit("slot") * TILE_LANES


def tile_count(lanes: int) -> int:
    """How many tiles hold that many lanes."""
    return -(-lanes // TILE_LANES)


def counter_address(name: str) -> int:
    return Register.COUNTERS + 4 * COUNTERS.index(name)


def verilog_package() -> str:
    """The text of `protocol_pkg.sv`."""
    numbers = {
        "MAGIC": MAGIC,
        "VERSION": VERSION,
        "TILE_LANES": TILE_LANES,
        "MAX_LANES": MAX_LANES,
        "MAX_FRAME_SKIP": MAX_FRAME_SKIP,
        "MIN_DESCRIPTOR_BYTES": MIN_DESCRIPTOR_BYTES,
        "ROUND_BYTES": ROUND_BYTES,
        "REGION_SHIFT": REGION_SHIFT,
    }
    items = [
        *(f"localparam int {name} = {value};" for name, value in numbers.items()),
        *(f"localparam logic [19:0] REGISTER_{r.name} = 20'h{r:x};" for r in Register),
        f"localparam logic [{DOORBELL.widths['op'] - 1}:0] OP_LEASE = {OP_LEASE};",
        f"localparam logic [{DOORBELL.widths['op'] - 1}:0] OP_EVALUATE = {OP_EVALUATE};",
        _enum(Region, bits=4),
        f"localparam logic [15:0] READABLE = 16'b{sum(1 << r for r in READABLE):016b};",
        f"localparam logic [15:0] WRITABLE = 16'b{sum(1 << r for r in WRITABLE):016b};",
        _enum(Outcome, bits=STATUS.widths["outcome"]),
        _struct("doorbell", DOORBELL),
        _struct("status", STATUS),
        _struct("flags", FLAGS),
        _struct("events", Word(**dict.fromkeys(COUNTERS, 1))),
    ]
    body = "".join(f"  {line}\n" for item in items for line in item.splitlines())
    return f"// Generated from fpga_gym_fpga.protocol.\npackage protocol_pkg;\n{body}endpackage\n"


def _enum(members: type[IntEnum], bits: int) -> str:
    name = members.__name__
    lines = ",\n".join(f"  {name.upper()}_{member.name} = {member}" for member in members)
    return f"typedef enum logic [{bits - 1}:0] {{\n{lines}\n}} {name.lower()}_t;"


def _struct(name: str, word: Word) -> str:
    lines = "".join(
        f"  logic [{bits - 1}:0] {key};\n" for key, bits in reversed(word.widths.items())
    )
    return f"typedef struct packed {{\n{lines}}} {name}_t;"
