"""Leaves a pure function of Python's or NumPy's to CPython, if it is given only constants."""

import builtins
import enum
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MethodType
from typing import Any

import numpy as np

from fpga_gym_compiler.python import constants
from fpga_gym_compiler.python.functions import Functions
from fpga_gym_compiler.python.graph import Refusal
from fpga_gym_compiler.python.memory import Memory
from fpga_gym_compiler.python.values import Closure, Items, List, Method, Stream, is_list

Refuse = Callable[[], Refusal]
"""What to say if an argument is no constant."""

_MODULES = ("bisect", "functools", "heapq", "itertools", "math", "operator", "statistics")
_BUILT_IN = """abs all any bin bool bytes chr divmod float format frozenset hex int len list max min
    oct ord pow range round set slice sorted str sum tuple"""
# These keep things for later, can tell a copy, change a set, or use files, memory or settings.
_IMPURE = """cache lru_cache partial tee groupby call is_ is_not iand ior isub ixor
    dump empty empty_like fromfile fromregex genfromtxt load loadtxt memmap ndarray save savetxt
    savez savez_compressed tofile may_share_memory shares_memory setflags array2string array_repr
    array_str get_printoptions set_printoptions getbufsize setbufsize geterr seterr seterrcall"""


def is_pure(function: Any) -> bool:
    """Whether its result depends only on its arguments, and it changes nothing but those."""
    if isinstance(function, enum.EnumType):
        return not constants.overridden(function)
    name, owner = getattr(function, "__name__", "_"), getattr(function, "__self__", None)
    if not callable(function) or name.startswith("_") or name in _IMPURE.split():
        return False
    if owner is not None and constants.is_data(owner):
        changes_set = constants.is_set(owner) and not hasattr(frozenset, name)
        return not (isinstance(function, MethodType) or changes_set)
    is_built_in = name in _BUILT_IN.split() and function is getattr(builtins, name)
    return (
        is_built_in
        or getattr(function, "__objclass__", owner) in (int, float, str)
        or str(getattr(function, "__module__", None)).lstrip("_") in _MODULES
        or any(function is vars(module).get(name) for module in (np, np.linalg))
    )


class Call:
    """The function gets copies of lists and dicts. One that it returns stands for its original."""

    def __init__(
        self, memory: Memory, functions: Functions, call: Callable[..., Any], refuse: Refuse
    ) -> None:
        self._memory, self._functions, self._call, self._refuse = memory, functions, call, refuse
        self._name, self._minds_order, self._has_lost_order = "", True, False
        self._values: dict[int, tuple[Any, Any]] = {}  # by its id, a plain object and its value
        self._lent: list[tuple[Any, list[Any]]] = []  # each copy, and what it held
        self._read: dict[List, Any] = {}

    def result(self, function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        self._name, owner = function.__name__, getattr(function, "__self__", None)
        self._minds_order = not (constants.is_set(owner) or function in (set, frozenset))
        if owner is not None and constants.is_data(owner):
            function = getattr(self._plain(owner), self._name)
        given, named = self._plain(tuple(args)), self._plain(dict(keywords))
        return self._value(self._run(function, *given, **named))

    def _run(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        memory, name = self._memory, self._name
        if any(memory.read(box) is not held for box, held in self._read.items()):
            raise Refusal(f"a list has changed since {name}() was given it. Put that in list().")
        why = f"what {name}() is given may not draw or assign. Use a comprehension."
        with memory.unchanging(why), np.errstate(all="raise", under="ignore"):
            result = function(*args, **keywords)
        for copy, held in self._lent:
            if len(now := _held_by(copy)) != len(held) or any(map(operator.is_not, now, held)):
                raise Refusal(f"{name}() changes what it is given. Assign the elements yourself.")
        return result

    def _plain(self, value: Any) -> Any:
        if constants.is_tuple(value):
            return _like(value, map(self._plain, value))
        if is_list(value) or type(value) is dict:
            return self._copy(value)
        if isinstance(value, Stream):
            return map(self._plain, self._functions.certain(value))
        if isinstance(value, Closure | Method) or (callable(value) and not is_pure(value)):
            return lambda *args: self._plain(self._call(value, self._value(args), {}))
        if not (callable(value) or constants.is_data(value) or isinstance(value, np.dtype)):
            raise Refusal(why) if (why := constants.way_out(value)) else self._refuse()
        if isinstance(value, np.ndarray):
            (value := value.view()).flags.writeable = False
        elif constants.is_set(value) and not self._minds_order:
            self._has_lost_order |= not constants.has_one_order(value)
        elif constants.is_set(value) or constants.is_dict(value):
            self._functions.in_order(value)
        return value

    def _copy(self, value: Any) -> Any:
        if isinstance(value, List):
            self._read[value] = self._memory.read(value)
        copy = (
            {key: self._plain(item) for key, item in value.items()}
            if isinstance(value, dict)
            else [*map(self._plain, self._memory.items(value))]
        )
        self._values[id(copy)] = copy, value
        self._lent.append((copy, _held_by(copy)))
        return copy

    def _value(self, plain: Any) -> Any:
        if id(plain) in self._values:
            return self._values[id(plain)][1]
        if constants.is_tuple(plain):
            return _like(plain, map(self._value, plain))
        if type(plain) is dict:
            return {key: self._value(item) for key, item in plain.items()}
        if type(plain) is list:
            constants.check_length(len(plain))
            self._values[id(plain)] = plain, List(tuple(map(self._value, plain)))
            return self._value(plain)
        if constants.is_set(plain) and self._has_lost_order:
            return constants.SetDisplay(plain)
        return Stream(lambda: self._items(plain)) if isinstance(plain, Iterator) else plain

    def _items(self, iterator: Iterator[Any]) -> Items:
        end = object()
        for count in itertools.count(1):
            if (item := self._run(next, iterator, end)) is end:
                return
            constants.check_length(count)
            yield 1, self._value(item)


def _like(model: Any, items: Iterator[Any]) -> Any:
    return tuple.__new__(type(model), items)


def _held_by(copy: Any) -> list[Any]:
    return [*copy, *copy.values()] if isinstance(copy, dict) else [*copy]
