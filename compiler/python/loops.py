"""Traces loops. In a large function a long one stays rolled, and any other is unrolled."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fpga_gym_compiler.python.carried import Carried
from fpga_gym_compiler.python.graph import Graph, Number, Refusal, TooLarge
from fpga_gym_compiler.python.memory import Path
from fpga_gym_compiler.python.statements import RESULT, InLoop, Statements
from fpga_gym_compiler.python.timeline import Register, Timeline
from fpga_gym_compiler.python.values import Counted, Frame, Items, Record, Unknown, clock

MOST_WHILE_ROUNDS = 100_000
"""Of all the `while` loops in one call of a function."""

_MOST_UNROLLED = 2000  # operations of a loop
_GUESSED_ROUNDS = 4  # of a `while`, for the cost of a function
_GOING, _BROKEN, _RETURNED = range(3)
_NOT_CARRIED = (
    "the loop at line {} is not unrolled, so only numbers and tuples of them can pass from one "
    "round to the next, or out of it. Make this one of those, or a list that is made before the "
    "loop and keeps its length."
)


class Tracer(Statements):
    """`frac` is the fraction bits of a real that goes round a loop."""

    def __init__(self, graph: Graph, timeline: Timeline | None, frac: int) -> None:
        super().__init__(graph, timeline)
        self._timeline, self._frac = timeline, frac
        self._spent = Record({"rounds": 0})
        self._long: set[tuple[ast.AST, int]] = set()  # loops that have been found to be

    def _do_for(self, tree: ast.For) -> bool:
        values = self.evaluate(tree.iter)
        counted = self._timeline and self.functions.counted(values)
        if not counted or counted.most < 3:
            return self._unrolled(tree, self.functions.iterate(values))
        rewind = self._marked()
        if counted.most <= _MOST_UNROLLED and (tree, counted.most) not in self._long:
            try:
                return self._unrolled(tree, self._while_short(counted))
            except _Long:
                self._long.add((tree, counted.most))
                rewind()
        try:
            return self._rolled(tree, counted, partial(self._round_of_for, tree, counted))
        except Refusal as refusal:  # such as an `append`, which unrolling can still follow
            if counted.most > _MOST_UNROLLED:
                raise
            place = self.graph.place
            rewind()
            try:
                return self._unrolled(tree, counted.items(self.graph))
            except TooLarge:
                self.graph.place = place
                raise refusal from None

    def _while_short(self, counted: Counted) -> Items:
        start = self.graph.work
        for done, item in enumerate(counted.items(self.graph)):
            cost = max(self.graph.work - start, done) / done if done else 1
            if cost * counted.most > _MOST_UNROLLED and done < counted.most - 1:
                raise _Long
            yield item

    def _unrolled(self, tree: ast.For, items: Items) -> bool:
        start, waiting, place = self.memory.path, self._waiting(), self.graph.place
        outer, goes_on = self._exits, True
        self._exits = {ast.Return: outer[ast.Return], ast.Break: [], ast.Continue: []}
        for there, item in items:
            self.count_iteration()
            body = partial(self._iteration, tree, item)
            goes_on = self._branch(self.graph.known(there), body, lambda: True)
            self.graph.place = place
            if not goes_on:
                break
        broken, self._exits = self._exits[ast.Break], outer
        goes_on = goes_on and self._block(tree.orelse)
        self.graph.place = place
        goes_on = self._gather(broken, goes_on)
        self._resume(start, waiting)
        return goes_on

    def _iteration(self, tree: ast.For, item: Any) -> bool:
        start, waiting = self.memory.path, self._waiting()
        self.assign(tree.target, item)
        goes_on = self._gather(self._exits[ast.Continue], self._block(tree.body))
        self._resume(start, waiting)
        return goes_on

    def _round_of_for(self, tree: ast.For, counted: Counted, _: Record, index: Number) -> bool:
        return self._iteration(tree, counted.item(index))

    def _do_while(self, tree: ast.While) -> bool:
        if self._timeline is None:
            raise TooLarge("a `while` loop cannot be unrolled")
        return self._rolled(tree, None, partial(self._round_of_while, tree))

    def _round_of_while(self, tree: ast.While, control: Record, _: Number) -> bool:
        g, memory = self.graph, self.memory

        def end() -> bool:
            memory.write(control, memory.read(control) | {"is_over": 1})
            return True

        def body() -> bool:
            spent = memory.read(self._spent)["rounds"]
            may_go_on = g.less(spent, MOST_WHILE_ROUNDS)
            g.require(may_go_on, f"`while` has gone round {MOST_WHILE_ROUNDS:,} times")
            memory.write(self._spent, {"rounds": g.minimum(g.add(spent, 1), MOST_WHILE_ROUNDS)})
            memory.write(control, memory.read(control) | {"is_over": g.negation(may_go_on)})
            return self._gather(self._exits[ast.Continue], self._block(tree.body))

        return self._branch(self.test(tree.test), body, end)

    def _marked(self) -> Callable[[], None]:
        """What it returns forgets all that has been traced since, even part of a statement."""
        assert self._timeline
        timeline, g, memory = self._timeline, self.graph, self.memory
        mark, path, around = timeline.mark(), memory.path, memory.around
        ours = {name: getattr(self, name) for name in ("frame", "file", "_exits", "_iterations")}
        lists: list[list[Any]] = [g.checks, self.returns, self._running, *self._exits.values()]
        lengths, place, work = [*map(len, lists)], g.place, g.work

        def rewind() -> None:
            timeline.rewind(mark)
            vars(self).update(ours)
            memory.around = around
            memory.path, g.place, g.work = path, place, work
            for grown, length in zip(lists, lengths, strict=True):
                del grown[length:]

        return rewind

    def _rolled(self, tree: ast.For | ast.While, counted: Counted | None, body: Any) -> bool:
        """Lanes go round together, and one that has left only looks on."""
        assert self._timeline
        timeline, g, memory = self._timeline, self.graph, self.memory
        control = Record({"how": _GOING, "is_over": 0})
        most = counted.most if counted else MOST_WHILE_ROUNDS + 1
        why = _NOT_CARRIED.format(tree.lineno)
        start, since, rewind = memory.path, clock(), self._marked()
        carried, counter = Carried(g, timeline, self._frac, most, why), Register(0, most - 1)
        while True:
            before, reached = timeline.now, timeline.reached()
            with timeline.loop(most if counted else _GUESSED_ROUNDS, is_counted=bool(counted)):
                head = start._replace(contents={**start.contents, **carried.head})
                index = timeline.held(counter, g.segment)
                end = self._round(head, control, counted, partial(body, control, index), index)
                if is_settled := carried.settles(*_changes(head, end, since)):
                    with g.blind():
                        following = g.add(index, 1)
                    timeline.now.writes = carried.go_round() | {counter: following}
                    timeline.now.again = g.both(reached, self._is_in(control, counted, following))
            if is_settled:
                break
            rewind()
        memory.path = start
        before.writes = carried.enter() | {counter: 0}
        before.again = g.both(reached, self._is_in(control, counted, 0))
        results = carried.results()
        for box, contents in results.items():
            if not isinstance(box, Frame) and Unknown(why) in _parts(contents):
                raise Refusal(why)
        memory.path = start._replace(contents={**start.contents, **results})
        return self._after(tree, memory.read(control)["how"])

    def _round(
        self, head: Path, control: Record, counted: Counted | None, body: Any, index: Number
    ) -> Path:
        memory, outer, place = self.memory, self._exits, self.graph.place
        self._exits = {ast.Return: InLoop(), ast.Break: [], ast.Continue: []}

        def whole() -> bool:
            goes_on = body()
            for kind, how in (ast.Break, _BROKEN), (ast.Return, _RETURNED):
                left = [_with(path, control, how) for path in self._exits[kind]]
                self._exits[kind].clear()
                goes_on = self._gather(left, goes_on)
            return True

        memory.path = head
        is_sure = counted and counted.count == counted.most  # that no lane has run out of items
        self._branch(self._is_in(control, None if is_sure else counted, index), whole, lambda: True)
        self._exits, self.graph.place = outer, place
        memory.path = head._replace(contents=memory.path.contents)
        return memory.path

    def _is_in(self, control: Record, counted: Counted | None, index: Number) -> Number:
        """Whether a lane takes part in that round."""
        g, flags = self.graph, self.memory.read(control)
        has_item = g.less(index, counted.count) if counted else 1
        return g.both(has_item, g.both(g.equal(flags["how"], _GOING), g.negation(flags["is_over"])))

    def _after(self, tree: ast.For | ast.While, how: Number) -> bool:
        g = self.graph

        def hand_on() -> bool:
            return self.leave_with(self.memory.read(self.frame)[RESULT].value)

        def go_on() -> bool:
            return self._branch(
                g.equal(how, _GOING), lambda: self._block(tree.orelse), lambda: True
            )

        is_endless = isinstance(tree, ast.While) and getattr(tree.test, "value", False) is True
        if is_endless and not _has_break(tree.body):  # so it does not go on to return None
            return hand_on() if RESULT in self.memory.read(self.frame) else True
        return self._branch(g.equal(how, _RETURNED), hand_on, go_on)


class _Long(Exception):
    """A loop that is being unrolled would come to too much."""


def _with(path: Path, control: Record, how: int) -> Path:
    flags = path.contents.get(control, control.first) | {"how": how}
    return path._replace(contents={**path.contents, control: flags})


def _changes(head: Path, end: Path, since: int) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Before and after a round, the contents of each box from before the loop that it wrote."""
    before = {box: head.contents.get(box, box.first) for box in end.contents if box.born < since}
    after = {box: end.contents[box] for box in before if end.contents[box] is not before[box]}
    return before, after


def _parts(contents: Any) -> Any:
    if isinstance(contents, dict):
        return contents.values()
    return contents if isinstance(contents, tuple) else [contents]


def _has_break(statements: Sequence[ast.AST]) -> bool:
    """Of the loop that they are the body of. An inner loop's `else` is no part of that one."""
    inner = (
        tree.orelse if isinstance(tree, ast.For | ast.While) else [*ast.iter_child_nodes(tree)]
        for tree in statements
    )
    return any(isinstance(tree, ast.Break) for tree in statements) or any(map(_has_break, inner))
