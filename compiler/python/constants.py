"""The types of Python's own objects whose meaning is modelled. Any other is refused on use.

Each test is for an exact type, since a subclass may change what its base's operators do.
"""

import enum
import functools
import inspect
import sys
from collections import namedtuple
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
)
from typing import Any

import numpy as np

from fpga_gym_compiler.python.graph import Refusal, TooLarge

MOST_ITEMS = 20_000
CACHED = type(functools.cache(id))
FIELD = type(vars(namedtuple("Pair", "a b"))["a"])

_NUMBERS = {bool, int, float, np.bool_, np.int64, np.float16, np.float32, np.float64}
_SEQUENCES = {list, tuple, range, str, np.str_, bytes, np.ndarray}
# The special methods that a class may define and still compute as its base does.
_HARMLESS = {"new", "init", "repr", "str", "format", "getnewargs", "reduce_ex", "dir", "replace"}
_HARMLESS |= {"class_getitem", "annotate", "annotate_func"}
# What a class may hold that gives an attribute with none of the author's code being run.
_PASSIVE = (FunctionType, classmethod, staticmethod, GetSetDescriptorType, MemberDescriptorType)
_LOOKUPS = {*_PASSIVE, MethodDescriptorType, FIELD}


class Unordered(dict[Any, Any]):
    """A dict whose keys were in different orders on different paths."""


class SetDisplay(frozenset[Any]):
    """A set that the rules write out. Its order depends on how CPython has optimised them."""


def is_number(value: Any) -> bool:
    return type(value) in _NUMBERS or (isinstance(value, enum.IntEnum) and is_member(value))


def is_member(value: Any) -> bool:
    """Of an Enum. One that is also an int has Python's operators only if it is an IntEnum."""
    mixes = isinstance(value, int | float | tuple) and not isinstance(value, enum.IntEnum)
    return isinstance(value, enum.Enum) and not mixes and not overridden(type(value))


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields") and not overridden(kind)


def is_tuple(value: Any) -> bool:
    return type(value) is tuple or is_named_tuple(type(value))


def is_sequence(value: Any) -> bool:
    return type(value) in _SEQUENCES or is_named_tuple(type(value))


def is_dict(value: Any) -> bool:
    return type(value) in (dict, Unordered)


def is_set(value: Any) -> bool:
    return type(value) in (set, frozenset, SetDisplay)


def is_data(value: Any) -> bool:
    """Whether CPython can be left to compute with it now: it runs none of the author's code."""
    if is_dict(value):
        return all(map(is_data, value.items()))
    if is_tuple(value) or is_set(value) or type(value) is list:
        return all(map(is_data, value))
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    is_scalar = value is None or type(value) is slice or is_number(value) or is_member(value)
    return is_scalar or is_sequence(value)


def has_one_order(values: Any) -> bool:
    """Whether a set is in the same order in every process, as only the hashes of numbers are."""
    return type(values) is not SetDisplay and all(
        has_one_order(value) if is_tuple(value) else is_number(value) for value in values
    )


def check_length(count: int) -> int:
    if count > MOST_ITEMS:
        raise TooLarge(
            f"this has up to {count:,} items, and a list or an unrolled loop has {MOST_ITEMS:,} at "
            f"most. Give it a constant bound, or bound it with min()."
        )
    return count


def attribute(holder: Any, name: str) -> Any:
    """Of any object, such as a module or one that holds settings, if it is merely looked up."""
    if not isinstance(holder, ModuleType):
        kind: type = type(holder)
        found = inspect.getattr_static(holder, name, None)
        is_stored = type(found) is enum.property and (not found.fget or is_library(found.fget))
        is_computed = hasattr(type(found), "__get__") and type(found) not in _LOOKUPS
        intercepts = {"__getattr__", "__getattribute__"}.intersection(overridden(kind))
        if intercepts or (is_computed and not is_stored):
            raise Refusal(
                f"{name} is computed by its class, and a property is not compiled. Make it a "
                f"function, or work it out at the top of the file."
            )
    return getattr(holder, name)


def is_library(thing: Any) -> bool:
    """Whether a module, a class or a function is Python's or NumPy's, and so not the author's."""
    home = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(home).partition(".")[0] in (*sys.stdlib_module_names, "numpy")


@functools.cache
def overridden(kind: Any) -> list[str]:
    """The special methods that the author has given a class."""
    return [
        name
        for base in kind.__mro__
        if not is_library(base)
        for name, value in vars(base).items()
        if (name.startswith("__") or name == "_missing_") and name.strip("_") not in _HARMLESS
        if isinstance(value, FunctionType | classmethod) and not is_library(value)
    ]


def way_out(value: Any) -> str:
    """For an object that looks like one of the types that are modelled, but is not."""
    kind: type = type(value)
    if isinstance(value, np.generic) and not is_number(value):
        return f"NumPy's {value.dtype} is not compiled. Convert the array with .tolist()."
    if isinstance(value, tuple | enum.Enum) and (names := overridden(kind)):
        return f"{kind.__name__} defines {names[0]}, which is not compiled. Make that a function."
    if isinstance(value, enum.IntFlag):
        return "an IntFlag's operators are not compiled. Make it an IntEnum."
    for base in (dict, list, tuple, set, frozenset, str, int, float, np.ndarray):
        if isinstance(value, base) and not is_data(value) and kind not in (base, Unordered):
            return (
                f"{kind.__name__} may differ from a plain {base.__name__}, and is not compiled. "
                f"Convert it at the top of the file."
            )
    return ""
