"""Turns a function's checks into its port `fault`: the number of the first that fails, or 0."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fpga_gym_compiler.python.graph import (
    Check,
    Graph,
    Node,
    Number,
    Place,
    extent,
    folded,
    needed_by,
)
from fpga_gym_compiler.python.timeline import Register, Segment
from fpga_gym_compiler.python.verilog import Output

BITS = 16

_NEGLIGIBLE = 2.0**-10
_FLAT = {"tanh": 16, "exp": 32}  # how far out these have ceased to change


def output(g: Graph, known: dict[str, int], place: Place, segments: Sequence[Segment]) -> Output:
    """`known` has the number of each fault, and gains the new ones.

    A register takes the number from each segment that has checks to the next.
    """
    g.place, register, so_far = place, Register(0, 2**BITS - 1), 0
    for number in sorted({0, len(segments) - 1, *(check.segment for check in g.checks)}):
        own = _first(g, known, [check for check in g.checks if check.segment == number])
        if number and any(check.segment < len(segments) - 1 for check in g.checks):
            so_far = g.make("held", low=register.low, high=register.high, of=(register, number))
        fault = g.select(g.equal(so_far, 0), own, so_far, ({}, {}))
        if number < len(segments) - 1:
            segments[number].writes[register] = fault
    return Output("", "fault", 0, BITS, fault, place)


def _first(g: Graph, known: dict[str, int], checks: Sequence[Check]) -> Number:
    def first(a: tuple[Number, Number], b: tuple[Number, Number]) -> tuple[Number, Number]:
        return g.either(a[0], b[0]), g.select(a[0], a[1], b[1], ({}, {}))

    numbers: dict[Number, int] = {}
    for fails, where, why, *_ in checks:
        if fails != 0 and fails not in numbers:
            numbers[fails] = known.setdefault(f"{where}: {why}.\n    {where.text}", len(known) + 1)
    fails, number = folded(first, [*numbers.items()], (0, 0))
    return g.select(fails, number, 0, ({}, {}))


def that_matter(checks: Sequence[Check], results: Iterable[Number]) -> list[Check]:
    """A real may saturate if no result could tell, as in `min(a / b, 5)` or `1 / (1 + exp(x))`."""
    if not any(check.saturating for check in checks):
        return [*checks]
    users: dict[object, list[tuple[Node, Node | None]]] = defaultdict(list)
    for node in needed_by(results := [*results]):
        for arg in node.args:
            users[_identity(arg)].append((arg, node))
    for result in results:
        users[_identity(result)].append((result, None))

    def is_felt(x: Node) -> bool:
        edge = max(map(abs, extent(x)))
        return any(_is_felt(x, bound, users) for bound in extent(x) if abs(bound) > edge / 2)

    return [check for check in checks if not check.saturating or is_felt(check.saturating)]


def _identity(x: Number) -> object:
    """The same for a node and its twins."""
    return (x.op, x.args, x.of) if isinstance(x, Node) else None


def _is_felt(x: Node, edge: float, users: Mapping[object, list[tuple[Node, Node | None]]]) -> bool:
    """Whether a result could change, if `x` is at `edge` or beyond, and should be further out."""
    for arg, user in users[_identity(x)]:
        onwards = None if user is None else _passed_on(arg, edge, user)
        if user is None or onwards is None or (onwards and _is_felt(user, onwards, users)):
            return True
    return False


def _passed_on(x: Node, edge: float, user: Node) -> float | None:
    """The user's own edge; or 0 if it does not mind, and None if that is not known."""
    others = [arg for arg in user.args if arg is not x]
    low, high = extent(others[0]) if len(others) == 1 else (-math.inf, math.inf)
    size = max(-low, high)
    is_past = edge > high if edge > 0 else edge < low
    match user.op:
        case "less" | "equal" if is_past:
            return 0
        case "min" | "max" if is_past and (edge > 0) == (user.op == "min"):
            return 0
        case "min" | "max" if (edge > 0) == (user.op == "max"):
            return edge
        case "select" | "choose":
            return edge
        case "abs":
            return abs(edge)
        case "add" | "sub" if size < abs(edge):
            is_flipped = user.op == "sub" and user.args[1] is x
            return math.copysign(abs(edge) - size, -edge if is_flipped else edge)
        case "mul" if low > 0 or high < 0:
            return float(edge * (low if low > 0 else high))
        case "quotient" if user.args[1] is x and size < abs(edge) * _NEGLIGIBLE:
            return 0
        case "tanh" | "exp" if (abs(edge) if user.op == "tanh" else -edge) > _FLAT[user.op]:
            return 0
    return None
