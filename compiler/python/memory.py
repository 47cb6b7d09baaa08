"""Both sides of a branch are traced, each on its own `Path`, and what they changed is merged."""

import enum
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fpga_gym_compiler.python import constants, recipes
from fpga_gym_compiler.python.graph import (
    NO_INFINITY,
    Facts,
    Graph,
    Node,
    Number,
    Place,
    Refusal,
    is_infinite,
)
from fpga_gym_compiler.python.operators import Operators
from fpga_gym_compiler.python.packing import Packer
from fpga_gym_compiler.python.values import (
    Box,
    Frame,
    List,
    Mixed,
    Partly,
    Record,
    Row,
    Token,
    Unknown,
    clock,
    described,
    is_list,
    is_number,
    is_sequence,
    misfit,
    number,
)

CONSTANT = (
    "this changes a constant of the module, which all envs share. Keep it in `state`, or change "
    "a copy made with list()."
)
WHOLE_LIST = (
    "a whole list cannot go in a place that depends on the state. Assign its elements in a loop."
)
_ALIASED = (
    "there are two names for this list on some paths only, and it has changed under the other. "
    "Give each name a copy of its own, with list()."
)
_UNBOUND = Partly(None, 0)


class Path(NamedTuple):
    """One way through the program, so far."""

    contents: Mapping[Box, Any]  # of the boxes that have changed
    facts: Facts
    taken: Number  # whether this is the way, since the start of the function


@dataclass(frozen=True)
class Pick:
    """A choice by an index, or with `select`, of the first of two values where `key` holds."""

    key: Number
    select: Callable[[Number, Number], Number] | None = None


class Memory:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.packer, self.operators = Packer(graph), Operators(graph)
        self._around: tuple[Number, ...] = ()  # the conditions under which this call was made
        self.assigned: dict[str, Place] = {}  # where each field last was, for messages
        self.path = Path({}, {}, 1)
        self._copies: dict[Box, list[Box]] = defaultdict(list)
        self._numbers: dict[Any, int] = {}  # of the strings and members that tokens stand for
        self._meanings: list[Any] = []

    @property
    def path(self) -> Path:
        return self._path

    @path.setter
    def path(self, path: Path) -> None:
        self._path, self.graph.facts = path, path.facts
        self.graph.reached = (*self._around, path.taken)

    @contextmanager
    def provided(self, condition: Number) -> Iterator[None]:
        """What is traced meanwhile can go wrong only where the condition holds."""
        around = self._around
        self._around = (*around, condition)
        self.path = self.path
        yield
        self._around = around
        self.path = self.path

    @contextmanager
    def unchanging(self, why: str) -> Iterator[None]:
        """Refuses what is traced meanwhile if it draws, or changes anything that existed before."""
        before, start = self.path.contents, clock()
        yield
        older = (item for item in self.path.contents.items() if item[0].born < start)
        if before is not self.path.contents and any(
            before.get(box) is not now for box, now in older
        ):
            raise Refusal(why)

    def has_changed(self, before: Path) -> bool:
        """Whether a list or a field may have been assigned since."""
        now, then = self.path.contents, before.contents
        boxes = (box for box in now if not isinstance(box, Frame))
        return now is not then and any(now[box] is not then.get(box) for box in boxes)

    def read(self, box: Box) -> Any:
        if isinstance(contents := self._contents(self.path, box), Unknown):
            raise Refusal(contents.why)
        return contents

    def _contents(self, path: Path, box: Any) -> Any:
        if not isinstance(box, Box):
            return tuple(self.items(box))
        if box.among is None:
            return path.contents.get(box, box.first)
        index, options = box.among
        contents = [self._contents(path, option) for option in options]
        return self._blend_contents(contents, [path] * len(options), Pick(index))

    def forget(self, box: Box) -> None:
        contents = {other: now for other, now in self.path.contents.items() if other is not box}
        self.path = self.path._replace(contents=contents)

    def write(self, box: Box, contents: Any) -> None:
        if box.fixed or box.among:
            raise Refusal(box.fixed or WHOLE_LIST)
        origins = box.origins or {box}
        aliases = [*box.origins, *(copy for at in origins for copy in self._copies.get(at, ()))]
        changes = {**dict.fromkeys(aliases, Unknown(_ALIASED)), box: contents}
        self.path = self.path._replace(contents={**self.path.contents, **changes})

    def items(self, sequence: Any) -> Sequence[Any]:
        """The elements of a list, tuple, string or array."""
        if not is_sequence(sequence):
            misfit(sequence, "a list or tuple")
        items: Sequence[Any] = self.read(sequence) if isinstance(sequence, List) else sequence
        if not isinstance(sequence, List):
            constants.check_length(len(items))
        return items

    def fork(self, condition: Node, ways: Sequence[Callable[[], Any]]) -> list[tuple[Path, Any]]:
        """Each way's end and value: the first's if the condition holds, the second's if not."""
        g, start, place = self.graph, self.path, self.graph.place
        ends = []
        for holds, way in zip((True, False), ways, strict=True):
            g.facts = start.facts
            taken = g.both(start.taken, condition if holds else g.negation(condition))
            self.path = Path(start.contents, g.assuming(condition, holds), taken)
            value = way()
            ends.append((self.path, value))
            g.place = place
        return ends

    def either_way(self, condition: Number, *ways: Callable[[], Any]) -> Any:
        """The first way's value if the condition holds, and else the second's."""
        if not isinstance(condition, Node):
            return ways[not condition]()
        start = self.path
        (a, if_true), (b, if_false) = self.fork(condition, ways)
        value = self.join(condition, a, b, [if_true, if_false])
        self.path = start._replace(contents=self.path.contents)
        return value

    def only_if(self, condition: Number, way: Callable[..., Any], *args: Any) -> Any:
        """Its value, which means nothing unless the condition holds."""
        values = [0]
        self.either_way(condition, lambda: values.append(way(*args)), lambda: None)
        return values[-1]

    def join(self, condition: Number, a: Path, b: Path, values: Sequence[Any] = ()) -> Any:
        """Goes on from `a` where the condition holds, and else from `b`; so too with `values`."""
        g = self.graph

        def select(x: Number, y: Number) -> Number:
            merged = self.packer.merged(condition, x, y)
            return g.select(condition, x, y, (a.facts, b.facts)) if merged is None else merged

        g.facts = facts = _common(a.facts, b.facts)
        contents, pick = {**a.contents, **b.contents}, Pick(condition, select)
        in_a, in_b = a.contents.get, b.contents.get
        for box in [box for box in contents if in_a(box) is not in_b(box)] if in_a != in_b else ():
            if (one := self._contents(a, box)) is not (other := self._contents(b, box)):
                contents[box] = self._blend_contents([one, other], [a, b], pick)
        value = self._blend(values, [a, b], pick) if values else None
        self.path = Path(contents, facts, g.either(a.taken, b.taken))
        return value

    def choose(self, index: Number, options: Sequence[Any]) -> Any:
        return self._blend(options, [self.path] * len(options), Pick(index))

    def select(self, condition: Number, a: Any, b: Any) -> Any:
        if not isinstance(condition, Node):
            return a if condition else b
        pick = Pick(condition, lambda x, y: self.graph.select(condition, x, y))
        return self._blend([a, b], [self.path] * 2, pick)

    def token(self, value: Any, kind: str = "constant") -> Number | None:
        """The number that stands for a value among tokens of that kind, if one can."""
        if isinstance(value, Token):
            return value.number if value.kind == kind else None
        if kind != "constant":
            form = "<f" if kind == "float32" else "<d"
            is_known = constants.is_number(value)
            return int.from_bytes(struct.pack(form, value), "little") if is_known else None
        if not (type(value) in (str, np.str_) or constants.is_member(value)):
            return None
        if (known := self._numbers.setdefault(value, len(self._meanings))) == len(self._meanings):
            self._meanings.append(value)
        elif isinstance(value, enum.Enum):  # a StrEnum's member equals its string
            if isinstance(other := self._meanings[known], enum.Enum) and other is not value:
                raise Refusal(f"{other!r} and {value!r} are equal. Give them different values.")
            self._meanings[known] = value
        return known

    def each_meaning(self, token: Token, question: Callable[[Any], Any]) -> Any:
        """Asks it of the constant that the token stands for, which is none that raises an error."""
        answers = {}
        for known, meaning in enumerate([*self._meanings] if token.kind == "constant" else ()):
            with suppress(AttributeError, TypeError):
                answers[known] = question(meaning)
        if not answers or any(map(callable, answers.values())):
            misfit(token, "a number")
        every, spare = range(max(answers) + 2), next(iter(answers.values()))
        fits = self.graph.choose(token.number, [int(known in answers) for known in every])
        self.graph.require(fits, "this string or member is not of the kind that is needed here")
        return self.choose(token.number, [answers.get(known, spare) for known in every[:-1]])

    def _picked(self, pick: Pick, numbers: Sequence[Number]) -> Number:
        return pick.select(*numbers) if pick.select else self.graph.choose(pick.key, numbers)

    def _blend(self, values: Sequence[Any], paths: Sequence[Path], pick: Pick) -> Any:
        """One value that is whichever of them `pick` would choose. Each is read on its own path."""
        first = values[0]
        if all(value is first for value in values):
            return first
        if all(map(is_number, values)):
            if any(map(is_infinite, numbers := [*map(number, values)])):
                return Unknown(NO_INFINITY)
            in_order = [pick.key, *(reversed(values) if pick.select else values)]
            return self.operators.made(self._picked(pick, numbers), recipes.pick, in_order)
        if unknown := next((value for value in values if isinstance(value, Unknown)), None):
            return unknown
        kind = next((value.kind for value in values if isinstance(value, Token)), "constant")
        if None not in (tokens := [self.token(value, kind) for value in values]):
            return first if len(set(tokens)) == 1 else Token(kind, self._picked(pick, tokens))
        if all(constants.is_dict(value) and value.keys() == first.keys() for value in values):
            agree = all(type(value) is dict and [*value] == [*first] for value in values)
            return (dict if agree else constants.Unordered)(
                self._blend_contents(values, paths, pick)
            )
        if all(map(constants.is_tuple, values)):
            parts = self._blend_contents(values, paths, pick)
            is_one_class = len({type(value) for value in values}) == 1 and type(first) is not tuple
            return first._make(parts) if is_one_class and type(parts) is tuple else parts
        if all(isinstance(value, Record) for value in values):
            return self._blend_boxes(Record, values, paths, pick)
        if all(is_sequence(value) and not isinstance(value, str) for value in values):
            return self._blend_boxes(_kind_of_list(values), values, paths, pick)
        kinds = " or ".join(dict.fromkeys(map(described, values)))
        return Unknown(
            max(map(constants.way_out, values))
            or f"this is {kinds}, as the state has it. Keep to one kind of value, such as a number "
            f"with -1 for none, and return one on every path."
        )

    def _blend_boxes(
        self, kind: type[Box], values: Sequence[Any], paths: Sequence[Path], pick: Pick
    ) -> Box:
        """What an index chose stays another name for its origins. What a branch chose is a copy,
        and once it or one of its origins changes, the others are no longer known."""
        boxes = [value for value in values if isinstance(value, Box)]
        origins = frozenset(origin for box in boxes for origin in (box, *box.origins))
        reasons = (value.fixed if isinstance(value, Box) else CONSTANT for value in values)
        if pick.select is None:
            return kind(None, max(reasons), origins, among=(pick.key, tuple(values)))
        contents = [*map(self._contents, paths, values)]
        copy = kind(self._blend_contents(contents, paths, pick), max(reasons), origins)
        for origin in origins:
            self._copies[origin].append(copy)
        return copy

    def _blend_contents(self, contents: Sequence[Any], paths: Sequence[Path], pick: Pick) -> Any:
        if unknown := next((each for each in contents if isinstance(each, Unknown)), None):
            return unknown
        if isinstance(contents[0], dict):
            return {
                name: self._blend_name(name, contents, paths, pick)
                for name in {name: None for each in contents for name in each}
            }
        if len({len(each) for each in contents}) > 1:
            return Unknown(
                "the length of this depends on the state. Pad it to one length, and keep a count."
            )
        if len(contents) == 2:  # most elements of a long list are the same on both paths
            pairs = zip(*contents, strict=True)
            return tuple([x if x is y else self._blend((x, y), paths, pick) for x, y in pairs])
        return tuple(self._blend(parts, paths, pick) for parts in zip(*contents, strict=True))

    def _blend_name(
        self, name: Any, contents: Sequence[Any], paths: Sequence[Path], pick: Pick
    ) -> Any:
        found = [each.get(name, _UNBOUND) for each in contents]
        if all(each is found[0] for each in found):
            return found[0]
        parts = [each if isinstance(each, Partly) else Partly(each, 1) for each in found]
        values = [part.value for part in parts if part is not _UNBOUND]
        value = self._blend(values, paths, pick) if len(values) == len(parts) else values[0]
        christen(value, name)
        if not any(isinstance(each, Partly) for each in found):
            return value
        return Partly(value, self._picked(pick, [part.is_bound for part in parts]))


def _kind_of_list(values: Sequence[Any]) -> type[List]:
    if any(isinstance(value, np.ndarray | Row) for value in values):
        return Row
    return List if all(map(is_list, values)) else Mixed


def christen(value: Any, name: Any) -> None:
    """The Verilog calls a number by the first name that it had in Python."""
    if isinstance(value, Node) and not value.name and str(name).isidentifier():
        value.name = name


def _common(a: Facts, b: Facts) -> Facts:
    return {x: (min(a[x][0], b[x][0]), max(a[x][1], b[x][1])) for x in a if x in b}
