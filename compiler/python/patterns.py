"""The patterns of `match`."""

import ast
from collections.abc import Iterable
from typing import Any

import numpy as np

from fpga_gym_compiler.python import access, constants
from fpga_gym_compiler.python.expressions import Expressions
from fpga_gym_compiler.python.graph import Number, Refusal
from fpga_gym_compiler.python.values import (
    List,
    Row,
    Token,
    is_number,
    is_sequence,
    misfit,
    number,
)

Match = tuple[Number, dict[str, Any]]
"""Whether it matches, and the names that it then binds."""


def matches(tracer: Expressions, subject: Any, pattern: ast.pattern) -> Match:
    match pattern:
        case ast.MatchValue():
            return number(tracer.compare(ast.Eq(), subject, tracer.evaluate(pattern.value))), {}
        case ast.MatchSingleton(value=None):
            return access.is_same(tracer.memory, subject, None), {}
        case ast.MatchSingleton():
            raise Refusal(
                f"`case {pattern.value}` tells {pattern.value} from {pattern.value:d}, which the "
                f"compiler cannot. Write {pattern.value:d}, which matches both."
            )
        case ast.MatchAs():
            hit, names = matches(tracer, subject, pattern.pattern) if pattern.pattern else (1, {})
            return hit, names | ({pattern.name: subject} if pattern.name else {})
        case ast.MatchStar():
            return 1, {pattern.name: subject} if pattern.name else {}
        case ast.MatchOr():
            return _first(tracer, subject, pattern.patterns)
        case ast.MatchSequence():
            return _sequence(tracer, subject, pattern.patterns)
        case ast.MatchClass() if _is_of(subject, kind := tracer.evaluate(pattern.cls)):
            fields = (*kind.__match_args__[: len(pattern.patterns)], *pattern.kwd_attrs)
            parts = [constants.attribute(subject, name) for name in dict.fromkeys(fields)]
            return _all(tracer, parts, [*pattern.patterns, *pattern.kwd_patterns])
    raise Refusal(
        "a `case` takes values, names, sequences and the subject's own named tuple. Use `if` for "
        "the rest."
    )


def _is_of(subject: Any, kind: Any) -> bool:
    return isinstance(kind, type) and constants.is_named_tuple(kind) and isinstance(subject, kind)


def _first(tracer: Expressions, subject: Any, patterns: Iterable[ast.pattern]) -> Match:
    found: Number = 0
    bound: dict[str, Any] = {}
    for pattern in patterns:
        hit, names = matches(tracer, subject, pattern)
        if hit != 0:
            bound = {k: tracer.memory.select(found, bound.get(k), x) for k, x in names.items()}
        found = tracer.graph.either(found, hit)
    return found, bound


def _sequence(tracer: Expressions, subject: Any, patterns: list[ast.pattern]) -> Match:
    if subject is None or is_number(subject) or isinstance(subject, str | bytes | Token):
        return 0, {}
    if not is_sequence(subject) or isinstance(subject, np.ndarray | Row):
        misfit(subject, "a list or tuple")
    items = list(tracer.memory.items(subject))
    for i, pattern in enumerate(patterns):
        if isinstance(pattern, ast.MatchStar) and len(items) >= len(patterns) - 1:
            rest = slice(i, i + len(items) - len(patterns) + 1)
            items[rest] = [List(tuple(items[rest]))]
    return _all(tracer, items, patterns) if len(items) == len(patterns) else (0, {})


def _all(tracer: Expressions, parts: list[Any], patterns: list[ast.pattern]) -> Match:
    found: Number = 1
    bound: dict[str, Any] = {}
    for part, pattern in zip(parts, patterns, strict=True):
        hit, names = matches(tracer, part, pattern)
        found, bound = tracer.graph.both(found, hit), bound | names
    return found, bound
