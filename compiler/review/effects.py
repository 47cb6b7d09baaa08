"""Finds assignments that the standard runs at other times than Yosys would."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from fpga_gym_compiler.front.tree import Tree, text
from fpga_gym_core import DesignError

_COUNTING = ("Preincrement", "Predecrement", "Postincrement", "Postdecrement")
_SHORT_CIRCUITS = ("LogicalAnd", "LogicalOr", "LogicalImplication")


def check_effects(tree: Tree) -> None:
    for node, fault in chain(_skipped_writes(tree), _static_writes(tree), _unlisted_reads(tree)):
        raise DesignError(f"{tree.place(node)}: {fault}")


def _skipped_writes(tree: Tree) -> Iterator[tuple[Any, str]]:
    """Yosys computes every operand, and keeps the effects of those that should be skipped."""
    operators = tree.find("Expression.BinaryOp")
    operands = [node.right for node in operators if node.op.name in _SHORT_CIRCUITS]
    for node in tree.find("Expression.ConditionalOp"):
        operands += node.left, node.right
    for operand in operands:
        if any(_written(tree, operand)) or any(_written_by_calls(tree, operand)):
            yield operand, _SKIPPED.format(operand=text(operand))


def _static_writes(tree: Tree) -> Iterator[tuple[Any, str]]:
    """Yosys gives a static variable its first value again in every call."""
    for function in tree.find("Symbol.Subroutine"):
        written = set(_written(tree, function))
        for local in tree.find("Symbol.Variable", within=function):
            if local.initializer and local.lifetime.name == "Static" and local in written:
                yield local.initializer, _STATIC.format(name=local.name)


def _unlisted_reads(tree: Tree) -> Iterator[tuple[Any, str]]:
    """Yosys reads every sensitivity list as `@*`."""
    for block in tree.find("Statement.Timed"):
        if listed := tree.find("Expression.NamedValue", within=block.timing):
            declared = tree.find("Statement.VariableDeclaration", within=block.stmt)
            known = {*(node.symbol for node in listed + declared), *_written(tree, block.stmt)}
            for read in tree.find("Expression.NamedValue", within=block.stmt):
                if read.symbol.kind.name in ("Net", "Variable") and read.symbol not in known:
                    yield listed[0], _UNLISTED.format(name=read.symbol.name)


_SKIPPED = (
    "`{operand}` changes a variable, and would do so even where &&, || or ?: skips it. Put it in "
    "an if statement."
)
_STATIC = (
    "{name} is static, so it would carry its value from one call to the next. Declare its function "
    "`automatic`."
)
_UNLISTED = "this block reads {name}, but does not run when that changes. Write `always @*`."


def _written(tree: Tree, within: Any) -> Iterator[Any]:
    """The variables that are assigned there. A call's outputs count as assignments."""
    for node in tree.find("Expression.Assignment", "Expression.UnaryOp", within=within):
        if node.kind.name == "Assignment":
            yield from _variables(node.left)
        elif node.op.name in _COUNTING:
            yield from _variables(node.operand)


def _written_by_calls(tree: Tree, within: Any) -> Iterator[Any]:
    """The variables beyond their own that the functions called there assign, at any depth."""
    functions, seen = [within], set[Any]()
    for caller in functions:
        calls = tree.find("Expression.Call", within=caller)
        for function in {call.subroutine for call in calls if not call.isSystemCall} - seen:
            seen.add(function)
            functions.append(function)
            own = tree.find("Symbol.Variable", "Symbol.FormalArgument", within=function)
            yield from set(_written(tree, function)) - set(own)


def _variables(target: Any) -> list[Any]:
    """Those that a target is made of, or is a part of."""
    if target.kind.name in ("ElementSelect", "MemberAccess", "RangeSelect"):
        return _variables(target.value)
    if target.kind.name == "Concatenation":
        return [variable for part in target.operands for variable in _variables(part)]
    return [target.getSymbolReference()]
