"""The sources as slang's syntax tree, with the types and signs that Yosys does not keep."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fpga_gym_compiler.front.nets import Place
from fpga_gym_compiler.front.staging import origins
from fpga_gym_compiler.front.yosys import SLANG_FLAGS
from fpga_gym_kit.extras import require


class Span(NamedTuple):
    """Bytes of one of the copies that Yosys reads."""

    name: str
    start: int
    end: int


class Tree:
    """Of the sources in `folder`. It has no limits, so an author's must have passed Yosys's.

    Its nodes are valid only while it lives.
    """

    def __init__(self, folder: Path) -> None:
        slang = require("pyslang", extra="hdl")
        self._ast, self._files = slang.ast, origins(folder)
        self._driver = driver = slang.driver.Driver()
        driver.addStandardArgs()
        driver.parseCommandLine(f"slang -F {shlex.quote(str(folder))}/sources.f {SLANG_FLAGS}")
        driver.processOptions()
        driver.parseAllSources()
        self._compilation = driver.createCompilation()
        self._root = self._compilation.getRoot()
        self.tops = {top.name: top.body for top in self._root.topInstances}

    def find(
        self, *kinds: str, within: Any = None, skip: Callable[[Any], bool] = lambda _: False
    ) -> list[Any]:
        """The nodes of those kinds, such as "Expression.Call", outside functions to `skip`."""
        ast, found = self._ast, list[Any]()
        table: dict[Any, Callable[[Any], Any]] = {
            ast.SymbolKind.GenerateBlock: lambda it: self._unless(it.isUninstantiated),
            ast.SymbolKind.Subroutine: lambda it: self._unless(skip(it)),
        }
        for family, kind in (name.split(".") for name in kinds):
            table[getattr(getattr(ast, f"{family}Kind"), kind)] = found.append
        (self._root if within is None else within).visit(lookup_table=table)
        return found

    def _unless(self, skipped: bool) -> Any:
        return self._ast.VisitAction.Skip if skipped else self._ast.VisitAction.Advance

    def is_constant(self, expression: Any) -> bool:
        return self._value(expression) is not None

    def integer(self, expression: Any) -> int | None:
        """Its value, if it is a constant with no unknown bits."""
        value = self._value(expression) if expression.type.isIntegral else None
        return None if value is None or value.hasUnknown else int(value)

    def _value(self, expression: Any) -> Any:
        return expression.eval(self._ast.EvalContext(self._root)).value

    def place(self, expression: Any) -> Place:
        manager = self._compilation.sourceManager
        start = manager.getFullyExpandedLoc(expression.sourceRange.start)
        name = Path(manager.getRawFileName(start.buffer)).name
        return Place(self._files[name], manager.getLineNumber(start))

    def span(self, expression: Any) -> Span | None:
        """Where it is spelled out, unless it is implied or a macro has pieced it together."""
        manager, ends = self._compilation.sourceManager, expression.sourceRange
        if expression.syntax is None or ends.start.buffer != ends.end.buffer:
            return None
        start, end = map(manager.getFullyOriginalLoc, (ends.start, ends.end))
        name = Path(manager.getRawFileName(start.buffer)).name
        is_whole = name in self._files and start.buffer == end.buffer
        return Span(name, start.offset, end.offset) if is_whole else None


def text(expression: Any) -> str:
    """As the author wrote it, on one line."""
    if expression.syntax is None:  # the language added it
        return text(expression.operand) if hasattr(expression, "operand") else "a value"
    words = " ".join(re.sub(r"//.*|/\*[\s\S]*?\*/", " ", str(expression.syntax)).split())
    return words if len(words) <= 60 else f"{words[:57]}..."
