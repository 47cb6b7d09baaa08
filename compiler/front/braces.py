"""Puts braces around what the standard calls unsigned and Yosys would read as signed.

The slang inside Yosys is older than pyslang. It keeps the sign in a slice of a signed typedef, and
gives a packed array the sign of its elements. In braces they are unsigned to both.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fpga_gym_compiler.front.tree import Span, Tree, text
from fpga_gym_core import DesignError

_Parts = Mapping[str, Callable[[Any], Iterable[Any]]]

# For each kind of node, the operands whose sign can change what it does.
_READS: _Parts = {
    "Expression.Assignment": lambda it: [it.left] if it.isCompound else [],
    "Expression.BinaryOp": lambda it: [it.left, it.right],
    "Expression.ConditionalOp": lambda it: [it.left, it.right],
    "Expression.Conversion": lambda it: [] if _keeps_the_bits(it) else [it.operand],
    "Expression.ElementSelect": lambda it: [it.selector],
    "Expression.Inside": lambda it: [it.left, *it.rangeList],
    "Expression.RangeSelect": lambda it: [it.left, it.right],
    "Expression.Replication": lambda it: [it.count],
    "Expression.UnaryOp": lambda it: [it.operand],
    "Expression.ValueRange": lambda it: [it.left, it.right],
    "Statement.Case": lambda it: [it.expr, *(e for item in it.items for e in item.expressions)],
    "Symbol.Parameter": lambda it: [it.initializer],
}
# The same, of those whose operands a search of the tree passes over.
_READS_UNSEEN: _Parts = {
    "Expression.StructuredAssignmentPattern": lambda it: it.elements,
    "Symbol.GenerateBlock": lambda it: [it.conditionExpression, *it.caseItemExpressions],
    "Symbol.GenerateBlockArray": lambda it: [
        it.initialExpression,
        it.stopExpression,
        it.iterExpression,
    ],
    **dict.fromkeys(
        ("Symbol.FormalArgument", "Symbol.Net", "Symbol.Parameter", "Symbol.Variable"),
        lambda it: _bounds(it.declaredType),
    ),
    "Symbol.TypeAlias": lambda it: _bounds(it.targetType),
}
# These take their sign from other operands, which get the braces.
_DERIVED = ("BinaryOp", "ConditionalOp", "LValueReference", "UnaryOp", "ValueRange")


def add_braces(tree: Tree, folder: Path) -> bool:
    """Edits the copies in `folder` that `tree` was read from. Returns whether any needed it."""
    unseen = list(_operands(tree, _READS_UNSEEN))
    operands = [*unseen, *(it for root in (None, *unseen) for it in _operands(tree, _READS, root))]
    misread = {tree.span(operand): operand for operand in filter(_is_misread, operands)}
    if not misread:
        return False
    # One piece of text serves every use of its macro, and every instance of its module.
    signed = {tree.span(operand) for operand in operands if operand.type.isSigned}
    spans = []
    for span, operand in misread.items():
        if span is None or span in signed:
            raise DesignError(
                f"{tree.place(operand)}: `{text(operand)}` is unsigned here, but would be compiled "
                f"as signed. Put it in braces, or assign it to a `logic` vector of its width first."
            )
        spans.append(span)
    _enclose(folder, spans)
    return True


def _operands(tree: Tree, parts: _Parts, within: Any = None) -> Iterator[Any]:
    by_name = {kind.partition(".")[2]: read for kind, read in parts.items()}
    for node in tree.find(*parts, within=within):
        yield from filter(None, by_name[node.kind.name](node))


def _bounds(declared: Any) -> Iterator[Any]:
    for dimension in declared.resolvedDimensions:
        yield from (dimension.leftExpr, dimension.rightExpr)


def _keeps_the_bits(conversion: Any) -> bool:
    is_assigned = conversion.conversionKind.name == "Implicit" and conversion.type.isIntegral
    return bool(is_assigned and conversion.type.bitWidth <= conversion.operand.type.bitWidth)


def _is_misread(operand: Any) -> bool:
    if operand.type.isSigned or not operand.type.isIntegral:
        return False
    kind = operand.kind.name
    if kind in ("ElementSelect", "RangeSelect"):
        whole = operand.value.type
        if whole.isAlias and whole.isSigned and whole.isPackedArray:
            return True
    is_added = kind == "Conversion" and operand.conversionKind.name != "Explicit"
    return not (is_added or kind in _DERIVED) and _has_signed_elements(operand.type)


def _has_signed_elements(declared: Any) -> bool:
    if not declared.isPackedArray:
        return False
    element = declared.canonicalType.elementType
    return bool(element.isSigned or _has_signed_elements(element))


def _enclose(folder: Path, spans: Iterable[Span]) -> None:
    marks = defaultdict[str, list[tuple[int, bytes]]](list)
    for name, start, end in spans:
        marks[name] += [(start, b"{"), (end, b"}")]
    for name, braces in marks.items():
        source = bytearray((folder / name).read_bytes())
        for offset, brace in sorted(braces, reverse=True):
            source[offset:offset] = brace
        (folder / name).write_bytes(source)
