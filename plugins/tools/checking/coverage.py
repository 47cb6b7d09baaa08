"""Which lines of some functions CPython has run."""

import ast
import contextlib
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType
from typing import Any


class Coverage:
    """`functions` has the syntax tree of each, and its file."""

    def __init__(self, functions: Mapping[ast.AST, str]) -> None:
        self._functions, self._files = functions, set(functions.values())
        self._seen: set[tuple[str, int]] = set()
        self._unseen: dict[CodeType, set[int | None]] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        earlier = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        """Tracing is slow, so it skips a function in which there is nothing left to find."""
        if (code := frame.f_code) not in self._unseen:
            lines = {line for *_, line in code.co_lines()} - {None}
            self._unseen[code] = lines if code.co_filename in self._files else set()
        return self._note(frame, event, None) if self._unseen[code] else None

    def _note(self, frame: FrameType, _: str, __: Any) -> Any:
        self._seen.add((frame.f_code.co_filename, frame.f_lineno))
        self._unseen[frame.f_code].discard(frame.f_lineno)
        return self._note

    def missed(self) -> list[str]:
        """The first statement of each block that was never run, after its file and line."""
        found = {
            (file, statement.lineno): ast.unparse(statement).partition("\n")[0]
            for function, file in self._functions.items()
            for statement in self._missed_in(function, file)
        }
        return [f"{file}:{line}: {text}" for (file, line), text in sorted(found.items())]

    def _missed_in(self, tree: ast.AST, file: str) -> Iterator[ast.stmt]:
        for case in getattr(tree, "cases", ()):
            yield from self._missed_in(case, file)
        for block in (getattr(tree, part, None) for part in ("body", "orelse")):
            for statement in filter(_has_code, block) if isinstance(block, list) else ():
                lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
                if not any((file, line) in self._seen for line in lines):
                    yield statement
                    break
                yield from self._missed_in(statement, file)


def _has_code(statement: ast.stmt) -> bool:
    """A docstring has none, and nor has a bare annotation."""
    value = getattr(statement, "value", statement)
    if isinstance(statement, ast.Expr):
        return not isinstance(value, ast.Constant)
    return not (isinstance(statement, ast.AnnAssign) and value is None)
