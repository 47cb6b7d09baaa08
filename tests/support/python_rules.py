"""Compiles many small rules at once, and runs their ticks beside CPython's."""

import importlib.util
import textwrap
import traceback
from typing import NamedTuple

import numpy as np
from support.modules import compile_netlists

from fpga_gym_compiler.front import elaborate
from fpga_gym_compiler.python import translate
from fpga_gym_compiler.words import INTRINSICS
from fpga_gym_core import Batch, Design, Discrete, Fixed, Int, records
from fpga_gym_hardware.sources import library_files
from fpga_gym_tools.checking.cpython import Draws, as_fields, as_python, call


def design_of(source, folder, name="rules", **layouts):
    path = folder / f"{name}.py"
    path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    spec = importlib.util.spec_from_file_location(name, path)
    spec.loader.exec_module(rules := importlib.util.module_from_spec(spec))
    layouts = {"action": Discrete(6), "obs": Discrete(2), "reward": Int(8)} | layouts
    return Design(name=name, rules=rules, **layouts)


class Compiled(NamedTuple):
    design: Design
    module: object  # the translation of tick
    tick: object
    faults: list


def compile_ticks(designs, folder):
    """Through one run of Yosys and one of the C compiler."""
    translations = [*map(translate, designs)]
    modules = [translation.modules["tick"] for translation in translations]
    source = folder / "all.sv"
    source.write_text("".join(module.verilog for module in modules))
    tops = [f"{design.name}_tick" for design in designs]
    netlists = elaborate([*library_files(), source], tops, keep=INTRINSICS)
    ticks = compile_netlists([netlists[top] for top in tops], folder, ["-O0"])
    return [*map(Compiled, designs, modules, ticks, (it.faults for it in translations))]


def _random_values(field, count, rng):
    """A third of them are at or next to the limits, or 0."""
    scale, shape = 2**field.scalar.frac, (count, *field.shape)
    low, high = (int(limit * scale) for limit in field.scalar.limits)
    edges = np.clip([low, low + 1, -1, 0, 1, high - 1, high], low, high)
    values = rng.integers(low, high, shape, endpoint=True)
    values = np.where(rng.random(shape) < 1 / 3, rng.choice(edges, shape), values)
    return (values / scale if isinstance(field.scalar, Fixed) else values).astype(field.dtype)


def outcomes(compiled, count=40):
    """For random states, each field as (name, compiled, CPython's).

    Where CPython raises or leaves a value that does not fit, there is only "stops", which is true
    for the compiled tick if it names a fault. For an exception, "line" says where.
    """
    design, rng = compiled.design, np.random.default_rng(0)
    fields = design.state.fields()
    states = {field.name: _random_values(field, count, rng) for field in fields}
    packed = np.zeros((count, records.word_count(design.state.bits)), np.uint32)
    records.pack(fields, states, packed)
    actions, streams = rng.integers(6, size=count), rng.integers(2**32, size=(count, 4)).tolist()
    words = compiled.module.random_bits // 32
    found = compiled.tick(
        state=[int.from_bytes(row.tobytes(), "little") for row in packed],
        action=actions,
        random=[sum(d.word() << 32 * i for i in range(words)) for d in map(Draws, streams)],
    )
    rows = b"".join(bits.to_bytes(packed[0].nbytes, "little") for bits in found["next"])
    after = records.unpack(fields, np.frombuffer(rows, np.uint32).reshape(count, -1))
    for lane in range(count):
        state = as_python(design.state, {name: values[lane] for name, values in states.items()})
        ports = {"state": state, "action": int(actions[lane]), "random": Draws(streams[lane])}
        fault = found["fault"][lane] if compiled.faults else 0
        try:
            with np.errstate(divide="raise", invalid="raise"):
                reward, terminated = call(design.rules.tick, ports)
        except (ArithmeticError, LookupError, NameError, StopIteration, ValueError) as error:
            yield "stops", fault != 0, True
            line = traceback.extract_tb(error.__traceback__)
            line = [frame.lineno for frame in line if frame.filename == design.rules.__file__][-1]
            yield "line", int(compiled.faults[fault - 1].split(":")[1]), line
            continue
        expected = as_fields(design.state, state, "")
        fits = all(_fits(field, expected[field.name]) for field in fields)
        yield "stops", fault != 0, not fits
        if fits:
            yield "reward", found["reward"][lane], reward % 2**design.reward.bits
            yield "terminated", found["terminated"][lane], bool(terminated)
            for field in fields:
                values = expected[field.name]
                is_real = isinstance(field.scalar, Fixed)
                yield (
                    field.name,
                    after[field.name][lane],
                    values.astype(float) if is_real else values,
                )


def _fits(field, values):
    low, high = field.scalar.limits
    return np.all((values >= low) & (values <= high))


def assert_plays_as_in_cpython(env, lanes=45, steps=12, **options):
    """For rules in segments and without reals, whose draws and results are CPython's exactly."""
    batch = Batch(env, lanes, runs_on="cpu", seed=1, **options)
    design, rng = batch.core.design, np.random.default_rng(0)
    batch.reset()
    for _ in range(steps):
        before, actions = batch.snapshot(), rng.integers(design.action.limits[1] + 1, size=lanes)
        results, after = batch.step_or_reset(actions), batch.snapshot()
        for lane in range(lanes):
            state = as_python(design.state, {name: it[lane] for name, it in before.state.items()})
            ports = {"state": state, "random": Draws(before.lanes["rng"][lane].tolist())}
            if before.lanes["ended"][lane]:
                call(design.rules.reset, ports)
            else:
                outcome = call(design.rules.tick, ports | {"action": int(actions[lane])})
                assert (results.reward[lane], results.terminated[lane]) == outcome
            for name, values in as_fields(design.state, state, "").items():
                assert np.array_equal(after.state[name][lane], values), name
            assert Draws(after.lanes["rng"][lane].tolist()).word() == ports["random"].word()
            assert np.array_equal(results.columns[0][lane], call(design.rules.observe, ports))
