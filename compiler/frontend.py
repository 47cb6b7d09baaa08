"""Verilog to netlists, through Yosys and its slang front end."""

import json
import tempfile
from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from fpga_gym_compiler.cells import Cell, convert, is_supported
from fpga_gym_compiler.netlist import Bits, Constant, Netlist, Node, Op, Run, Signal
from fpga_gym_compiler.yosys import read_command, run_yosys
from fpga_gym_core import DesignError

_PASSES = (
    "proc",
    "delete t:$print t:$check t:$scopeinfo",
    "memory_collect",
    # Undefined bits become 0 first; left alone, the optimiser would pick whatever suits it.
    "setundef -zero -undriven -params",
    # No `wreduce` and no `-fine`: they cut words into bits, which vectors must then reassemble.
    "opt -keepdc",
    # A bus that feeds itself, like a carry chain, is no loop once it is split into bits.
    "scc -select",
    "simplemap % t:$not t:$and t:$or t:$xor t:$xnor t:$mux t:$bwmux %u %u %u %u %u %u %i",
    "select -clear",
    "opt_clean -purge",
    "write_json netlist.json",
)


def elaborate(
    files: Sequence[Path],
    tops: Sequence[str],
    defines: Mapping[str, str | int] | None = None,
    keep: Collection[str] = (),
) -> dict[str, Netlist]:
    """A flat netlist of each top module. Instances of the modules in `keep` become CALL nodes."""
    with tempfile.TemporaryDirectory(prefix="fpga-gym-") as name:
        folder = Path(name)
        flags = [f"--blackboxed-module {module}" for module in keep]
        run_yosys([read_command(folder, files, tops, defines or {}, flags), *_PASSES], folder)
        modules = json.loads((folder / "netlist.json").read_text(errors="replace"))["modules"]
    return {top: _Importer(top, modules[top], keep).netlist() for top in tops}


class _Importer:
    """Reads one module of Yosys's JSON, where each bit is a net's number or a constant."""

    def __init__(self, name: str, module: dict[str, Any], keep: Collection[str]) -> None:
        self._name = name
        self._module = module
        self._keep = keep
        self._runs: dict[int | str, Run] = {"1": Constant(1, 1)}
        self._drivers: dict[int | str, str] = {}
        for key, cell in module["cells"].items():
            if cell["type"] not in keep and not is_supported(cell):
                raise DesignError(f"{self._where(cell)}: {_complaint(cell['type'])}")
            self._drivers |= dict.fromkeys(_nets(cell, "output"), key)

    def netlist(self) -> Netlist:
        inputs, outputs = {}, {}
        ports = self._module["ports"]
        for name, port in ports.items():
            if port["direction"] == "inout":
                raise DesignError(f"{self._name}: port {name} is inout; use an input or an output")
            if port["direction"] == "input":
                inputs[name] = Node(Op.INPUT, len(port["bits"]), name=name)
                self._drive(port["bits"], inputs[name].output)
        for key in self._cells_in_order():
            self._import(self._module["cells"][key])
        for name, port in ports.items():
            if port["direction"] == "output":
                outputs[name] = self._signal(port["bits"])
        return Netlist(self._name, inputs, outputs)

    def _cells_in_order(self) -> list[str]:
        needs = {
            key: dict.fromkeys(
                self._drivers[net] for net in _nets(cell, "input") if net in self._drivers
            )
            for key, cell in self._module["cells"].items()
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            where = self._where(self._module["cells"][error.args[1][0]])
            raise DesignError(
                f"{where}: a signal depends on itself (a combinational loop). "
                f"Give its new value a name of its own."
            ) from None

    def _import(self, raw: dict[str, Any]) -> None:
        inputs = {
            port: self._signal(bits)
            for port, bits in raw["connections"].items()
            if raw["port_directions"][port] == "input"
        }
        nets = _nets(raw, "output")
        cell = Cell(raw["type"], inputs, raw["parameters"], len(nets))
        if cell.kind in self._keep:
            args = tuple(inputs[port] for port in sorted(inputs))
            parameters = {name: cell.parameter(name) for name in cell.parameters}
            result = Node(Op.CALL, cell.width, args, cell.kind, parameters=parameters).output
        else:
            result = convert(cell)
        self._drive(nets, result.resized(cell.width))

    def _signal(self, nets: Sequence[int | str]) -> Signal:
        zero = Constant(0, 1)
        return Signal(self._runs.get(net, zero) for net in nets)

    def _drive(self, nets: Sequence[int | str], signal: Signal) -> None:
        bits: list[Run] = []
        for run in signal.runs:
            if isinstance(run, Constant):
                bits += [Constant(run.value >> i & 1, 1) for i in range(run.width)]
            else:
                step = 0 if run.repeated else 1
                bits += [Bits(run.node, run.start + i * step, 1) for i in range(run.width)]
        self._runs.update(zip(nets, bits, strict=True))

    def _where(self, cell: dict[str, Any]) -> str:
        """The file and line of a cell, or failing that its module."""
        path, _, position = cell["attributes"].get("src", "").split("|")[0].rpartition(":")
        return f"{path}:{position.split('.')[0]}" if path else self._name


def _nets(cell: dict[str, Any], direction: str) -> list[int | str]:
    return [
        net
        for port, nets in cell["connections"].items()
        if cell["port_directions"][port] == direction
        for net in nets
    ]


def _complaint(kind: str) -> str:
    if "latch" in kind:
        return "a signal keeps its old value (a latch). Assign it on every path through the block."
    if "ff" in kind or kind.startswith("$mem"):
        return "this logic has a clock. Write it as combinational: the compiler adds the registers."
    return f"this construct is not supported (Yosys calls it {kind})"
