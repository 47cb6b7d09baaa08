"""Traces statements, but for loops. Calls are traced in place.

A path that returns, breaks or continues is set aside, and is merged in again where it leads.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from fpga_gym_compiler.python import access, patterns, syntax
from fpga_gym_compiler.python.expressions import Expressions
from fpga_gym_compiler.python.graph import Graph, Node, Number, Place, Refusal
from fpga_gym_compiler.python.memory import Path
from fpga_gym_compiler.python.timeline import Timeline
from fpga_gym_compiler.python.values import Closure, Frame, List, is_constant, is_list

RESULT = "result of the call"  # no Python name is like it
_DEEPEST = 20  # each call takes some 20 of CPython's own 1,000

Way = Callable[[], bool]
"""Traces some statements, and says whether their end can be reached."""


class InLoop(list[Path]):
    """The paths that return from inside a rolled loop. They keep their names until it is over."""


class Statements(Expressions):
    def __init__(self, graph: Graph, timeline: Timeline | None) -> None:
        super().__init__(graph, timeline)
        self._exits: dict[type, list[Path]] = {}
        self._running: list[ast.AST] = []
        self.returns: list[tuple[Place, Any]] = []  # each of the outermost function's
        self.traced: dict[ast.AST, str] = {}  # each function, and its file

    def run(self, function: Closure, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        tree, memory = function.tree, self.memory
        if tree in self._running:
            self._check_recursion(tree, (*args, *keywords.values()))
        bound = syntax.signature(tree.args, function.defaults).bind(*args, **keywords)
        bound.apply_defaults()
        caller, exits, start = (self.frame, self.file), self._exits, memory.path
        own = self._own_names(function)
        self.frame = Frame(dict(bound.arguments), outer=function.frame, own=own)
        self._exits, self.file = {ast.Return: []}, function.file
        self._running.append(tree)
        self.traced[tree] = function.file
        with memory.provided(start.taken):
            memory.path = start._replace(taken=1)
            result = self.evaluate(tree.body) if isinstance(tree, ast.Lambda) else self._body(tree)
        self._running.pop()
        self.leave(*caller)
        self._exits, memory.path = exits, start._replace(contents=memory.path.contents)
        return result

    def _check_recursion(self, tree: ast.AST, args: tuple[Any, ...]) -> None:
        if not is_constant(args):
            raise Refusal("recursion has no bound. Write a `for` loop over range(MOST) instead.")
        if self._running.count(tree) >= _DEEPEST:
            raise Refusal(
                f"recursion goes {_DEEPEST} calls deep at most. Write a `for` loop, or work this "
                f"out at the top of the file."
            )
        self.count_iteration()

    def _own_names(self, function: Closure) -> frozenset[str]:
        names, refused = syntax.own_names(function.tree)
        if refused:
            self.graph.place = syntax.place(function.file, refused.lineno)
            raise syntax.not_taken(refused)
        return names

    def _body(self, tree: ast.FunctionDef) -> Any:
        caller = self.graph.place
        if goes_on := self._block(tree.body):
            self.graph.place = syntax.place(self.file, tree.end_lineno or tree.lineno)
            self.bind(RESULT, None)
            self._note_return(None)
        self._gather(self._exits[ast.Return], goes_on)
        self.graph.place = caller
        return self.memory.read(self.frame)[RESULT]

    def _block(self, trees: Sequence[ast.stmt]) -> bool:
        for tree in trees:
            self.graph.place = syntax.place(self.file, tree.lineno)
            if not (handler := getattr(self, f"_do_{type(tree).__name__.lower()}", None)):
                raise syntax.not_taken(tree)
            if handler(tree) is False:
                return False
        return True

    def _waiting(self) -> int:
        return sum(map(len, self._exits.values()))

    def _gather(self, paths: list[Path], goes_on: bool) -> bool:
        """Merges paths that were set aside into this one."""
        while paths:
            path = paths.pop()
            if goes_on:
                self.memory.join(path.taken, path, self.memory.path)
            else:
                self.memory.path, goes_on = path, True
        return goes_on

    def _branch(self, condition: Number, *ways: Way) -> bool:
        if not isinstance(condition, Node):
            return ways[not condition]()
        memory, start, waiting = self.memory, self.memory.path, self._waiting()
        ends = [end for end, goes_on in memory.fork(condition, ways) if goes_on]
        if len(ends) == 2:
            memory.join(condition, *ends)
        elif ends:
            memory.path = ends[0]
        self._resume(start, waiting)
        return bool(ends)

    def _resume(self, start: Path, waiting: int) -> None:
        """If no path has been set aside since `start`, its conditions hold again."""
        if self._waiting() == waiting:
            self.memory.path = start._replace(contents=self.memory.path.contents)

    def _exit(self, tree: ast.Break | ast.Continue) -> bool:
        self._exits[type(tree)].append(self.memory.path)
        return False

    _do_break = _do_continue = _exit

    def _do_return(self, tree: ast.Return) -> bool:
        value = self.evaluate(tree.value) if tree.value else None
        self._note_return(value)
        return self.leave_with(value)

    def leave_with(self, value: Any) -> bool:
        self.memory.write(self.frame, self._kept() | {RESULT: value})
        self._exits[ast.Return].append(self.memory.path)
        return False

    def _note_return(self, value: Any) -> None:
        if len(self._running) == 1:
            self.returns.append((self.graph.place, value))

    def _kept(self) -> dict[str, Any]:
        """The local names that can be read after a return."""
        keeps = self.frame.is_captured or isinstance(self._exits[ast.Return], InLoop)
        return dict(self.memory.read(self.frame)) if keeps else {}

    def _do_if(self, tree: ast.If) -> bool:
        ways = (lambda: self._block(tree.body)), (lambda: self._block(tree.orelse))
        return self._branch(self.test(tree.test), *ways)

    def _do_match(self, tree: ast.Match) -> bool:
        subject = self.evaluate(tree.subject)

        def onwards(cases: Sequence[ast.match_case]) -> bool:
            if not cases:
                return True
            self.graph.place = syntax.place(self.file, cases[0].pattern.lineno)
            hit, names = patterns.matches(self, subject, cases[0].pattern)
            if names or cases[0].guard:
                hit = self.memory.either_way(hit, partial(admits, cases[0], names), lambda: 0)
            return self._branch(hit, lambda: self._block(cases[0].body), lambda: onwards(cases[1:]))

        def admits(case: ast.match_case, names: Mapping[str, Any]) -> Number:
            for name, value in names.items():
                self.bind(name, value)
            return self.test(case.guard) if case.guard else 1

        return onwards(tree.cases)

    def _do_assign(self, tree: ast.Assign) -> None:
        value = self.evaluate(tree.value)
        for target in tree.targets:
            self.assign(target, value)

    def _do_annassign(self, tree: ast.AnnAssign) -> None:
        if tree.value:
            self.assign(tree.target, self.evaluate(tree.value))

    def _do_augassign(self, tree: ast.AugAssign) -> None:
        root, steps = self.chain(tree.target)
        old = access.load(self.memory, root, steps) if steps else root
        before, given = self.memory.path, self.evaluate(tree.value)
        new = (self._in_place if is_list(old) else self.operate)(tree.op, old, given)
        if steps:
            access.store(self.memory, *self.as_found(before, root, steps), new)
        else:
            self.assign(tree.target, new)

    def _in_place(self, op: ast.operator, values: Any, given: Any) -> Any:
        """`+=` and `*=` change the list itself."""
        if isinstance(op, ast.Add):
            self.calls.lists.method(values, "extend", given)
        else:
            repeated = self.operate(op, values, given)
            access.store(self.memory, values, [slice(None)], repeated)
        return values

    def _do_delete(self, tree: ast.Delete) -> None:
        for target in tree.targets:
            if not isinstance(target, ast.Subscript):
                raise syntax.not_taken(tree)
            root, (*steps, last) = self.chain(target)
            holder = access.load(self.memory, root, steps) if steps else root
            if isinstance(last, slice) and last.step is None:
                access.store(self.memory, holder, [last], ())
            elif is_list(holder) and not isinstance(last, slice):
                self.calls.lists.method(holder, "pop", last)
            else:
                raise syntax.not_taken(tree)

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, list(self.functions.whole(value)))
        else:
            access.store(self.memory, *self.chain(target), value)

    def _unpack(self, targets: Sequence[ast.expr], items: list[Any]) -> None:
        for i, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                rest = slice(i, i + len(items) - len(targets) + 1)
                items[rest] = [List(tuple(items[rest]))]
        if len(items) != len(targets):
            raise ValueError(f"there are {len(items)} values for {len(targets)} names")
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _do_functiondef(self, tree: ast.FunctionDef) -> None:
        decorators, function = [*map(self.evaluate, tree.decorator_list)], self._lambda(tree)
        for decorator in reversed(decorators):
            function = self.calls.call(decorator, [function], {})
        self.bind(tree.name, function)

    def _do_expr(self, tree: ast.Expr) -> None:
        self.evaluate(tree.value)

    def _do_assert(self, tree: ast.Assert) -> None:
        self.aside(tree.test)

    def _do_pass(self, _: ast.Pass) -> None:
        pass
