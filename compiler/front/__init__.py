"""Verilog to netlists, through Yosys and its slang front end."""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from fpga_gym_compiler.front.braces import add_braces
from fpga_gym_compiler.front.cells import Cell, convert, is_supported
from fpga_gym_compiler.front.nets import Module, Net, Raw, nets, read_modules
from fpga_gym_compiler.front.tree import Tree
from fpga_gym_compiler.front.yosys import read_command, run_yosys
from fpga_gym_compiler.netlist import Constant, Netlist, Node, Op, Run, Signal
from fpga_gym_core import DesignError

# `unique` and `priority` would let Yosys forget a value that was assigned ahead of the `case`.
_PLAIN_CASES = "attrmap -remove full_case -remove parallel_case"
PREPARE = (_PLAIN_CASES, "proc", "delete t:$print t:$check t:$scopeinfo", "memory_collect")
# Undefined bits become 0 first; left alone, the optimiser would pick whatever suits it.
_DEFINE = "setundef -zero -undriven -params"
# A bus that feeds itself, like a carry chain, is no loop once it is split into bits.
_SPLIT = (
    "scc -select",
    "simplemap % t:$not t:$and t:$or t:$xor t:$xnor t:$mux t:$bwmux %u %u %u %u %u %u %i",
    "select -clear",
)
# No `wreduce` and no `-fine`: they cut words into bits, which vectors must then reassemble.
_OPTIMISE = (_DEFINE, "opt -keepdc", *_SPLIT, "opt_clean -purge")
TIDY = (_DEFINE, "opt_expr -keepdc", "opt_clean", *_SPLIT, "opt_clean")
"""What follows PREPARE to keep the author's operators and names."""

_LATCH = "a signal keeps its old value (a latch). Assign it on every path through the block."


def elaborate(
    files: Sequence[Path],
    tops: Sequence[str],
    defines: Mapping[str, str | int] | None = None,
    keep: Collection[str] = (),
    include_dirs: Sequence[Path] = (),
) -> dict[str, Netlist]:
    """A flat netlist of each top module. Instances of the modules in `keep` become CALL nodes."""
    with tempfile.TemporaryDirectory(prefix="fpga-gym-") as name:
        folder = Path(name)
        flags = ["--no-proc", *(f"--blackboxed-module {module}" for module in keep)]
        read = read_command(folder, files, tops, defines or {}, flags, include_dirs)
        add_braces(Tree(folder), folder)
        run_yosys([read, *PREPARE, *_OPTIMISE, "write_json netlist.json"], folder)
        modules = read_modules(folder / "netlist.json", tops)
    return {module.name: Importer(module, keep).netlist() for module in modules}


def check_cell(module: Module, cell: Raw) -> None:
    """Refuses a cell that no netlist can hold."""
    if not is_supported(cell):
        raise DesignError(f"{module.where(cell)}: {_complaint(cell['type'])}")


def cells_in_order(module: Module) -> list[str]:
    """Each cell's key, after those that it reads. A loop is refused."""
    drivers = module.drivers
    needs = {
        key: dict.fromkeys(drivers[net][0][0] for net in nets(cell, "input") if net in drivers)
        for key, cell in module.cells.items()
    }
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise DesignError(_loop(module, [module.cells[key] for key in error.args[1]])) from None


def _loop(module: Module, cells: Sequence[Raw]) -> str:
    driven = {net for cell in cells for net in nets(cell, "output")}
    wires = [wire for wire in module.wires.values() if not driven.isdisjoint(wire["bits"])]
    files = list(module.files.values())

    def lateness(raw: Raw) -> int:
        place = module.place(raw)
        return files.index(place.file) if place else -1

    # A loop may pass through a library's function, but it is closed in a later file.
    where = module.where(max([*cells, *wires], key=lateness))
    if all("mux" in cell["type"].lower() for cell in cells):
        return f"{where}: {_LATCH}"
    return (
        f"{where}: a signal depends on itself (a combinational loop). "
        f"Give its new value a name of its own."
    )


class Importer:
    """Turns a module of Yosys's cells into a netlist."""

    def __init__(self, module: Module, keep: Collection[str] = ()) -> None:
        self._module = module
        self._keep = keep
        self._runs: dict[Net, Run] = {"1": Constant(1, 1)}
        for cell in module.cells.values():
            if cell["type"] not in keep:
                check_cell(module, cell)

    def netlist(self) -> Netlist:
        inputs, outputs = {}, {}
        module = self._module
        for name, port in module.ports.items():
            if port["direction"] == "input":
                inputs[name] = Node(Op.INPUT, len(port["bits"]), name=name)
                self._drive(port["bits"], inputs[name].output)
        for key in cells_in_order(module):
            self._import(key, module.cells[key])
        for name, port in module.ports.items():
            if port["direction"] == "output":
                outputs[name] = self._signal(port["bits"])
        return Netlist(module.name, inputs, outputs)

    def output_of(self, key: str, cell: Cell) -> Signal:
        """What the module's cell `key` computes."""
        if cell.kind not in self._keep:
            return convert(cell).resized(cell.width)
        args = tuple(cell.inputs[port] for port in sorted(cell.inputs))
        parameters = {name: cell.parameter(name) for name in cell.parameters}
        return Node(Op.CALL, cell.width, args, cell.kind, parameters=parameters).output

    def _import(self, key: str, raw: Raw) -> None:
        inputs = {
            port: self._signal(bits)
            for port, bits in raw["connections"].items()
            if raw["port_directions"][port] == "input"
        }
        driven = nets(raw, "output")
        cell = Cell(raw["type"], inputs, raw["parameters"], len(driven))
        self._drive(driven, self.output_of(key, cell))

    def _signal(self, bits: Sequence[Net]) -> Signal:
        zero = Constant(0, 1)
        return Signal(self._runs.get(net, zero) for net in bits)

    def _drive(self, driven: Sequence[Net], signal: Signal) -> None:
        bits = (run.part(i, 1) for run in signal.runs for i in range(run.width))
        self._runs.update(zip(driven, bits, strict=True))


def _complaint(kind: str) -> str:
    if "latch" in kind:
        return _LATCH
    if kind.startswith("$mem") or "ff" in kind:
        return "this logic has a clock. Write it as combinational: the compiler adds the registers."
    return f"this construct ({kind.strip('$')}) is not supported. Keep to logic on 0s and 1s."
