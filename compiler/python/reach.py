"""A hash of all that some functions can reach, which is all that their translation depends on.

A stale translation would be a wrong result, so whatever is not known through and through has no
hash. Nothing here runs any of the author's code.
"""

import ast
import enum
import functools
import hashlib
import operator
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, Generic

import numpy as np

from fpga_gym_compiler.python import constants, syntax
from fpga_gym_compiler.python.graph import Refusal

_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes, range)
_BY_NAME = (
    BuiltinFunctionType,
    MethodDescriptorType,
    WrapperDescriptorType,
    np.ufunc,
    type(np.sum),
)
_SLOTS = (GetSetDescriptorType, MemberDescriptorType)
_NEVER_RUN = (property, functools.cached_property, enum.property)
_IMMUTABLE = 1 << 8  # among a type's flags
_SHOWING = ("__str__", "__repr__", "__format__")
_PLAIN_HOMES = ("abc", "enum", "numpy", "typing")  # whose classes hold nothing of the author's
_OPEN = (object, int, float, str, tuple, SimpleNamespace, Generic)  # whose contents can be seen


class _Opaque(Exception):
    """Something could be otherwise in another process, and look the same here."""


def reach(functions: Sequence[Any]) -> str | None:
    """None if they can reach something that has no hash."""
    survey = _Survey()
    try:
        survey.visit((sys.version, np.__version__, *functions))
    except (_Opaque, RecursionError, ValueError):  # the last is of a closure's unassigned name
        return None
    return survey.hash.hexdigest()


class _Survey:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # which also keeps each id from being reused

    def visit(self, value: Any) -> None:
        if type(value) in _SCALARS:
            self.hash.update(pickle.dumps(value))
        elif id(value) in self._seen:
            self.hash.update(b"again %d;" % self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self.hash.update(b"(")
            for part in (type(value), *_parts(value)):
                self.visit(part)
            self.hash.update(b")")


def _parts(value: Any) -> Sequence[Any]:
    """With its type, these say all that the rules could learn of it."""
    kind: Any = type(value)
    if kind in (tuple, list):
        return [*value]
    if kind is dict:
        return [*value.items()]
    if kind in (set, frozenset) and constants.is_data(value):
        return [*value] if constants.has_one_order(value) else sorted(value, key=repr)
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.dtype, value.shape, value.strides, value.tobytes()
    if isinstance(value, np.generic) and constants.is_library(kind):
        return value.dtype, value.tobytes()
    if isinstance(value, np.dtype):
        return [repr(value)]
    if kind in (slice, operator.itemgetter, operator.attrgetter):
        return [*value.__reduce__()[1]]
    if isinstance(value, type):
        return _of_class(value)
    return _of_callable(value) or _of_instance(value)


def _of_callable(value: Any) -> Sequence[Any]:
    kind: Any = type(value)
    if kind is FunctionType:
        return _of_function(value)
    if kind in (MethodType, classmethod, staticmethod):
        return value.__func__, getattr(value, "__self__", None)
    if kind is constants.CACHED:
        return [_ordinary(vars(value), "__wrapped__")]
    if kind in (*_BY_NAME, *_SLOTS):
        owner = getattr(value, "__self__", getattr(value, "__objclass__", None))
        owner = owner.__name__ if type(owner) is ModuleType else owner
        return getattr(value, "__module__", None), value.__name__, owner
    return (
        [kind.__name__] if kind in _NEVER_RUN else [repr(value)] if kind is constants.FIELD else []
    )


def _of_function(function: FunctionType) -> Sequence[Any]:
    code = function.__code__
    where = code.co_filename, code.co_firstlineno, code.co_name, syntax.source_of(function)
    parameters = code.co_varnames, code.co_argcount, code.co_kwonlyargcount, code.co_flags
    parts: list[Any] = [where, parameters, function.__module__, function.__name__, vars(function)]
    if constants.is_library(function):
        if not _is_pythons(function):
            raise _Opaque  # it is the author's, under another's name
        return parts
    parts += [function.__defaults__, function.__kwdefaults__]
    try:
        tree = syntax.tree_of(function)
    except Refusal:  # as the translator would, were it called
        return parts
    scope = syntax.surroundings(function)
    return [*parts, *(_meaning(chain, scope) for chain in dict.fromkeys(_outer_names(tree)))]


def _outer_names(function: ast.FunctionDef | ast.Lambda) -> Iterator[tuple[str, ...]]:
    """Each that may be from outside it, with the attributes that follow."""
    own = {*syntax.own_names(function)[0], *syntax.signature(function.args, {}).parameters}
    waiting: list[ast.AST] = (
        [*function.body] if isinstance(function.body, list) else [function.body]
    )
    while waiting:
        tree, attributes = waiting.pop(), list[str]()
        while isinstance(tree, ast.Attribute):
            attributes.insert(0, tree.attr)
            tree = tree.value
        if any(map(_is_special, attributes)):
            raise _Opaque
        if isinstance(tree, ast.Name) and tree.id not in own:
            yield tree.id, *attributes
        waiting += ast.iter_child_nodes(tree)


def _meaning(chain: Sequence[str], scope: Mapping[str, Any]) -> tuple[Any, ...]:
    """Of a module, only the attribute that is named. One that is passed around has no hash."""
    name, *rest = chain
    if name not in scope:
        if "__getattr__" in scope:
            raise _Opaque
        return ()
    value = scope[name]
    return _meaning(rest, vars(value)) if rest and type(value) is ModuleType else (value,)


def _of_class(kind: type) -> Sequence[Any]:
    if constants.is_library(kind):
        home = kind.__module__.partition(".")[0]
        if not (kind.__flags__ & _IMMUTABLE or home in _PLAIN_HOMES):
            raise _Opaque
        return kind.__module__, kind.__qualname__
    members = vars(kind)
    shown = (members[name] for name in _SHOWING if name in members)
    if issubclass(kind, enum.Enum | tuple) and not all(map(_is_pythons, shown)):
        raise _Opaque  # `str` would run it
    kept = _ordinary(members, "__match_args__", "__new__")
    return kind.__name__, kind.__bases__, kept, [*members], constants.overridden(kind)


def _of_instance(value: Any) -> Sequence[Any]:
    """Of the author's class, if no base keeps anything where it cannot be seen."""
    kind: type = type(value)
    bases = {base for base in kind.__mro__ if constants.is_library(base)}
    is_in_c = kind.__flags__ & _IMMUTABLE and kind is not SimpleNamespace
    if is_in_c or not all(base in _OPEN or base.__module__ == "enum" for base in bases):
        raise _Opaque
    if "__getattribute__" in constants.overridden(kind):
        raise _Opaque
    slots = (it for base in kind.__mro__ for it in vars(base).values())
    parts: list[Any] = [_slot(it, value) for it in slots if type(it) is MemberDescriptorType]
    parts += [base.__repr__(value) for base in (int, float, str) if base in bases]
    parts += [*tuple.__iter__(value)] if isinstance(value, tuple) else []
    return [*parts, vars(value) if kind.__dictoffset__ else None]


def _slot(slot: Any, holder: Any) -> tuple[Any, ...]:
    try:
        return (slot.__get__(holder),)
    except AttributeError:
        return ()


def _ordinary(members: Mapping[str, Any], *also: str) -> dict[str, Any]:
    return {name: it for name, it in members.items() if name in also or not _is_special(name)}


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_pythons(function: Any) -> bool:
    """Whatever name it goes by."""
    if type(function) is not FunctionType:
        return type(function) in _BY_NAME
    return constants.is_library(sys.modules.get(function.__globals__["__name__"]))
