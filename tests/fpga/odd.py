"""The designs in odd.sv, and a model of any design that shares no code with the card's driver."""

import functools
from pathlib import Path

import numpy as np

from fpga_gym_compiler.evaluate import evaluate
from fpga_gym_core import (
    Bool,
    Design,
    Fixed,
    Float32,
    Float64,
    Int,
    Op,
    Request,
    Results,
    Struct,
    UInt,
)
from fpga_gym_core.env.records import pack, pack_one, unpack, word_count
from fpga_gym_cpu.device import CpuLanes, chosen_isa
from fpga_gym_fpga.protocol import OP_SEED
from fpga_gym_hardware.netlists import lane_netlists

SOURCES = (Path(__file__).with_name("odd.sv"),)

TINY = Design(
    name="tiny",
    sources=SOURCES,
    state=Struct(value=UInt(11)),
    options=Struct(bits=Bool()),
    action=Float32()[3],
    obs=Bool(),
    reward=Int(11),
    reset_random_bits=11,
)

WIDE = Design(
    name="wide",
    sources=SOURCES,
    state=Struct(words=UInt(30)[35]),
    options=Struct(bits=Bool()[600]),
    action=Int(3)[5],
    obs=Struct(table=Struct(kind=UInt(3, "u1"), x=Int(9))[4], on=Bool(), grid=Bool()[10, 10, 10]),
    info=Struct(big=Int(64), signs=Int(1, "i1")[3], real=Float64(), short=Int(16)[3]),
    reward=Fixed(6, frac=2),
    reset_random_bits=32,
    players=2,
)


def settings(design, *, options=True, frame_skip=1, time_limit=0):
    """`options` goes in every bit of the odd designs' options, or is an array of them."""
    bits = np.broadcast_to(options, design.options.fields()[0].shape)
    values = {"options.bits": bits, "frame_skip": frame_skip, "time_limit": time_limit}
    return pack_one(design.settings, values)


def random_actions(design, count, rng):
    field = design.action_field
    if field.dtype == np.float32:
        return rng.standard_normal((count, *field.shape), np.float32)
    return rng.integers(*field.scalar.limits, (count, *field.shape), endpoint=True)


def assert_same(actual, expected):
    """Equal in structure, dtype, shape and every bit."""
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif expected is None:
        assert actual is None
    else:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.flags.c_contiguous
        assert actual.tobytes() == expected.tobytes()


class OnCpu:
    """The `cpu` device as the model that `play` takes."""

    def __init__(self, design, count, isa=None):
        self.design, self.lanes = design, range(count)
        lanes = CpuLanes(Request(design, count), isa or chosen_isa())
        self.seed, self.run, self.read = lanes.seed, lanes.run, lanes.read


def play(lanes, model, commands, rng):
    """Gives both the same random commands, comparing every result and then the lanes."""
    design, count = model.design, len(model.lanes)
    for step in range(commands):
        mask = rng.random(count) < 0.6 if step % 3 == 2 else None
        if step in (0, 5):
            seeds = rng.integers(0, 2**64, count, np.uint64)
            lanes.seed(seeds, mask)
            model.seed(seeds, mask)
        op = Op(rng.choice([0, 1, 1, 2, 3, 3, 3])) if step else Op.RESET
        actions = (
            random_actions(design, count, rng) if op in (Op.STEP, Op.STEP_THEN_RESET) else None
        )
        options = rng.random(design.options.fields()[0].shape) < 0.8
        shared = settings(design, options=options, frame_skip=rng.integers(1, 4), time_limit=6)
        assert_same(lanes.run(op, shared, actions, mask), model.run(op, shared, actions, mask))
    assert_same(lanes.read(), model.read())


class Model:
    """Evaluates the unpipelined `lane` module, one lane and one pass at a time."""

    def __init__(self, design, count):
        self.design = design
        self.lanes = [0] * count

    def seed(self, seeds, mask):
        self._command(OP_SEED, mask, 1, 0, seeds.tolist())

    def run(self, op, settings, actions, mask):
        design = self.design
        packed = np.zeros((len(self.lanes), word_count(design.action.bits)), np.uint32)
        passes = 1
        if actions is not None:
            pack([design.action_field], {design.action_field.name: actions}, packed)
            passes = int.from_bytes(settings[4:8], "little")
        outputs = self._command(op, mask, passes, _integer(settings), map(_integer, packed))
        reward = _records([out["reward"] for out in outputs], 32 * design.players)
        terminated = np.array([out["terminated"] for out in outputs], bool)
        truncated = np.array([out["truncated"] for out in outputs], bool)
        finals = None, None
        if op == Op.STEP_THEN_RESET:
            ended = np.flatnonzero(terminated | truncated)
            finals = ended, self._columns([outputs[lane] for lane in ended], "final_")
        reward = reward.view(np.float32).reshape(-1, *design.reward_shape)
        return Results(self._columns(outputs, ""), reward, terminated, truncated, *finals)

    def read(self):
        return _records(self.lanes, self.design.lane.bits)

    def _command(self, op, mask, passes, settings, operands):
        outputs = []
        for lane, operand in enumerate(operands):
            inputs = {"settings": settings, "action": operand, "seed": operand}
            inputs["op"] = op if mask is None or mask[lane] else Op.HOLD
            out = {"lane_next": self.lanes[lane], "tally_next": 0}
            for left in reversed(range(passes)):
                carried = {"lane_now": out["lane_next"], "tally": out["tally_next"]}
                out = evaluate(_netlist(self.design), inputs | carried | {"last": left == 0})
            self.lanes[lane] = out["lane_next"]
            outputs.append(out)
        return outputs

    def _columns(self, outputs, prefix):
        columns = []
        for name, layout in (("obs", self.design.obs), ("info", self.design.info)):
            records = _records([out[prefix + name] for out in outputs], max(layout.bits, 1))
            columns += unpack(layout.fields(), records).values()
        return tuple(columns)


@functools.cache
def _netlist(design):
    return lane_netlists(design, ["lane"])["lane"]


def _integer(data):
    return int.from_bytes(bytes(data), "little")


def _records(values, bits):
    words = word_count(bits)
    data = b"".join(value.to_bytes(4 * words, "little") for value in values)
    return np.frombuffer(data, np.uint32).reshape(len(values), words)
