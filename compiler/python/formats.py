"""Gives each real a fixed-point format, and so turns a graph into one of integers alone.

Precision is passed backwards: each result asks its operands for as many fraction bits as it takes
to be right in its own last place, whatever their values. Errors are then added up forwards.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fpga_gym_compiler.python import integers
from fpga_gym_compiler.python.graph import (
    Graph,
    Node,
    Number,
    Refusal,
    extent,
    is_op,
    is_real,
    needed_by,
    signed_width,
    width,
)
from fpga_gym_compiler.python.integers import library, part
from fpga_gym_compiler.python.reals import wave_range

LIBRARY_FRAC = 24
_LIBRARY_ERROR = 2.5e-7
_WORD = 32
_PORTS = (18, 25)  # the inputs of a DSP block
_SLACK = 4  # the fraction bits that a product gives up to stay in one word, which is much faster
_SPARE = 8  # the most fraction bits beyond the fields' own, for a number of over a word
_LEAST_FRAC = 16  # and those that a division keeps
_MOST_LEEWAY = 0.01  # past the edge of a function's domain, where the error has no useful bound
_STEEPEST = 2.0**8  # near a pole no precision is enough, so this slope is the most provided for


class Fixed(NamedTuple):
    bits: Number
    frac: int
    error: float  # at most this far from CPython's value, if every comparison went as it did there

    @property
    def size(self) -> float:
        return math.ldexp(_size(self.bits), -self.frac)


def working(frac: int) -> int:
    """The fraction bits to work with for a field that has `frac`.

    Every step rounds down, so two more keep that bias out of a coarse field. In a fine one it is
    less than a float32's own rounding, and is not worth the instructions.
    """
    return min(frac + 2, max(frac, 20))


def _size(x: Number) -> float:
    low, high = extent(x)
    return float(max(-low, high))


def _slopes(node: Node) -> Sequence[float]:
    """How much the node can change for each unit that an argument does."""
    match node.op:
        case "mul":
            return [_size(arg) for arg in reversed(node.args)]
        case "quotient":
            return _inverse(node.of[0]), _size(node) * _inverse(node.of[0])
        case "sqrt":
            return [_inverse(2 * node.low)]
        case "log":
            return [_inverse(node.of[0])]
        case "exp":
            return [node.high]
        case "atan2":
            return [_inverse(node.of[0])] * 2
        case "sin" | "cos":
            return [math.tau]
    return [1] * len(node.args)


def _carried(errors: Sequence[float], node: Node) -> float:
    """What its arguments' errors add to a node's."""
    return sum(error * slope for error, slope in zip(errors, _slopes(node), strict=True) if error)


def _inverse(x: float) -> float:
    return 1 / x if x > 0 else math.inf


def _bits_for(slope: float) -> int:
    mantissa, exponent = math.frexp(_STEEPEST if slope == math.inf else slope)
    return exponent - (mantissa == 0.5)


def _exact_frac(constant: float) -> int:
    return float(constant).as_integer_ratio()[1].bit_length() - 1


class Formats:
    """`wanted` has the fraction bits of each result, and `decisive` those of any comparison.

    The flags in `watched` make do with the precision that the results need, so a check alters none.
    """

    def __init__(
        self, graph: Graph, wanted: Mapping[Number, int], decisive: int, watched: Sequence[Number]
    ) -> None:
        self._graph, self._decisive = graph, decisive
        self._need = dict(wanted)
        self._done: dict[Node, Fixed] = {}
        settled, nodes = needed_by(wanted), needed_by([*wanted, *watched])
        for node in reversed(settled):
            self._pass_on(node)
        kept = {node: self._need.get(node, 0) for node in settled}
        for node in reversed(nodes):
            if node not in kept:
                self._pass_on(node)
        self._need |= kept
        for node in nodes:
            graph.place = node.place
            self._done[node] = done = self._real(node) if node.real else self._integer(node)
            if isinstance(done.bits, Node) and node.name and not done.bits.name:
                done.bits.name = f"{node.name}_q{done.frac}" if node.real else node.name

    def _pass_on(self, node: Node) -> None:
        if any(map(is_real, node.args)):
            for arg, frac in zip(node.args, self._asked(node), strict=True):
                if isinstance(arg, Node):
                    self._need[arg] = max(self._need.get(arg, 0), frac)

    def _asked(self, node: Node) -> list[int]:
        need = self._need[node] if node.real else self._deciding(node)
        if node.op in ("sin", "cos", "tanh", "log", "atan2"):
            need = min(need, LIBRARY_FRAC)
        asked = (max(need + _bits_for(slope), 0) for slope in _slopes(node))
        # A large constant has moved outwards, past what it would have made large enough.
        gains = (_bits_for(abs(x)) for x in node.args if node.op == "mul" and isinstance(x, float))
        extra = gain if (gain := max(gains, default=0)) > _SPARE else 0
        finest = (self._finest(arg) + extra * isinstance(arg, Node) for arg in node.args)
        return [*map(min, asked, finest)]

    def _deciding(self, node: Node) -> int:
        """The fraction bits for a comparison or a floor, which may have a margin to keep within."""
        if node.op == "bits":
            return working(node.of[0])
        has_margin = node.of and node.op != "probe"
        return max(self._decisive, _SLACK - _bits_for(node.of[0]) if has_margin else 0)

    def _finest(self, x: Number) -> int:
        """Slopes are for the worst values, and along a chain they would ask for ever more bits."""
        return max(self._decisive + _SPARE, _WORD - 1 - _bits_for(_size(x)))

    def value(self, x: Number, frac: int) -> Fixed:
        """A constant gets at most `frac` fraction bits. A node has those that it was given."""
        if isinstance(x, Node):
            return self._done[x]
        if not is_real(x):
            return Fixed(x, 0, 0.0)
        frac = min(frac, _exact_frac(x))
        bits = math.floor(math.ldexp(x, frac))
        return Fixed(bits, frac, x - math.ldexp(bits, -frac))

    def at(self, x: Fixed, frac: int) -> Fixed:
        """With exactly `frac` fraction bits. Rounding is always down, so twice is as once."""
        if frac >= x.frac:
            return Fixed(integers.shift_left(self._graph, x.bits, frac - x.frac), frac, x.error)
        lost = math.ldexp(1, -frac) - math.ldexp(1, -x.frac)
        return Fixed(integers.shift_right(self._graph, x.bits, x.frac - frac), frac, x.error + lost)

    def nearest(self, x: Fixed, frac: int) -> Fixed:
        if frac >= x.frac:
            return self.at(x, frac)
        raised = self._graph.add(x.bits, 1 << x.frac - frac - 1)
        bits = integers.shift_right(self._graph, raised, x.frac - frac)
        return Fixed(bits, frac, x.error + math.ldexp(0.5, -frac))

    def within(self, x: Fixed, frac: int) -> Fixed:
        return self.at(x, min(x.frac, frac))

    def _snug(self, x: Fixed, least: int = _WORD * 2) -> Fixed:
        """In one word, if that costs little precision or leaves `least` fraction bits."""
        excess = signed_width(x.bits) - _WORD
        if 0 < excess <= min(x.frac, max(_SLACK, x.frac - least)):
            return self.at(x, x.frac - excess)
        return x

    def _operands(self, node: Node) -> list[Fixed]:
        """Each with no more precision than the node has use for."""
        asked = zip(node.args, self._asked(node), strict=True)
        return [self.within(self.value(arg, frac), frac) for arg, frac in asked]

    def _aligned(self, args: Sequence[Number], need: int) -> tuple[list[Number], int, list[float]]:
        """Their bits in one format, its fraction bits, and their errors."""
        given = [self.value(arg, need) for arg in args]
        frac = max(x.frac for x in given)
        frac = min(frac, need) if any(x.error for x in given) else frac
        aligned = [self.at(x, frac) for x in given]
        return [x.bits for x in aligned], frac, [x.error for x in aligned]

    def _integer(self, node: Node) -> Fixed:
        g = self._graph
        if node.op == "probe":
            bits = self._probe(node.args[0], *node.of)
        elif node.op in ("floor", "bits"):
            x = self._done[node.args[0]]
            if node.op == "floor":
                _keep_margin(node, x.error)
            x = self.at(x, 0) if node.op == "floor" else self.nearest(x, node.of[0])
            bits = g.clamp(x.bits, node.low, node.high)
            if extent(bits) != extent(node):  # what slices it counts on its width and sign
                bits = g.make("wrap", bits, low=node.low, high=node.high)
        elif any(map(is_real, node.args)):
            (a, b), _, errors = self._aligned(_as_stored(node.args), self._deciding(node))
            _keep_margin(node, sum(errors))
            bits = g.less(a, b) if node.op == "less" else g.equal(a, b)
        else:
            args = [self.value(arg, 0).bits for arg in node.args]
            bits = g.make(node.op, *args, low=node.low, high=node.high, of=node.of)
        return Fixed(bits, 0, 0.0)

    def _probe(self, node: Node, question: str) -> Number:
        g, x = self._graph, self._done[node]
        if question == "zero":
            return g.equal(x.bits, 0)
        if question == "saturated":
            most = min(math.floor(math.ldexp(_size(node), x.frac)), int(_size(x.bits)) - 1)
            return g.less(most, g.magnitude(x.bits))
        leeway = math.ceil(math.ldexp(min(x.error, _MOST_LEEWAY), x.frac))
        return g.less(x.bits, (question == "not positive") - leeway)

    def _real(self, node: Node) -> Fixed:
        g, need = self._graph, self._need.get(node, 0)
        if node.op == "fixed":
            return Fixed(self.value(node.args[0], 0).bits, *node.of)
        if node.op in ("select", "choose"):
            key = self._done[node.args[0]].bits
            options, frac, errors = self._aligned(node.args[1:], need)
            bits = g.select(key, *options) if node.op == "select" else g.choose(key, options)
            return Fixed(bits, frac, max(errors))
        if node.op in _LINEAR:
            args, frac, errors = self._aligned(node.args, need)
            error = sum(errors) if node.op in ("add", "sub") else max(errors)
            return Fixed(_LINEAR[node.op](g, *args), frac, error)
        if node.op == "modulo":
            return self._modulo(node, need)
        if node.op == "mul":
            return self._product(need, *map(self._factor, node.args, self._asked(node)))
        operands = self._operands(node)
        result: Fixed = getattr(self, f"_{node.op}")(node, need, *operands)
        carried = _carried([x.error for x in operands], node)
        if node.op == "sqrt":  # it is steep at 0, but not for long
            carried = min(carried, math.sqrt(operands[0].error))
        return result._replace(error=result.error + carried)

    def _factor(self, arg: Number, frac: int) -> Fixed:
        """Dropping bits costs a processor a shift, so it must save a card a DSP block's input."""
        whole = self.value(arg, frac)
        short = self._snug(self.within(whole, frac))
        saves = any(signed_width(short.bits) <= bits < signed_width(whole.bits) for bits in _PORTS)
        return short if saves or signed_width(whole.bits) > _WORD else whole

    def _product(self, need: int, a: Fixed, b: Fixed) -> Fixed:
        error = a.error * b.size + b.error * a.size + a.error * b.error
        whole = Fixed(integers.multiply(self._graph, a.bits, b.bits), a.frac + b.frac, error)
        return self._snug(self.within(whole, need))

    def _modulo(self, node: Node, need: int) -> Fixed:
        turns = math.ceil(_size(node.args[0]) / node.args[1])
        (a, size), frac, errors = self._aligned(node.args, need + (turns - 1).bit_length())
        rest = integers.modulo(self._graph, a, max(size, 1))
        return Fixed(rest, frac, errors[0] + turns * errors[1])

    def _quotient(self, node: Node, need: int, a: Fixed, b: Fixed) -> Fixed:
        g = self._graph
        whole_bits = _bits_for(_size(node) * (1 + 2**-10 * bool(node.of[0]))) + 1
        fitting = _WORD - whole_bits
        frac = min(need, fitting) if fitting >= min(need - _SLACK, _LEAST_FRAC) else need
        bits = max(whole_bits + frac, 2)
        top, bottom = self._snug(a, _LEAST_FRAC), self._snug(b, _LEAST_FRAC)
        top = self.at(top, min(max(top.frac, frac + bottom.frac - bits + 1), frac + bottom.frac))
        shift, most = frac + bottom.frac - top.frac, (1 << bits - 1) - 1
        if max(bits, signed_width(top.bits), signed_width(bottom.bits)) <= _WORD:
            sizes = {"BITS": bits, "SHIFT": shift}
            raw = library(g, "fixed_div", sizes, {"quotient": 32}, a=top.bits, b=bottom.bits)
            quotient = part(g, raw, 0, -most, most)
        else:
            scaled = integers.shift_left(g, top.bits, shift)
            quotient = g.clamp(integers.floor_divide(g, scaled, bottom.bits), -most, most)
        lost = _carried([top.error - a.error, bottom.error - b.error], node)
        return Fixed(quotient, frac, math.ldexp(1, -frac) + lost)

    def _sqrt(self, _: Node, need: int, x: Fixed) -> Fixed:
        g, frac = self._graph, max(need, (x.frac + 1) // 2)
        value = g.maximum(self.at(x, 2 * frac).bits, 0)
        sizes, outputs = _sized("sqrt", width(value), 128), {"result": (width(value) + 1) // 2}
        low, high = map(math.isqrt, extent(value))
        root = part(g, library(g, "fixed_sqrt", sizes, outputs, value=value), 0, low, high)
        return Fixed(root, frac, math.ldexp(1, -frac))

    def _clamped(self, x: Fixed, low: int, high: int) -> Fixed:
        """For a function that is flat outside those bounds."""
        x = self.within(x, LIBRARY_FRAC)
        return x._replace(bits=self._graph.clamp(x.bits, low << x.frac, high << x.frac))

    def _exp(self, node: Node, need: int, x: Fixed) -> Fixed:
        x = self._clamped(x, -32, 11)
        frac = min(need, LIBRARY_FRAC, _WORD - 1 - _bits_for(node.high))
        sizes = {"FRAC": x.frac, "RESULT_FRAC": frac}
        raw = library(self._graph, "fixed_exp", sizes, {"result": 32}, value=x.bits)
        most = 1.001 * math.exp(math.ldexp(extent(x.bits)[1], -x.frac))
        high = min(math.ceil(math.ldexp(most, frac)) + 2, 2**31 - 1)
        error = _LIBRARY_ERROR * node.high + math.ldexp(2, -frac)
        return Fixed(part(self._graph, raw, 0, 0, high), frac, error)

    def _log(self, _: Node, __: int, x: Fixed) -> Fixed:
        value = self._graph.maximum(x.bits, 1)
        sizes = _sized("log", width(value), 96) | {"FRAC": x.frac}
        raw = library(self._graph, "fixed_log", sizes, {"result": 32}, value=value)
        low, high = (math.log(bound) - x.frac * math.log(2) for bound in extent(value))
        return self._from_library(raw, low - 0.001, high + 0.001)

    def _tanh(self, _: Node, __: int, x: Fixed) -> Fixed:
        x = self._clamped(x, -16, 16)
        raw = library(self._graph, "fixed_tanh", {"FRAC": x.frac}, {"result": 32}, value=x.bits)
        return self._from_library(raw, -1, 1)

    def _atan2(self, _: Node, __: int, y: Fixed, x: Fixed) -> Fixed:
        frac = max(y.frac, x.frac)
        inputs = {"y": self.at(y, frac).bits, "x": self.at(x, frac).bits}
        sizes = _sized("atan2", max(2, *map(signed_width, inputs.values())), 64)
        raw = library(self._graph, "fixed_atan2", sizes, {"result": 32}, **inputs)
        return self._from_library(raw, -math.pi, math.pi)

    def _sin(self, node: Node, _: int, turns: Fixed) -> Fixed:
        angle = self.at(turns, 32).bits
        raw = library(self._graph, "sin_cos", {}, {"sine": 32, "cosine": 32}, angle=angle)
        angles = (math.ldexp(bound, -turns.frac) * math.tau for bound in extent(turns.bits))
        low, high = wave_range(node.op, *angles)
        low, high = max(low - 0.001, -1), min(high + 0.001, 1)
        return self._from_library(raw, low, high, start=32 * (node.op == "cos"))

    _cos = _sin

    def _from_library(self, raw: Number, low: float, high: float, start: int = 0) -> Fixed:
        low, high = math.ldexp(low, LIBRARY_FRAC), math.ldexp(high, LIBRARY_FRAC)
        bits = part(self._graph, raw, start, math.floor(low), math.ceil(high))
        return Fixed(bits, LIBRARY_FRAC, _LIBRARY_ERROR)


def _keep_margin(node: Node, error: float) -> None:
    if node.of and error >= node.of[0]:
        raise Refusal(node.of[1])


def _sized(function: str, bits: int, most: int) -> dict[str, int]:
    """The parameter that a library module takes for its argument."""
    if bits > most:
        raise Refusal(
            f"the argument of {function}() would need {bits} bits, and it may have {most}. Bound "
            f"it with min() and max()."
        )
    return {"BITS": bits}


def _as_stored(args: Sequence[Number]) -> Sequence[Number]:
    """Beside a field, a constant is what the field would hold of it.

    So after `state.x = 0.6`, the next tick finds that `state.x >= 0.6`, as plain Python does.
    """
    fields = [arg for arg in args if is_op(arg, "fixed") and arg.of[0]]
    if not fields:
        return args
    frac = fields[0].of[0]
    half = 0.5 * (working(frac) > frac)
    return [x if isinstance(x, Node) else math.floor(x * 2**frac + half) / 2**frac for x in args]


_LINEAR: dict[str, Callable[..., Number]] = {
    "add": Graph.add,
    "sub": Graph.subtract,
    "min": Graph.minimum,
    "max": Graph.maximum,
    "abs": Graph.magnitude,
}
