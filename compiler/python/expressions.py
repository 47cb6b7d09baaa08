"""Traces expressions: what is constant is worked out, and the rest joins the graph."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fpga_gym_compiler.python import access, constants, syntax
from fpga_gym_compiler.python.calls import Calls, may_act
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, TooLarge
from fpga_gym_compiler.python.memory import Memory, Path, christen
from fpga_gym_compiler.python.timeline import Timeline
from fpga_gym_compiler.python.values import (
    Closure,
    Frame,
    Items,
    List,
    Maybe,
    Partly,
    Stream,
    Unknown,
    boolean,
    integer,
    is_constant,
    is_list,
    is_number,
    number,
)
from fpga_gym_core import checks

MOST_ITERATIONS = 100_000

_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip


class Expressions(ABC):
    def __init__(self, graph: Graph, timeline: Timeline | None) -> None:
        self.graph, self.memory = graph, Memory(graph, timeline)
        self.calls = Calls(self.memory, self.run)
        self.functions, self._apply = self.calls.functions, self.memory.operators.apply
        self.frame, self.file = Frame({}), ""
        self._iterations = 0

    @abstractmethod
    def run(self, function: Closure, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Any) -> None: ...

    def count_iteration(self) -> None:
        self._iterations += 1
        if self._iterations > MOST_ITERATIONS:
            raise TooLarge(
                f"these loops are unrolled, and make over {MOST_ITERATIONS:,} iterations in all. "
                f"Shorten them, or keep many flags in the bits of one integer."
            )

    def evaluate(self, tree: ast.expr) -> Any:
        """After a refusal, the graph's place is still that of the innermost expression."""
        outer = self.graph.place
        if tree.lineno != outer.line or self.file != outer.file:
            self.graph.place = syntax.place(self.file, tree.lineno)
        if not (handler := getattr(self, f"_{type(tree).__name__.lower()}", None)):
            raise syntax.not_taken(tree)
        value = handler(tree)
        self.graph.place = outer
        return value

    def test(self, tree: ast.expr) -> Number:
        return self.functions.truth(self.evaluate(tree))

    def aside(self, tree: ast.expr) -> None:
        """What `assert` or `print` is given. Only CPython has a use for it, but it may act."""
        if may_act(tree, self._peek):
            self.evaluate(tree)

    def bind(self, name: str, value: Any) -> None:
        christen(value, name)
        self.memory.write(self.frame, {**self.memory.read(self.frame), name: value})

    def _constant(self, tree: ast.Constant) -> Any:
        return tree.value

    def _joinedstr(self, tree: ast.JoinedStr) -> Unknown:
        for part in tree.values:
            if isinstance(part, ast.FormattedValue):
                self.aside(part.value)
        return Unknown("strings are not built at run time. Use a number for each case.")

    def _names(self, name: str) -> Mapping[str, Any]:
        """Those of the scope that the name belongs to."""
        for frame in self.frame.chain():
            if name in (names := self.memory.read(frame)) or name in frame.own:
                return names  # type: ignore[no-any-return]
        return frame.outer  # type: ignore[return-value]

    def _peek(self, name: str) -> Any:
        return self._names(name).get(name)

    def _name(self, tree: ast.Name) -> Any:
        if tree.id not in (names := self._names(tree.id)):
            known = [*self.memory.read(self.frame), *names]
            is_local = any(tree.id in frame.own for frame in self.frame.chain())
            advice = ("" if is_local else checks.hint(tree.id, known)) or " Assign it first."
            raise Refusal(f"the name {tree.id!r} is not defined.{advice}")
        if isinstance(value := names[tree.id], Partly):
            why = f"UnboundLocalError: {tree.id} has not been assigned"
            self.graph.require(value.is_bound, why)
            value = value.value
        return self._narrowed(value)

    def _narrowed(self, value: Any) -> Any:
        """What may be None is plain where a test has told which it is."""
        if not isinstance(value, Maybe) or isinstance(it := self.graph.known(value.is_there), Node):
            return value
        return value.value if it else None

    def _namedexpr(self, tree: ast.NamedExpr) -> Any:
        value, home = self.evaluate(tree.value), self.frame
        while self.frame.is_comprehension and isinstance(self.frame.outer, Frame):
            self.frame = self.frame.outer
        self.bind(tree.target.id, value)
        self.frame = home
        return value

    def _tuple(self, tree: ast.Tuple | ast.List | ast.Set) -> tuple[Any, ...]:
        items = tuple(self._spread(tree.elts))
        constants.check_length(len(items))
        return items

    def _spread(self, trees: Sequence[ast.expr]) -> Iterator[Any]:
        for tree in trees:
            if isinstance(tree, ast.Starred):
                yield from self.functions.whole(self.evaluate(tree.value))
            else:
                yield self.evaluate(tree)

    def _list(self, tree: ast.List) -> List:
        return List(self._tuple(tree))

    def _set(self, tree: ast.Set) -> frozenset[Any]:
        return _as_set(self._tuple(tree))

    def _dict(self, tree: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, value in zip(tree.keys, tree.values, strict=True):
            more = [(self.evaluate(key), self.evaluate(value))] if key else self.evaluate(value)
            result |= self.functions.dictionary(more)
        return result

    def _slice(self, tree: ast.Slice) -> slice:
        parts = [self.evaluate(x) if x else None for x in (tree.lower, tree.upper, tree.step)]
        parts = [part if part is None else self.graph.known(integer(part)) for part in parts]
        if not is_constant(tuple(parts)):
            raise Refusal(
                "a slice needs constant bounds. Loop over it, as in x in (a[i] for i in range(n))."
            )
        return slice(*parts)

    def chain(self, tree: ast.expr) -> tuple[Any, list[access.Step]]:
        """What a run of indices and attributes starts from, and its steps."""
        if not isinstance(tree, ast.Subscript | ast.Attribute):
            return self.evaluate(tree), []
        root, steps = self.chain(tree.value)
        if isinstance(tree, ast.Attribute):
            return root, [*steps, access.Attribute(tree.attr)]
        before, step = self.memory.path, self.evaluate(tree.slice)
        if type(step) is tuple and any(isinstance(part, slice) for part in step):
            raise Refusal("NumPy's slices are not compiled. Write [row[j] for row in a].")
        return self.as_found(before, root, [*steps, step])

    def as_found(
        self, before: Path, root: Any, steps: list[access.Step]
    ) -> tuple[Any, list[access.Step]]:
        """CPython had taken all steps but the last `before`, and its lists may since be others."""
        memory, now = self.memory, self.memory.path
        if len(steps) < 2 or not memory.has_changed(before):
            return root, steps
        memory.path = before
        holder, memory.path = access.load(memory, root, steps[:-1]), now
        return holder, steps[-1:]

    def _subscript(self, tree: ast.Subscript | ast.Attribute) -> Any:
        return access.load(self.memory, *self.chain(tree))

    _attribute = _subscript

    def _unaryop(self, tree: ast.UnaryOp) -> Any:
        if isinstance(tree.op, ast.Not):
            return boolean(self.graph.negation(self.test(tree.operand)))
        return self._apply(_OPERATORS[type(tree.op)], self.evaluate(tree.operand))

    def _binop(self, tree: ast.BinOp) -> Any:
        return self.operate(tree.op, self.evaluate(tree.left), self.evaluate(tree.right))

    def operate(self, op: ast.operator, a: Any, b: Any) -> Any:
        if type(op) not in _OPERATORS:
            raise Refusal("a product of matrices is not compiled. Use sum() over a loop.")
        if isinstance(op, ast.Add) and _is_listed(a) and _is_listed(b):
            if is_list(a) != is_list(b):
                raise TypeError("a list and a tuple cannot be joined. Convert one of them.")
            items = (*self.memory.items(a), *self.memory.items(b))
            constants.check_length(len(items))
            return List(items) if is_list(a) else items
        if isinstance(op, ast.Mult) and (_is_listed(a) or _is_listed(b)):
            return self._repeated(a, b) if _is_listed(a) else self._repeated(b, a)
        return self._apply(_OPERATORS[type(op)], a, b)

    def _repeated(self, values: Any, count: Any) -> Any:
        items, count = tuple(self.memory.items(values)), self.graph.known(integer(count))
        if isinstance(count, Node):
            raise Refusal("a list's length cannot depend on the state. Give it its greatest.")
        constants.check_length(len(items) * count)
        return List(items * count) if is_list(values) else items * count

    def _boolop(self, tree: ast.BoolOp, first: int = 0) -> Any:
        value = self.evaluate(tree.values[first])
        if first == len(tree.values) - 1:
            return value
        ways = [lambda: self._boolop(tree, first + 1), lambda: self._narrowed(value)]
        ways = ways if isinstance(tree.op, ast.And) else ways[::-1]
        return self.memory.either_way(self.functions.truth(value), *ways)

    def _ifexp(self, tree: ast.IfExp) -> Any:
        ways = (lambda: self.evaluate(tree.body)), (lambda: self.evaluate(tree.orelse))
        return self.memory.either_way(self.test(tree.test), *ways)

    def _compare(self, tree: ast.Compare) -> Any:
        def onwards(left: Any, place: int) -> Any:
            right = self.evaluate(tree.comparators[place])
            holds = self.compare(tree.ops[place], left, right)
            if place == len(tree.ops) - 1:
                return holds
            ways = (lambda: onwards(right, place + 1)), (lambda: holds)
            return self.memory.either_way(self.functions.truth(holds), *ways)

        return onwards(self.evaluate(tree.left), 0)

    def compare(self, op: ast.cmpop, a: Any, b: Any) -> Any:
        if is_number(a) and is_number(b) and type(op) in _OPERATORS:
            return self._apply(_OPERATORS[type(op)], a, b)
        match op:
            case ast.NotEq() | ast.NotIn() | ast.IsNot():
                positive = {ast.NotEq: ast.Eq, ast.NotIn: ast.In, ast.IsNot: ast.Is}[type(op)]
                return boolean(self.graph.negation(number(self.compare(positive(), a, b))))
            case ast.In():
                return boolean(self.functions.contains(b, a))
            case ast.Is():
                return boolean(access.is_same(self.memory, a, b))
            case ast.Eq():
                return boolean(access.equal(self.memory, a, b))
        return access.ordered(self.memory, _OPERATORS[type(op)], a, b)

    def _listcomp(self, tree: ast.ListComp) -> List:
        return List(self.functions.whole(self._generatorexp(tree)))

    def _setcomp(self, tree: ast.SetComp) -> frozenset[Any]:
        return _as_set(self.functions.whole(self._generatorexp(tree)))

    def _dictcomp(self, tree: ast.DictComp) -> dict[Any, Any]:
        pair = ast.copy_location(ast.Tuple([tree.key, tree.value], ast.Load()), tree)
        return self.functions.dictionary(self._generatorexp(ast.ListComp(pair, tree.generators)))

    def _generatorexp(self, tree: _Comprehension) -> Stream:
        home, file = self.frame, self.file
        first = self.evaluate(tree.generators[0].iter)

        def items() -> Items:
            frame = Frame({}, outer=home, is_comprehension=True)
            rest = self._generated(tree, first, 0, 1)
            while True:
                caller, self.frame, self.file = (self.frame, self.file), frame, file
                if (item := next(rest, None)) is None:
                    return self.leave(*caller)
                self.frame, self.file = caller
                yield item

        stream = Stream(items)
        for frame in home.chain():
            frame.generators.append(stream)
        return stream

    def leave(self, frame: Frame, file: str) -> None:
        """Goes back to a caller's frame. This one is forgotten, unless a closure needs it."""
        if not self.frame.is_captured:
            self.memory.forget(self.frame)
        self.frame, self.file = frame, file

    def _generated(self, tree: _Comprehension, values: Any, depth: int, there: Number) -> Items:
        clause, g, only_if = tree.generators[depth], self.graph, self.memory.only_if
        items = self.functions.iterate(values)
        while pulled := only_if(there, next, items, None):
            self.count_iteration()
            present, item = pulled
            self.assign(clause.target, item)
            wanted = g.both(there, present)
            for test in clause.ifs:
                wanted = g.both(wanted, only_if(wanted, self.test, test))
            if wanted == 0:
                continue
            if depth + 1 < len(tree.generators):
                inner = only_if(wanted, self.evaluate, tree.generators[depth + 1].iter)
                yield from self._generated(tree, inner, depth + 1, wanted)
            else:
                yield wanted, only_if(wanted, self.evaluate, tree.elt)

    def _lambda(self, tree: ast.Lambda | ast.FunctionDef) -> Closure:
        listed = tree.args
        positional = [*listed.posonlyargs, *listed.args]
        defaults = [
            *zip(
                positional[len(positional) - len(listed.defaults) :], listed.defaults, strict=True
            ),
            *zip(listed.kwonlyargs, listed.kw_defaults, strict=True),
        ]
        for frame in self.frame.chain():
            frame.has_closure = True
        values = {arg.arg: self.evaluate(default) for arg, default in defaults if default}
        return Closure(tree, self.frame, self.file, values)

    def _call(self, tree: ast.Call) -> Any:
        function = self.evaluate(tree.func)
        if function is print or function is breakpoint:
            for arg in (*tree.args, *(keyword.value for keyword in tree.keywords)):
                self.aside(arg.value if isinstance(arg, ast.Starred) else arg)
            return None
        args = [*self._spread(tree.args)]
        keywords: dict[str, Any] = {}
        for keyword in tree.keywords:
            value = self.evaluate(keyword.value)
            keywords = dict(**keywords, **({keyword.arg: value} if keyword.arg else value))
        return self.calls.call(function, args, keywords)


def _as_set(items: tuple[Any, ...]) -> frozenset[Any]:
    if not constants.is_data(items):
        raise Refusal("a set can hold only constants. Use a tuple, or a list of flags.")
    return constants.SetDisplay(items)


def _is_listed(value: Any) -> bool:
    return is_list(value) or constants.is_tuple(value)
