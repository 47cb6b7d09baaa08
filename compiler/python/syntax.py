"""Finds the source of the rules' functions, and says why a construct is not taken."""

import ast
import builtins
import functools
import inspect
import linecache
from collections import ChainMap
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from fpga_gym_compiler.python.graph import Place, Refusal

_WHY_NOT: dict[type[ast.AST], str] = {
    ast.Global: "`global` would share a value among all envs. Keep it in `state`.",
    ast.Nonlocal: "`nonlocal` is not compiled. Return the new value instead.",
    ast.Try: "exceptions are not compiled. Test the condition with `if` instead.",
    ast.Raise: "exceptions are not compiled. Use `assert`, which `fpga-gym check` tests.",
    ast.Import: "an import inside the rules is not compiled. Move it to the top of the file.",
    ast.ClassDef: "a class inside the rules is not compiled. Move it to the top of the file.",
    ast.Delete: "`del` takes only an element or a plain slice of a list. Leave the rest in place.",
    ast.Yield: "`yield` is not compiled. Return a list or a tuple.",
}
_WHY_NOT |= {ast.ImportFrom: _WHY_NOT[ast.Import], ast.YieldFrom: _WHY_NOT[ast.Yield]}


def not_taken(tree: ast.AST) -> Refusal:
    otherwise = f"{type(tree).__name__} is not compiled. Use assignments, `if`, `for` and calls."
    return Refusal(_WHY_NOT.get(type(tree), otherwise))


def place(file: str, line: int) -> Place:
    return Place(file, line, linecache.getline(file, line).strip())


def source_of(function: FunctionType) -> str:
    """All of its file, as that is now."""
    linecache.checkcache(file := function.__code__.co_filename)
    return "".join(linecache.getlines(file, function.__globals__))


def tree_of(function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    code = function.__code__
    found = _functions(source_of(function)).get((code.co_name, code.co_firstlineno), [])
    if len(found) != 1:
        raise Refusal(
            f"the source of {code.co_name} is not at {code.co_filename}:{code.co_firstlineno}. "
            f"Define it in a file, on a line of its own, and import that again after an edit."
        )
    return found[0]


@functools.lru_cache(maxsize=32)
def _functions(source: str) -> Mapping[tuple[str, int], list[ast.FunctionDef | ast.Lambda]]:
    """By name and first line."""
    found: dict[tuple[str, int], list[ast.FunctionDef | ast.Lambda]] = {}
    for tree in ast.walk(ast.parse(source)):
        if isinstance(tree, ast.FunctionDef):
            first = min([tree.lineno, *(decorator.lineno for decorator in tree.decorator_list)])
            found.setdefault((tree.name, first), []).append(tree)
        elif isinstance(tree, ast.Lambda):
            found.setdefault(("<lambda>", tree.lineno), []).append(tree)
    return found


@functools.lru_cache(maxsize=1024)
def own_names(function: ast.FunctionDef | ast.Lambda) -> tuple[frozenset[str], Any]:
    """Those that it assigns, and any node that changes its meaning even where it is not reached."""
    names, refused, waiting = set(), None, [*ast.iter_child_nodes(function)]
    while waiting:
        tree = waiting.pop()
        if isinstance(tree, ast.FunctionDef):
            names.add(tree.name)
        elif isinstance(tree, ast.Name) and isinstance(tree.ctx, ast.Store):
            names.add(tree.id)
        elif isinstance(tree, ast.MatchAs | ast.MatchStar) and tree.name:
            names.add(tree.name)
            waiting += ast.iter_child_nodes(tree)
        elif isinstance(tree, ast.comprehension):
            waiting += [tree.iter, *tree.ifs]
        elif isinstance(tree, ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal):
            refused = tree
        elif not isinstance(tree, ast.Lambda):
            waiting += ast.iter_child_nodes(tree)
    return frozenset(names), refused


def surroundings(function: FunctionType) -> Mapping[str, Any]:
    """The names that a function sees besides its own."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    enclosed = {name: cell.cell_contents for name, cell in cells}
    return ChainMap(enclosed, function.__globals__, vars(builtins))


def signature(arguments: ast.arguments, defaults: Mapping[str, Any]) -> inspect.Signature:
    kind = inspect.Parameter
    groups = (
        (arguments.posonlyargs, kind.POSITIONAL_ONLY),
        (arguments.args, kind.POSITIONAL_OR_KEYWORD),
        ([arguments.vararg], kind.VAR_POSITIONAL),
        (arguments.kwonlyargs, kind.KEYWORD_ONLY),
        ([arguments.kwarg], kind.VAR_KEYWORD),
    )
    return inspect.Signature(
        [
            kind(each.arg, how, default=defaults.get(each.arg, kind.empty))
            for group, how in groups
            for each in group
            if each
        ]
    )
