"""Reads an author's modules as written, and refuses them in the author's terms."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fpga_gym_compiler.front import PREPARE, TIDY, cells_in_order, check_cell
from fpga_gym_compiler.front.braces import add_braces
from fpga_gym_compiler.front.nets import Module, Net, Raw, nets, read_modules
from fpga_gym_compiler.front.tree import Tree
from fpga_gym_compiler.front.yosys import VARYING_REAL, diagnostics, read_command, run_yosys
from fpga_gym_compiler.netlist import MAX_HANDLED_BITS, MAX_OPERATORS
from fpga_gym_compiler.review.declarations import angles, port_types
from fpga_gym_compiler.review.effects import check_effects
from fpga_gym_compiler.review.ports import check_ports, port_warnings
from fpga_gym_compiler.review.reals import varying_real_call
from fpga_gym_compiler.review.signs import sign_warnings
from fpga_gym_core import DesignError, Layout, Ports

MAX_SIGNAL_BITS = 2**20
MAX_PRODUCT_BITS = 1024  # the work grows with its square

_FLAGS = ("--no-proc", "-Wwidth-trunc", "-Wport-width-trunc")


class Review(NamedTuple):
    warnings: list[str]
    modules: list[Module]  # with loops unrolled, but with the author's operators and names
    angles: dict[str, int]  # by a signal's name, its bits that are an `angle_t` and so may wrap


def review(
    files: Sequence[Path], ports: Mapping[str, Ports], include_dirs: Sequence[Path] = ()
) -> Review:
    """Raises `DesignError` for the first fault in the modules that `ports` names."""
    with tempfile.TemporaryDirectory(prefix="fpga-gym-") as name:
        folder = Path(name)
        read = read_command(folder, files, list(ports), {}, _FLAGS, include_dirs)
        limits = [*_limits(), f"limit_bits {MAX_HANDLED_BITS - _port_bits(ports)}"]
        passes = [*limits, *PREPARE, "write_json raw.json", *TIDY, "write_json tidy.json"]
        try:
            log = run_yosys([read, *passes], folder, bounded=True)
            if add_braces(tree := Tree(folder), folder):  # only now is it known to be bounded
                log = run_yosys([read, *passes], folder, bounded=True)
        except DesignError as error:
            if VARYING_REAL in str(error) and (place := varying_real_call(Tree(folder))):
                raise DesignError(f"{place}: {VARYING_REAL}") from None
            raise DesignError(_reworded(str(error), files[-1], ports)) from None
        raw, tidy = (read_modules(folder / f"{form}.json", list(ports)) for form in ("raw", "tidy"))
        warnings = diagnostics(log, "warning", folder)
    for module in raw:
        for cell in module.live_cells():  # first, or a clock would be just an unknown port
            check_cell(module, cell)
            _check_width(module, cell)
        types = port_types(tree, module.name)
        check_ports(module, types, ports[module.name])
        warnings += port_warnings(module, types, ports[module.name])
        _check_drivers(module, {**ports[module.name].inputs, **ports[module.name].outputs})
    for module in tidy:
        cells_in_order(module)
    check_effects(tree)
    return Review([*warnings, *sign_warnings(tree, ports)], tidy, angles(tree))


def field_name(name: str, layout: Layout | None, bit: int) -> str:
    """The part of a signal that holds a bit, such as `next.x` or `obs[2]`."""
    for field in layout.fields(name) if layout else ():
        inside = (field.offsets <= bit) & (bit < field.offsets + field.scalar.bits)
        if inside.any():
            index = zip(*inside.nonzero(), strict=True) if field.shape else [()]
            return field.name + "".join(f"[{i}]" for i in next(iter(index)))
    return name


def _limits() -> dict[str, str]:
    """Commands that fail on a design that is too large, and what it then has."""
    wide = f"s:{MAX_SIGNAL_BITS + 1}:{2**31 - 1}"
    return {
        f"select -assert-max {MAX_OPERATORS} t:* t:$buf %d": f"over {MAX_OPERATORS:,} operators",
        f"select -assert-none {wide}": f"a signal of over {MAX_SIGNAL_BITS:,} bits",
    }


def _port_bits(ports: Mapping[str, Ports]) -> int:
    return sum(layout.bits for both in ports.values() for side in both for layout in side.values())


def _reworded(error: str, last_file: Path, ports: Mapping[str, Ports]) -> str:
    if found := re.search(r"the operators handle (\d+) bits", error):
        return (
            f"{last_file}: the design would take too long to build. Its ports carry "
            f"{_port_bits(ports):,} bits and its operators handle {int(found[1]):,}, and the limit "
            f"is {MAX_HANDLED_BITS:,} together. Make the state smaller, or index its large arrays "
            f"less often: each read or write at a variable index handles the whole array."
        )
    if found := re.search(r"'(\w+)' is not a valid top-level module", error):
        return (
            f"{last_file}: there is no module {found[1]}. An env is three modules, named for its "
            f"Design: NAME_reset, NAME_tick and NAME_observe."
        )
    for command, excess in _limits().items():
        if "Assertion failed" in error and command.rpartition(" ")[2] in error:
            return f"{last_file}: the design is too large: it has {excess}, which is the limit"
    return error


def _check_width(module: Module, cell: Raw) -> None:
    is_product = cell["type"] in ("$mul", "$div", "$mod", "$pow")
    if is_product and len(nets(cell, "output")) > MAX_PRODUCT_BITS:
        raise DesignError(
            f"{module.where(cell)}: a product, quotient or power has at most "
            f"{MAX_PRODUCT_BITS:,} bits. Narrow its operands."
        )


def _check_drivers(module: Module, layouts: Mapping[str, Layout]) -> None:
    given = set(module.port_nets("input"))
    for net in module.live:
        drivers = [(module.cells[key], bit) for key, bit in module.drivers.get(net, ())]
        # slang ties to x whatever is not assigned.
        tied = sum(c["type"] == "$buf" and c["connections"]["A"][bit] == "x" for c, bit in drivers)
        count = len(drivers) - tied + (net in given)
        if count != 1 and isinstance(net, int):
            fault = "is assigned in several places. Keep one." if count else "is never assigned."
            advice = "" if count else " Give it a value, if only 0."
            raise DesignError(f"{_signal(module, net, layouts)} {fault}{advice}")


def _signal(module: Module, net: Net, layouts: Mapping[str, Layout]) -> str:
    for name, wire in module.wires.items():
        if net in wire["bits"]:
            part = field_name(name, layouts.get(name), wire["bits"].index(net))
            return f"{module.where(wire)}: in {module.name}, {part}"
    return f"{module.where()}: in {module.name}, an instance's input"
