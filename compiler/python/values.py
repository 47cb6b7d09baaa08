"""What a name can stand for while the rules are traced, besides a number or a Python constant."""

import ast
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from fpga_gym_compiler.python import constants
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal, is_real
from fpga_gym_core import LargeArray

clock = itertools.count().__next__

Items = Iterator[tuple[Number, Any]]
"""Whether each item is there, and its value."""

Among = tuple[Number, tuple[Any, ...]]
"""An index, and what it chooses from."""


@dataclass(eq=False)
class Box:
    """Something mutable. `Memory` knows its contents, which are `first` until they change.

    One that the state has chosen is another name for one of those that it is `among`. It may keep
    their merged contents as its own. While it has None instead, it is read through them.
    """

    first: Any
    fixed: str = ""  # why it may not be changed
    among: Among | None = None
    born: int = field(default_factory=clock)


class List(Box):
    """Its contents are a tuple."""


class Row(List):
    """Of a NumPy array, whose operators are not a list's."""


class Mixed(List):
    """A list on some paths and a tuple or the like on others, so it can only be read."""


@dataclass(eq=False, kw_only=True)
class Stored(List):
    """Some of an array in the lane's memory, from the element `base + offset` on."""

    name: str
    layout: LargeArray
    shape: tuple[int, ...]
    base: Number = 0
    step: int = 0  # `base` is a multiple of this
    offset: int = 0
    is_inside: Number = 1  # whether the indices that led here were in range

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return True


class Record(Box):
    """`state`, `options`, or a Struct in them. Its contents are a dict."""


class Choice(Box):
    """One of several constants that cannot be merged, such as objects or functions."""


class Counted(NamedTuple):
    """Items that can be had by an index, so that a loop over them can stay rolled."""

    count: Number
    most: int
    item: Callable[[Number], Any]

    def items(self, g: Graph) -> Items:
        for index in range(constants.check_length(self.most)):
            if (there := g.less(index, self.count)) != 0:
                yield there, self.item(index)


@dataclass(eq=False)
class Stream:
    """A generator, `zip` or the like. Unless it is an iterator, it can be gone through again."""

    items: Callable[[], Items]
    is_iterator: bool = True
    is_begun: bool = False
    counted: Callable[[], Counted | None] = lambda: None


@dataclass(eq=False)
class Frame(Box):
    """The local names of one call or comprehension."""

    outer: "Frame | Mapping[str, Any]" = field(default_factory=dict)
    own: frozenset[str] = frozenset()  # those that hide the outer ones even before they are bound
    is_comprehension: bool = False
    has_closure: bool = False
    generators: list[Stream] = field(default_factory=list)

    @property
    def is_captured(self) -> bool:
        """Whether something that may outlive the call can still read its names."""
        return self.has_closure or not all(stream.is_begun for stream in self.generators)

    def chain(self) -> Iterator["Frame"]:
        """This one, and those around it."""
        scope: Any = self
        while isinstance(scope, Frame):
            yield scope
            scope = scope.outer


@dataclass(frozen=True)
class Partly:
    """A name's value, if it has been assigned on some paths only."""

    value: Any
    is_bound: Number


@dataclass(frozen=True)
class Closure:
    """A function that the rules define as they run."""

    tree: ast.FunctionDef | ast.Lambda
    frame: Frame
    file: str
    defaults: Mapping[str, Any]


@dataclass(frozen=True)
class Method:
    owner: Any
    name: str


@dataclass(frozen=True)
class Token:
    """A string, an Enum's member or a float's bits: it can be chosen, but not computed with."""

    kind: str  # "constant", "float32" or "float64"
    number: Number
    may_be: frozenset[int] = frozenset()  # the numbers that a constant's can be


@dataclass(frozen=True)
class NumpyScalar:
    """A number that has one of NumPy's types in CPython, since it comes from an array."""

    node: Node
    is_flag: bool


@dataclass(frozen=True)
class Unknown:
    """What cannot be compiled. It is refused only once it is used."""

    why: str


@dataclass(frozen=True)
class Maybe(Unknown):
    """A value on some paths and None on the others. A name gives the value once that is tested."""

    value: Any
    is_there: Number


UNBOUND = Partly(None, 0)
UNTESTED = (
    "this is None on some paths. Give it a value on each, or give it a name and use that under "
    "`if name is not None`."
)


@dataclass(frozen=True, eq=False)
class Draws:
    """The `random` port or, with a `counter` of its own, a stream that it has seeded."""

    counter: Record | None = None


_TRACED = (Node, Box, Closure, Method, Token, NumpyScalar, Stream, Unknown, Draws)


def is_number(value: Any) -> bool:
    return isinstance(value, Node | NumpyScalar) or constants.is_number(value)


def is_constant(value: Any) -> bool:
    """Whether it is an ordinary Python object, all through."""
    if isinstance(value, tuple | dict):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, _TRACED)


def is_sequence(value: Any) -> bool:
    return isinstance(value, List) or constants.is_sequence(value)


def is_list(value: Any) -> bool:
    return type(value) in (List, Stored, list)


def number(value: Any) -> Number:
    """Its value alone, as a `Node`, an int or a float."""
    if type(value) in (Node, int, float):
        return value
    if not is_number(value):
        misfit(value, "a number")
    if isinstance(value, NumpyScalar):
        return value.node
    return float(value) if isinstance(value, np.floating) else int(value)


def integer(value: Any) -> Number:
    if is_real(number(value)):
        raise Refusal("this needs an integer, and has a real. Use int() or round().")
    return number(value)


def boolean(flag: Number) -> Any:
    """The result of a test. Added to one of NumPy's, a bool is not the same as 0 or 1."""
    return flag if isinstance(flag, Node) else bool(flag)


def described(value: Any) -> str:
    if is_number(value):
        return "a number"
    if isinstance(value, Token) and value.kind != "constant":
        return f"a {value.kind.title()} field, which can only be passed along"
    names = {
        List: "a list",
        Stored: "a list",
        Record: "a Struct",
        Closure: "a function",
        Method: "a method",
    }
    names |= {Token: "a string or Enum that depends on the state", Stream: "a generator"}
    names |= {Choice: "a constant that depends on the state"}
    return names.get(type(value), "None" if value is None else f"a {type(value).__name__}")


def misfit(value: Any, wanted: str) -> NoReturn:
    options = value.among[1] if isinstance(value, Choice) and value.among else [value]
    if why := value.why if isinstance(value, Unknown) else max(map(constants.way_out, options)):
        raise Refusal(why)
    if isinstance(value, np.ndarray | Row):
        raise Refusal("NumPy's operations are not compiled. Loop over the elements instead.")
    if isinstance(value, Mixed):
        raise Refusal("this is a list on some paths only. Convert it, with list() or tuple().")
    advice = "Make it Fixed." if "Float" in described(value) else f"Give it {wanted}."
    if wanted == "a number" and isinstance(value, List | list | tuple):
        advice = "Arithmetic takes one element at a time, so unpack it or loop over it."
    raise Refusal(f"this needs {wanted}, and has {described(value)}. {advice}")
