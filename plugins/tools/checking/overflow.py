"""Finds signed arithmetic whose result does not fit, in the states that random play reaches.

Both arms of every choice are computed, so most overflows are in a value that nothing takes. One
counts only if spoiling that value changes the module's outputs.
"""

import dataclasses
import tempfile
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, cycle, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fpga_gym_compiler import build
from fpga_gym_compiler.front import Importer
from fpga_gym_compiler.front.cells import Cell, convert
from fpga_gym_compiler.front.nets import Module, Net, Raw, nets
from fpga_gym_compiler.netlist import Netlist, Node, Op, Signal, concat, repeat
from fpga_gym_compiler.review import Review, field_name
from fpga_gym_core import Batch, Mask, Ports, Records, records
from fpga_gym_cpu.functions import Function, compile_functions
from fpga_gym_hardware.sources import library_files
from fpga_gym_tools.checking.play import Step, play, situation

_ARITHMETIC = ("$add", "$sub", "$neg", "$mul")
_CHOICES = ("$buf", "$mux", "$pmux", "$bwmux", "$bmux")
# The library's modules wrap on purpose inside, but its arithmetic functions must not.
_WATCHED_FILES = (None, "fixed_pkg.sv", "math_pkg.sv")
_SATURATING = {"fixed_div": "quotient", "fixed_exp": "result"}  # each has a flag, `too_big`
_SPOIL, _FLAGS = "$spoil", "$flags"


def find_overflows(batch: Batch, review: Review, calls: int) -> list[str]:
    """A sentence for each signal or instance that overflowed."""
    ports = batch.core.design.ports()
    probes = [_Probe(module, ports[module.name], review.angles) for module in review.modules]
    probes = [probe for probe in probes if probe.sites]
    if not probes:
        return []
    with tempfile.TemporaryDirectory(prefix="fpga-gym-") as folder:
        functions = compile_functions([probe.netlist() for probe in probes], ["-O1"], Path(folder))
    found: dict[str, str] = {}
    rng = np.random.default_rng(0)
    for step in play(batch, calls):
        for probe, function in zip(probes, functions, strict=True):
            inputs, chosen = _inputs(batch, step, function.netlist, rng)
            for site, lane in _overflows(function, inputs, chosen, probe.sites.values(), found):
                found[site] = f"{site}, first at {situation(step, lane)}"
    return list(found.values())


class _Site(NamedTuple):
    report: str
    flag: list[Net] | None = None  # where the Verilog itself tells of it
    signs: Collection[bool] = (True,)  # it must fit as signed, as unsigned, or as either


class _Probe(Importer):
    """For each site, adds a bit of `_FLAGS` that tells of overflow and one of `_SPOIL`."""

    def __init__(self, module: Module, ports: Ports, angles: Mapping[str, int]) -> None:
        super().__init__(module)
        self.sites = dict(_Sites(module, ports, angles))
        self._numbers = {key: number for number, key in enumerate(self.sites)}
        self._spoil = Node(Op.INPUT, len(self.sites), name=_SPOIL)
        self._flags: dict[str, Signal] = {}

    def netlist(self) -> Netlist:
        plain = super().netlist()
        flags = concat(*(self._flags[key] for key in self.sites))
        inputs = {**plain.inputs, _SPOIL: self._spoil}
        return Netlist(plain.name, inputs, {**plain.outputs, _FLAGS: flags})

    def output_of(self, key: str, cell: Cell) -> Signal:
        result = super().output_of(key, cell)
        if key not in self.sites:
            return result
        if flag := self.sites[key].flag:
            self._flags[key] = self._signal(flag)
        else:
            wide = max(cell.width, sum(operand.width for operand in cell.inputs.values())) + 1
            exact = convert(dataclasses.replace(cell, width=wide)).resized(wide)
            kept = exact[: _kept_bits(self._module, self._module.cells[key])]
            readings = (kept.resized(wide, signed=sign) for sign in self.sites[key].signs)
            fits = concat(*(build.equal(exact, reading) for reading in readings))
            self._flags[key] = build.invert(build.any_set(fits))
        spoil = repeat(self._spoil.output[self._numbers[key]], cell.width)
        return build.bitwise(Op.XOR, result, spoil)


class _Sites:
    """The cells to watch, each with what to say of it."""

    def __init__(self, module: Module, ports: Ports, angles: Mapping[str, int]) -> None:
        self._module, self._angles = module, angles
        self._layouts = {**ports.inputs, **ports.outputs}
        self._library = {path: path.name for path in library_files()}
        self._readers: dict[Net, list[Raw]] = defaultdict(list)
        for cell in module.cells.values():
            for net in set(nets(cell, "input")):
                self._readers[net].append(cell)
        self._read_as = _field_signs(module, ports)
        self._passed_on: dict[Net, list[Net]] = defaultdict(list)
        for cell in module.cells.values():
            for net in _sign_bits(cell):
                self._read_as[net].add(True)
            for net, chosen in _choices(cell):
                self._passed_on[net].append(chosen)
        # Of a net's names, the author's own outermost one is assigned last.
        self._names = {
            net: (name, bit)
            for name, wire in sorted(module.wires.items(), key=lambda item: -item[0].count("."))
            if self._library_file(wire) is None
            for bit, net in enumerate(wire["bits"])
            if isinstance(net, int)
        }

    def __iter__(self) -> Iterator[tuple[str, _Site]]:
        return chain(self._arithmetic(), self._saturations())

    def _arithmetic(self) -> Iterator[tuple[str, _Site]]:
        module = self._module
        for key, cell in module.cells.items():
            if (
                cell["type"] in _ARITHMETIC
                and "1" in cell["parameters"]["A_SIGNED"]
                and self._library_file(cell) in _WATCHED_FILES
                and (bits := _kept_bits(module, cell))
            ):
                signal, bit, wire = self._feeds(cell)
                if not self._angles.get(signal.rpartition(".")[2], 0) >> bit & 1:
                    name = field_name(signal, self._layouts.get(signal), bit)
                    where = module.where(wire if self._library_file(cell) else cell)
                    what = "a product" if cell["type"] == "$mul" else f"a sum of {bits} bits"
                    report = f"{where}: {what} overflows on the way to {name}"
                    yield key, _Site(report, signs=self._signs(nets(cell, "output"), bits))

    def _saturations(self) -> Iterator[tuple[str, _Site]]:
        module = self._module
        instances = {
            name.rpartition(".")[0]: file.removesuffix(".sv")
            for name, wire in module.wires.items()
            if (file := self._library_file(wire)) and not file.endswith("_pkg.sv")
        }
        for instance, kind in instances.items():
            flag = module.wires.get(f"{instance}.too_big")
            if kind in _SATURATING and flag and instance.rpartition(".")[0] not in instances:
                result = module.wires.get(f"{instance}.{_SATURATING[kind]}", {"bits": [""]})
                report = f"{module.where()}: the {kind} {instance} saturates"
                for key, _ in module.drivers.get(result["bits"][0], ()):
                    yield key, _Site(report, flag["bits"])

    def _signs(self, result: Sequence[Net], bits: int) -> Collection[bool]:
        """Whether the low `bits` of a result are read as signed. Both, if nothing tells."""
        signs, waiting, seen = set[bool](), [result[bits - 1]], set[Net]()
        while waiting:
            if (net := waiting.pop()) not in seen:
                seen.add(net)
                signs |= self._read_as[net]
                waiting += self._passed_on[net]
        if True in signs or (not signs and bits == len(result)):
            return (True,)
        return signs or (True, False)

    def _library_file(self, raw: Raw) -> str | None:
        place = self._module.place(raw)
        return self._library.get(place.file) if place else ""

    def _feeds(self, cell: Raw) -> tuple[str, int, Raw]:
        """The nearest signal downstream that the author has named, the bit of it, and its wire."""
        waiting, seen = deque([cell]), set[Net]()
        while waiting:
            for net in nets(waiting.popleft(), "output"):
                if net in self._names and net in self._module.live:
                    name, bit = self._names[net]
                    return name, bit, self._module.wires[name]
                if net not in seen:
                    seen.add(net)
                    waiting += {id(reader): reader for reader in self._readers[net]}.values()
        return "an output", 0, cell


def _field_signs(module: Module, ports: Ports) -> dict[Net, set[bool]]:
    """For the top bit of each number among the outputs, whether its layout is signed."""
    signs = defaultdict(set)
    for name, layout in ports.outputs.items():
        bits = module.ports[name]["bits"]
        for field in layout.fields():
            for top in (field.offsets + field.scalar.bits - 1).flat:
                signs[bits[top]].add(field.scalar.signed)
                if field.scalar.bits > 1 and bits[top] == bits[top - 1]:  # a sign extension
                    signs[bits[top]].add(True)
    return signs


def _sign_bits(cell: Raw) -> Iterator[Net]:
    """The nets that top a signed operand, or are repeated as in a sign extension."""
    for port in "AB":
        operand = cell["connections"].get(port, [])
        if "1" in cell["parameters"].get(f"{port}_SIGNED", ""):
            yield from operand[-1:]
        yield from (net for net, above in pairwise(operand) if net == above)


def _choices(cell: Raw) -> Iterator[tuple[Net, Net]]:
    """Each net that a choice may pass on unchanged, and the net that it would become."""
    if cell["type"] in _CHOICES:
        ports = cell["connections"]
        yield from zip([*ports["A"], *ports.get("B", [])], cycle(nets(cell, "output")))


def _kept_bits(module: Module, cell: Raw) -> int:
    """Up to the highest that anything reads: a cast or a narrower signal drops the rest."""
    read = (bit + 1 for bit, net in enumerate(nets(cell, "output")) if net in module.live)
    return max(read, default=0)


def _inputs(
    batch: Batch, step: Step, netlist: Netlist, rng: np.random.Generator
) -> tuple[dict[str, Records], Mask]:
    """What this step gave a module, but for the random bits, and the lanes that it ran on."""
    design, role = batch.core.design, netlist.name.rpartition("_")[2]
    inputs = {
        name: np.zeros((batch.num_envs, records.word_count(node.width)), np.uint32)
        for name, node in netlist.inputs.items()
    }
    seen = step.after if role == "observe" else step.before
    if "state" in inputs:
        records.pack(design.state.fields(), seen.state, inputs["state"])
    if "elapsed" in inputs:
        inputs["elapsed"][:, 0] = seen.lanes["elapsed"]
    if "time_limit" in inputs:
        inputs["time_limit"][:] = step.clock(0)["time_limit"]
    if "action" in inputs:
        view = batch.core.view()
        actions = view.actions(step.actions) if view else step.actions
        records.pack([design.action_field], {"action": actions}, inputs["action"])
    if "options" in inputs:
        options = inputs["options"]  # the last words of the settings
        options[:] = batch.configuration.lane_settings()[:, -options.shape[1] :]
    if "random" in inputs:
        inputs["random"] = rng.integers(2**32, size=inputs["random"].shape, dtype=np.uint32)
    lanes = {"reset": step.resets, "tick": ~step.resets}
    return inputs, lanes.get(role, np.ones_like(step.resets))


def _overflows(
    function: Function,
    inputs: Mapping[str, Records],
    chosen: Mask,
    sites: Collection[_Site],
    known: Collection[str],
) -> Iterator[tuple[str, int]]:
    """Each new site whose overflow reaches an output, and the first lane in which it does."""
    outputs = function(inputs)
    flags = outputs.pop(_FLAGS)
    for number, site in enumerate(site.report for site in sites):
        word, bit = divmod(number, 32)
        flagged = chosen & (flags[:, word] >> bit & 1).astype(bool)
        if site not in known and flagged.any():
            spoil = np.zeros_like(flags)
            spoil[:, word] = 1 << bit
            spoiled = function({**inputs, _SPOIL: spoil})
            changed = np.any([(spoiled[n] != outputs[n]).any(axis=1) for n in outputs], axis=0)
            if (flagged & changed).any():
                yield site, int(np.argmax(flagged & changed))
