"""Rules in Python to SystemVerilog.

Each of the three functions is traced: `statements` and `expressions` run its syntax tree on
values that stand for the ports. That leaves a `graph` of numbers with ranges, whose reals
`formats` makes into integers, and which `verilog` prints. Whatever the ranges cannot prove safe is
checked in play, and reported by `faults`.

Rules that are too large for one pass, or have a memory, are traced along a `timeline`: `stored`
makes addresses of indices, `loops` keeps long loops rolled, and `segments` shares out the graph.
"""

import ast
import contextlib
import inspect
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from fpga_gym_compiler.netlist import MAX_HANDLED_BITS, MAX_OPERATORS, Plan
from fpga_gym_compiler.python import faults, syntax, verilog
from fpga_gym_compiler.python.draws import RNG_BITS
from fpga_gym_compiler.python.formats import working
from fpga_gym_compiler.python.graph import (
    WIRING,
    Graph,
    Place,
    Refusal,
    TooLarge,
    is_real,
    needed_by,
    width,
)
from fpga_gym_compiler.python.loops import Tracer
from fpga_gym_compiler.python.ports import CLOCK, Inputs, Outputs, asks_for
from fpga_gym_compiler.python.segments import SEGMENT_BITS, Schedule, Sizes
from fpga_gym_compiler.python.timeline import Timeline
from fpga_gym_compiler.python.values import Draws, is_number, is_sequence, number
from fpga_gym_core import Bits, Design, DesignError, Layout, checks

ROLES = ("reset", "tick", "observe")
_FRACS = range(16, 25)
_CPYTHON_RAISES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Module(NamedTuple):
    verilog: str
    random_bits: int
    operators: Counter[str]
    load: Counter[Place]  # the bits that each line handles, which is what takes time to build
    error: float  # the most by which a real can differ from CPython's
    functions: Mapping[ast.AST, str]  # those that it is made from, and the file of each
    plan: Sequence[Plan]  # of each segment, if it has any


class Translation(NamedTuple):
    verilog: str
    modules: Mapping[str, Module]  # "reset", "tick" and "observe"
    faults: Sequence[str]  # what cannot be proved not to happen. The port `fault` counts from 1
    sizes: Sizes | None  # of the further ports, if it has segments


def translate(design: Design) -> Translation:
    """What cannot be compiled raises a `DesignError` with its file and line, and a way out."""
    if not design.memory_words:
        with contextlib.suppress(_TooLargeError):
            return _translated(design, is_staged=False)
    try:
        return _translated(design, is_staged=True)
    except _TooLargeError as error:
        raise DesignError(*error.args) from None


class _TooLargeError(DesignError):
    pass


def _translated(design: Design, *, is_staged: bool) -> Translation:
    known: dict[str, int] = {}
    functions = {role: _Function(design, role, known, is_staged) for role in ROLES}
    sizes = None
    if is_staged:
        each = [function.schedule(bool(known)) for function in functions.values()]
        sizes = Sizes(*(max(1, *column) for column in zip(*each, strict=True)))
    modules = {role: function.module(bool(known), sizes) for role, function in functions.items()}
    _check_size(modules.values())
    source = verilog.comment(Path(design.rules.tick.__code__.co_filename).name)
    head = f"// Made from {source}. A name with _q16 holds a real number times 2**16.\n"
    lint = "".join(f"/* verilator lint_off {kind} */\n" for kind in verilog.HARMLESS)
    text = "\n".join([head + lint, *(module.verilog for module in modules.values())])
    return Translation(text, modules, [*known], sizes)


def _check_size(modules: Collection[Module]) -> None:
    load = sum((module.load for module in modules), Counter[Place]())
    operators = sum(module.operators.total() for module in modules)
    if operators > MAX_OPERATORS or load.total() > MAX_HANDLED_BITS:
        ((place, bits),) = load.most_common(1)
        raise _TooLargeError(
            f"{place}: the rules would take too long to build. They have {operators:,} operators "
            f"and handle {load.total():,} bits, and the limits are {MAX_OPERATORS:,} and "
            f"{MAX_HANDLED_BITS:,}. This line handles {bits:,}. Make arrays smaller, or keep many "
            f"flags in the bits of one integer.\n    {place.text}"
        )


def _require_safe(g: Graph) -> None:
    """A step is watched for what its observation would meet. With segments, that is not done."""
    for check in g.checks:
        if check.fails != 0:
            g.place = check.place
            raise Refusal(
                f"{check.why}, unless that never happens. Where rules have a large array or a "
                f"long loop, observe must be proved safe: add min(), max(), % or an `if`."
            )


class _Function:
    """`known` has the number of each fault so far, and gains those of this function."""

    def __init__(self, design: Design, role: str, known: dict[str, int], is_staged: bool) -> None:
        self._design, self._role, self._known = design, role, known
        function = getattr(design.rules, role, None)
        if not isinstance(function, FunctionType):
            where = getattr(design.rules, "__file__", design.name)
            raise DesignError(
                f"{where}: there is no function {role}. Rules are the three functions reset, tick "
                f"and observe."
            )
        self._function, code = function, function.__code__
        self._heading = syntax.place(code.co_filename, code.co_firstlineno)
        self._graph = Graph(self._heading)
        fields = (*design.state.fields(), *design.options.fields(), *design.reward.fields())
        self._frac = min(max(_FRACS[0], *(field.scalar.frac for field in fields)), _FRACS[-1])
        self._timeline, self._is_staged = Timeline(self._graph, design.memory_words), is_staged
        self._tracer = Tracer(
            self._graph, self._timeline if is_staged else None, working(self._frac)
        )
        self._outputs = Outputs(self._tracer.memory, self._frac)
        try:
            self._inputs, self._results = self._traced()
        except (Refusal, RecursionError, *_CPYTHON_RAISES) as error:
            place, said = self._outputs.graph.place, str(error)
            if isinstance(error, RecursionError):
                said = "this is nested too deeply. Replace a long chain of elif with a table."
            elif not isinstance(error, Refusal):
                said = f"{type(error).__name__}: {error}"
            kind = _TooLargeError if isinstance(error, TooLarge) else DesignError
            raise kind(f"{place}: {said}\n    {place.text}") from None

    def _traced(self) -> tuple[dict[str, int], list[verilog.Output]]:
        """The bits of each input port, and the outputs, with `fault` last."""
        design, tracer = self._design, self._tracer
        layouts: dict[str, Layout] = {"state": design.state, "options": design.options}
        layouts |= {"action": design.action} if self._role == "tick" else {}
        offered = design.ports()[f"{design.name}_{self._role}"].inputs
        clock = {name: offered[name] for name in CLOCK if name in offered}
        layouts |= {name: it for name, it in clock.items() if asks_for(self._function, name)}
        ports = self._ports(layouts)
        taken = {name: ports[name] for name in self._parameters(ports, [*(ports | clock)])}
        result = tracer.calls.call(self._function, (), taken)
        self._collect(ports["state"], result)
        bits = {name: it.bits for name, it in layouts.items()} | {"state": design.registers.bits}
        bits["random"] = 32 * len(tracer.calls.drawing.words)
        if self._is_staged and self._role != "observe":
            bits["random"] = RNG_BITS
            self._outputs.add("random_next", Bits(RNG_BITS), tracer.calls.drawing.rng)
        self._timeline.finish()
        outputs = self._outputs.finish(segments := self._timeline.segments)
        g = self._outputs.graph
        if self._is_staged and self._role == "observe":
            _require_safe(g)
        return bits, [*outputs, faults.output(g, self._known, self._heading, segments)]

    def _wanted(self, has_faults: bool) -> list[verilog.Output]:
        """Unless some function of the design has faults, none has the port for them."""
        return self._results if has_faults else self._results[:-1]

    def schedule(self, has_faults: bool) -> Sizes:
        self._schedule = Schedule(
            self._outputs.graph, self._timeline.segments, self._wanted(has_faults)
        )
        return self._schedule.sizes

    def module(self, has_faults: bool, sizes: Sizes | None) -> Module:
        inputs, outputs, plan = self._inputs, self._wanted(has_faults), []
        if sizes:
            inputs = inputs | {
                "segment": SEGMENT_BITS,
                "held": 32 * sizes.held,
                "loaded": 32 * sizes.loads,
            }
            outputs, plan = self._schedule.outputs(sizes), self._schedule.plan
        nodes = [node for node in needed_by(x.value for x in outputs) if node.op not in WIRING]
        operators = Counter(node.op for node in nodes)
        load = Counter({self._heading: sum(inputs.values()) + sum(x.bits for x in outputs)})
        for node in nodes:
            load[node.place] += max(width(node), 32)
        text = verilog.module(f"{self._design.name}_{self._role}", inputs, outputs)
        return Module(
            text, inputs["random"], operators, load, self._outputs.error, self._tracer.traced, plan
        )

    def _ports(self, layouts: Mapping[str, Layout]) -> dict[str, Any]:
        fixed = {
            "options": "the options cannot be changed by the rules. Keep that value in `state`.",
            "action": "the action cannot be changed. Change a copy made with list().",
        }
        if self._role == "observe":
            fixed["state"] = "observe cannot change the state. Change it in tick, or use a copy."
        inputs = Inputs(self._graph, self._frac)
        ports = {name: inputs.value(name, it, fixed.get(name, "")) for name, it in layouts.items()}
        return ports if self._role == "observe" else ports | {"random": Draws()}

    def _parameters(self, ports: Mapping[str, Any], offered: Sequence[str]) -> list[str]:
        parameters = inspect.signature(self._function).parameters
        for name, parameter in parameters.items():
            if name not in ports and parameter.default is parameter.empty:
                noise = " For noise, draw it in reset and tick, and keep it in the state."
                hint = noise if name == "random" else checks.hint(name, offered)
                raise Refusal(
                    f"{self._role} is given no {name!r}.{hint} It may take "
                    f"any of: {', '.join(offered)}."
                )
        return [name for name in parameters if name in ports]

    def _collect(self, state: Any, result: Any) -> None:
        design, add = self._design, self._outputs.add
        self._graph.place, _ = (self._tracer.returns or [(self._heading, None)])[-1]
        if self._role != "observe":
            add("next", design.state, state)
        if self._role == "tick":
            reward, terminated = self._pair(result, "reward, terminated")
            if is_number(terminated) and is_real(number(terminated)):
                raise Refusal("terminated is a real here. Return the reward first, and then it.")
            _, ports = design.ports()[f"{design.name}_tick"]
            add("reward", ports["reward"], reward)
            add("terminated", ports["terminated"], self._tracer.functions.truth(terminated))
        elif self._role == "observe":
            obs, info = self._pair(result, "obs, info") if design.info.bits else (result, {})
            add("obs", design.obs, obs)
            add("info", design.info, info)

    def _pair(self, result: Any, names: str) -> Sequence[Any]:
        memory = self._tracer.memory
        for place, value in self._tracer.returns:
            if not is_sequence(value) or len(memory.items(value)) != 2:
                self._graph.place = place
                raise Refusal(f"{self._role} must return two values here: `return {names}`.")
        return memory.items(result)
