"""Warns where Verilog reads a number with another sign than its author meant."""

from collections.abc import Iterator, Mapping
from typing import Any

from fpga_gym_compiler.front.tree import Tree, text
from fpga_gym_core import Ports, Scalar

_ORDERS = {"LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"}
_EQUALITIES = {"Equality", "Inequality", "CaseEquality", "CaseInequality"}
_ZERO_ON_THE = {
    "LessThan": "right",
    "GreaterThanEqual": "right",
    "GreaterThan": "left",
    "LessThanEqual": "left",
}
# The operators whose operands take the sign of the expression around them.
_BOTH_FOLLOW = {
    "Add",
    "Subtract",
    "Multiply",
    "Divide",
    "Mod",
    "BinaryAnd",
    "BinaryOr",
    "BinaryXor",
}
_LEFT_FOLLOWS = {"ArithmeticShiftLeft", "ArithmeticShiftRight", "LogicalShiftLeft", "Power"}


def sign_warnings(tree: Tree, ports: Mapping[str, Ports]) -> list[str]:
    """Each begins with its file and line."""
    found = [*_Comparisons(tree), *_stores(tree, ports)]
    return list(dict.fromkeys(f"{tree.place(node)}: {warning}" for node, warning in found))


class _Comparisons:
    """One unsigned operand makes a comparison unsigned, and a negative number a very large one."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        loops = tree.find("Statement.ForLoop")
        self._counters = {counter for loop in loops for counter in self._counters_of(loop)}
        self._counters |= set(tree.find("Symbol.Iterator"))

    def _counters_of(self, loop: Any) -> Iterator[Any]:
        """A loop's variables, but for those that start below zero."""
        starts = [(variable, variable.initializer) for variable in loop.loopVars]
        starts += [(start.left.getSymbolReference(), start.right) for start in loop.initializers]
        for variable, start in starts:
            if start is not None and (self._tree.integer(start) or 0) >= 0:
                yield variable

    def __iter__(self) -> Iterator[tuple[Any, str]]:
        for node in self._tree.find("Expression.BinaryOp"):
            if node.op.name not in _ORDERS | _EQUALITIES or not _is_unsigned(node.left.type):
                continue
            for side, other in ((node.left, node.right), (node.right, node.left)):
                for term in self._negative_terms(side):
                    if node.op.name in _ORDERS or self._can_be_mistaken(term, other):
                        yield node, _MIXED.format(whole=text(node), term=text(term))
            if self._asks_for_the_sign(node) and not self._tree.is_constant(node):
                yield node, _NEVER_NEGATIVE.format(whole=text(node))

    def _negative_terms(self, expression: Any) -> Iterator[Any]:
        """The parts that are signed and may be below zero, but are read as unsigned."""
        kind = expression.kind.name
        if kind == "UnaryOp" and expression.op.name == "Minus":
            if _as_written(expression.operand).type.isSigned:
                yield expression
        elif parts := _followers(expression):
            for part in parts:
                yield from self._negative_terms(part)
        elif expression.type.isSigned and self._may_be_negative(expression):
            yield expression

    def _may_be_negative(self, term: Any) -> bool:
        if (value := self._tree.integer(term)) is not None:
            return value < 0
        if term.kind.name == "Conversion":  # a cast
            inner = term.operand
            fills_it = not inner.type.isSigned and (inner.effectiveWidth or 0) >= term.type.bitWidth
            return fills_it or any(self._negative_terms(inner))
        return term.kind.name != "NamedValue" or term.symbol not in self._counters

    def _can_be_mistaken(self, term: Any, other: Any) -> bool:
        """In a test for equality. With a constant as wide as itself, a value is a bit pattern."""
        width = _as_written(other).type.bitWidth
        if self._tree.is_constant(term):
            return bool(width < term.type.bitWidth)
        return not self._tree.is_constant(other) and width >= term.type.bitWidth

    def _asks_for_the_sign(self, node: Any) -> bool:
        side = _ZERO_ON_THE.get(node.op.name)
        if side is None or any(self._negative_terms(node.left)):
            return False
        bound = _as_written(getattr(node, side))
        is_zero = bound.kind.name == "IntegerLiteral" and self._tree.integer(bound) == 0
        return is_zero and not any(self._negative_terms(node.right))


_MIXED = (
    "`{whole}` compares a signed value with an unsigned one, so `{term}` counts as a large number "
    "when it is negative. Make both sides signed, as with int'(...)."
)
_NEVER_NEGATIVE = (
    "`{whole}` has one outcome, because an unsigned value is never below 0. A slice is unsigned, "
    "and so is a sum with one unsigned term. Make each term signed, as with int'(...)."
)


def _stores(tree: Tree, ports: Mapping[str, Ports]) -> Iterator[tuple[Any, str]]:
    """Positive numbers that fill a signed variable's top bit, and so read as negative."""
    signed_ports = {
        tree.tops[top].find(name)
        for top, (_, outputs) in ports.items()
        for name, layout in outputs.items()
        if isinstance(layout, Scalar) and layout.signed and not layout.is_float
    }
    for node in tree.find("Expression.Assignment"):
        target, bits = node.left, node.left.type.bitWidth
        is_port = target.kind.name == "NamedValue" and target.symbol in signed_ports
        if not (is_port or target.type.isSigned) or node.isCompound or not 0 < bits < 32:
            continue
        for choice in _choices(node.right):
            value = tree.integer(choice) if choice.type.isSigned else None
            if value is not None and value >= 1 << bits - 1:
                read = (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
                yield node, f"{text(target)} is signed, so {value} reads as {read}. Widen it."
            elif bits == 1 and target.type.isSigned and _is_flag(tree, choice):
                yield node, f"{text(target)} is one signed bit, so 1 reads as -1. Widen it."


def _is_flag(tree: Tree, expression: Any) -> bool:
    is_one_bit = expression.type.bitWidth == 1 and not expression.type.isSigned
    is_negated = expression.kind.name == "UnaryOp" and expression.op.name == "Minus"
    return is_one_bit and not is_negated and tree.integer(expression) != 0


def _choices(expression: Any) -> list[Any]:
    expression = _as_written(expression)
    if expression.kind.name == "ConditionalOp":
        return [*_choices(expression.left), *_choices(expression.right)]
    return [expression]


def _followers(expression: Any) -> list[Any]:
    """The operands that take an expression's own sign."""
    kind = expression.kind.name
    operator = expression.op.name if kind == "BinaryOp" else ""
    if kind == "ConditionalOp" or operator in _BOTH_FOLLOW:
        return [expression.left, expression.right]
    if operator in _LEFT_FOLLOWS:
        return [expression.left]
    return [expression.operand] if _is_added(expression) else []


def _as_written(expression: Any) -> Any:
    return _as_written(expression.operand) if _is_added(expression) else expression


def _is_added(expression: Any) -> bool:
    """Whether it is a conversion that the author did not write."""
    is_conversion = expression.kind.name == "Conversion"
    return is_conversion and expression.conversionKind.name in ("Implicit", "Propagated")


def _is_unsigned(declared: Any) -> bool:
    return bool(declared.isIntegral and not declared.isSigned)
