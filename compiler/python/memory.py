"""Both sides of a branch are traced, each on its own `Path`, and what they changed is merged."""

import enum
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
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
from fpga_gym_compiler.python.stored import Storage
from fpga_gym_compiler.python.timeline import Timeline
from fpga_gym_compiler.python.values import (
    UNBOUND,
    UNTESTED,
    Among,
    Box,
    Choice,
    Frame,
    List,
    Maybe,
    Mixed,
    Partly,
    Record,
    Row,
    Stored,
    Token,
    Unknown,
    clock,
    described,
    is_constant,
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
_RESIZED = (
    "whether {} changes the length of a list depends on the state. Give the list its greatest "
    "length, and keep a count."
)
_RAGGED = "the length of this depends on the state. Pad it to one length, and keep a count."
# Most lists that a branch has replaced are never read again, so only so much goes to keep them up.
_MOST_PASSED_ON = 30_000


class Path(NamedTuple):
    """One way through the program, so far."""

    contents: Mapping[Box, Any]  # of the boxes that have changed
    facts: Facts
    taken: Number  # whether this is the way, since the start of the function
    since: int = 0  # no other path has a box that this one has made since then


@dataclass(frozen=True)
class Pick:
    """A choice by an index, or with `select`, of the first of two values where `key` holds."""

    key: Number
    select: Callable[[Number, Number], Number] | None = None


class Memory:
    def __init__(self, graph: Graph, timeline: Timeline | None) -> None:
        self.graph, self.is_staged = graph, timeline is not None
        self.storage = Storage(self, timeline or Timeline(graph, 0))
        self.packer, self.operators = Packer(graph), Operators(graph)
        self.around: tuple[Number, ...] = ()  # the conditions under which this call was made
        self.assigned: dict[str, Place] = {}  # where each field last was, for messages
        self.resized: dict[Box, Place] = {}  # and where each list last changed its length
        self.path = Path({}, {}, 1)
        self._copies: dict[Box, list[Box]] = defaultdict(list)  # those that keep its contents
        self._passed_on = 0
        self._numbers: dict[Any, int] = {}  # of the strings and members that tokens stand for
        self._meanings: list[Any] = []

    @property
    def path(self) -> Path:
        return self._path

    @path.setter
    def path(self, path: Path) -> None:
        self._path, self.graph.facts = path, path.facts
        self.graph.reached = (*self.around, path.taken)

    @contextmanager
    def provided(self, condition: Number) -> Iterator[None]:
        """What is traced meanwhile can go wrong only where the condition holds."""
        around = self.around
        self.around = (*around, condition)
        self.path = self.path
        yield
        self.around = around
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

    @contextmanager
    def hiding(self, box: Box, why: str) -> Iterator[None]:
        """As `unchanging`, and nor may the box be read meanwhile, by any name."""
        if isinstance(box, Stored):
            raise Refusal(f"{box.name} is too large to sort in place. Assign it sorted() instead.")
        path, origins = self.path, [*self.origins(box)[1]]
        copies = [copy for origin in origins for copy in self._copies.get(origin, ())]
        hidden = dict.fromkeys([box, *origins, *copies], Unknown(why))
        self.path = path._replace(contents={**path.contents, **hidden})
        with self.unchanging(why):
            yield
        self.path = path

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
        if isinstance(box, Stored):
            return tuple(self.storage.get(box, index) for index in range(len(box)))
        if (contents := path.contents.get(box, box.first)) is not None or box.among is None:
            return contents
        index, options = box.among
        contents = [self._contents(path, option) for option in options]
        return self._blend_contents(contents, [path] * len(options), Pick(index))

    def forget(self, box: Box) -> None:
        contents = {other: now for other, now in self.path.contents.items() if other is not box}
        self.path = self.path._replace(contents=contents)

    def among(self, value: Any) -> Among | None:
        """What a value is to be read through, if the state has chosen it."""
        if isinstance(value, Token) and value.kind == "constant":
            some = self._meanings[min(value.may_be)]
            every = range(max(value.may_be) + 1)
            rows = tuple(self._meanings[i] if i in value.may_be else some for i in every)
            return (value.number, rows) if all(map(constants.is_sequence, rows)) else None
        if not isinstance(value, Box):
            return None
        own = self.path.contents.get(value, value.first)
        return value.among if own is None or own == Unknown(_RAGGED) else None

    def write(self, box: Box, contents: Any, old: Any = None) -> None:
        """`old` is what the caller has read of it, if the rest of `contents` is from that."""
        if box.fixed:
            raise Refusal(box.fixed)
        if isinstance(box, Stored):
            self.storage.write(box, contents, old)
            return
        changes = self._through(box, old or self.read(box), contents) if box.among else {}
        outdated = (copy for origin in changes or [box] for copy in self._copies.get(origin, ()))
        changes |= dict.fromkeys([*outdated]) | ({} if box.first is None else {box: contents})
        self.path = self.path._replace(contents={**self.path.contents, **changes})

    def resize(self, box: Box, items: Sequence[Any]) -> None:
        """As `write`, for items that may be more or fewer than it has."""
        if len(items) != len(self.read(box)):
            constants.check_length(len(items))
            self.resized[box] = self.graph.place
        self.write(box, tuple(items))

    def _through(self, box: Box, old: Any, new: Any) -> dict[Box, Any]:
        """The contents of each of its origins, once a chosen box has gone from `old` to `new`."""
        g, (index, origins) = self.graph, self.origins(box)
        if len(old) != len(new):
            return dict.fromkeys(origins, Unknown(_RESIZED.format(f"line {g.place.line}")))
        keys = new if isinstance(new, dict) else range(len(new))
        changes = {key: new[key] for key in keys if new[key] is not old[key]}
        hits = {origin: g.known(g.equal(index, i)) for i, origin in enumerate(origins)}
        return {origin: self._changed_if(hit, origin, changes) for origin, hit in hits.items()}

    def _changed_if(self, hit: Number, box: Box, changes: Mapping[Any, Any]) -> Any:
        if isinstance(old := self._contents(self.path, box), Unknown) or hit == 0:
            return old
        self._passed_on += len(changes)
        new = dict(old if isinstance(old, dict) else enumerate(old))
        if self._passed_on > _MOST_PASSED_ON or not changes.keys() <= new.keys():
            return Unknown(_ALIASED)
        for key, value in changes.items():
            # Two fields could come to share a list, which no later step would know.
            if isinstance(value, Box) and hit != 1:
                new[key] = Unknown(f"at line {self.graph.place.line}, {WHOLE_LIST}")
            else:
                new[key] = self.select(hit, value, new[key])
        return new if isinstance(old, dict) else tuple(new.values())

    def origins(self, value: Any) -> Among:
        """All that it may be, each once, and none of them itself a choice."""
        if not (isinstance(value, Box) and value.among):
            return 0, (value,)
        index, options = value.among
        is_flat = value.first is not None or isinstance(value, Choice)
        return value.among if is_flat else self._origins(options, Pick(index))

    def _origins(self, values: Sequence[Any], pick: Pick) -> Among:
        g, each = self.graph, [*map(self.origins, values)]
        # The longest keeps its numbers, so a chain of choices takes one `select` for each.
        in_order = sorted((origins for _, origins in each), key=len, reverse=True)
        every = {id(origin): origin for origins in in_order for origin in origins}
        numbers = {key: number for number, key in enumerate(every)}

        def renumbered(index: Number, options: Sequence[Number]) -> Number:
            return index if options == [*range(len(options))] else g.choose(index, options)

        indices = [renumbered(i, [numbers[id(x)] for x in origins]) for i, origins in each]
        if pick.select:
            index = g.make("select", pick.key, *indices, low=0, high=len(every) - 1)
            return index, (*every.values(),)
        return renumbered(pick.key, indices), (*every.values(),)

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
            self.path = Path(start.contents, g.assuming(condition, holds), taken, clock())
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
            contents[box] = self._joined(box, a, b, pick)
        value = self._blend(values, [a, b], pick) if values else None
        self.path = Path(contents, facts, g.either(a.taken, b.taken), max(a.since, b.since))
        return value

    def _joined(self, box: Box, a: Path, b: Path, pick: Pick) -> Any:
        one, other = (path.contents.get(box, box.first) for path in (a, b))
        if one is None or other is None:
            return None
        if type(one) is type(other) is tuple and len(one) != len(other):
            for path, rival in ((a, b), (b, a)):
                if box.born > path.since and box not in rival.contents:
                    return path.contents[box]
            return Unknown(_RESIZED.format(f"line {self.resized.get(box, self.graph.place).line}"))
        return one if one is other else self._blend_contents([one, other], [a, b], pick)

    def choose(self, index: Number, options: Sequence[Any]) -> Any:
        return self._blend(options, [self.path] * len(options), Pick(index))

    def select(self, condition: Number, a: Any, b: Any) -> Any:
        if not isinstance(condition, Node):
            return a if condition else b
        pick = Pick(condition, lambda x, y: self.graph.select(condition, x, y))
        return self._blend([a, b], [self.path] * 2, pick)

    def each_option(self, among: Among, way: Callable[[Any], Any], first: int = 0) -> Any:
        """Takes a way of its own for each option, as a chain of `if` would."""
        index, options = among
        if not (half := len(options) // 2):
            return way(options[0])
        return self.either_way(
            self.graph.known(self.graph.less(index, first + half)),
            lambda: self.each_option((index, options[:half]), way, first),
            lambda: self.each_option((index, options[half:]), way, first + half),
        )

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
        if any(value is None or isinstance(value, Maybe) for value in values):
            return self._blend_maybes(values, paths, pick)
        if unknown := next((value for value in values if isinstance(value, Unknown)), None):
            return unknown
        kind = next((value.kind for value in values if isinstance(value, Token)), "constant")
        if None not in (tokens := [self.token(value, kind) for value in values]):
            if len(set(tokens)) == 1:
                return first
            pairs = zip(values, tokens, strict=True)
            each: Iterator[Any] = (x.may_be if isinstance(x, Token) else {n} for x, n in pairs)
            return Token(kind, self._picked(pick, tokens), frozenset().union(*each))
        if all(constants.is_dict(value) and value.keys() == first.keys() for value in values):
            agree = all(type(value) is dict and [*value] == [*first] for value in values)
            return (dict if agree else constants.Unordered)(
                self._blend_contents(values, paths, pick)
            )
        if all(map(constants.is_tuple, values)) and len({*map(len, values)}) == 1:
            parts = self._blend_contents(values, paths, pick)
            is_one_class = len({type(value) for value in values}) == 1 and type(first) is not tuple
            return first._make(parts) if is_one_class else parts
        if views := [value for value in values if isinstance(value, Stored)]:
            return self.storage.either(views, len(values), partial(self._picked, pick))
        if all(isinstance(value, Record) for value in values):
            return self._blend_boxes(Record, values, paths, pick)
        if all(is_sequence(value) and not isinstance(value, str) for value in values):
            return self._blend_boxes(_kind_of_list(values), values, paths, pick)
        if all(isinstance(x, Choice) or (is_constant(x) and not is_number(x)) for x in values):
            return Choice(None, CONSTANT, self._origins(values, pick))
        kinds = " or ".join(dict.fromkeys(map(described, values)))
        return Unknown(
            max(map(constants.way_out, values))
            or f"this is {kinds}, as the state has it. Keep to one kind of value, such as a number "
            f"with -1 for none, and return one on every path."
        )

    def _blend_maybes(self, values: Sequence[Any], paths: Sequence[Path], pick: Pick) -> Maybe:
        flags = [x.is_there if isinstance(x, Maybe) else int(x is not None) for x in values]
        inner = [x.value if isinstance(x, Maybe) else x for x in values]
        spare = next((x, path) for x, path in zip(inner, paths, strict=True) if x is not None)
        pairs = [spare if x is None else (x, path) for x, path in zip(inner, paths, strict=True)]
        value = self._blend([x for x, _ in pairs], [path for _, path in pairs], pick)
        return Maybe(UNTESTED, value, self._picked(pick, flags))

    def _blend_boxes(
        self, kind: type[Box], values: Sequence[Any], paths: Sequence[Path], pick: Pick
    ) -> Box:
        """What a branch chose keeps the merged contents, until one of its origins changes."""
        fixed = max(value.fixed if isinstance(value, Box) else CONSTANT for value in values)
        if pick.select is None:
            return kind(None, fixed, (pick.key, tuple(values)))
        contents = self._blend_contents([*map(self._contents, paths, values)], paths, pick)
        _, origins = among = self._origins(values, pick)
        copy = kind(contents, fixed, among)
        for origin in origins:
            if isinstance(origin, Box):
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
            return Unknown(_RAGGED)
        if len(contents) == 2:  # most elements of a long list are the same on both paths
            pairs = zip(*contents, strict=True)
            return tuple([x if x is y else self._blend((x, y), paths, pick) for x, y in pairs])
        return tuple(self._blend(parts, paths, pick) for parts in zip(*contents, strict=True))

    def _blend_name(
        self, name: Any, contents: Sequence[Any], paths: Sequence[Path], pick: Pick
    ) -> Any:
        found = [each.get(name, UNBOUND) for each in contents]
        if all(each is found[0] for each in found):
            return found[0]
        parts = [each if isinstance(each, Partly) else Partly(each, 1) for each in found]
        values = [part.value for part in parts if part is not UNBOUND]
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
