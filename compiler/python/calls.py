"""What a call may be of: the author's own functions, `random`'s methods, and some of Python's."""

import ast
import builtins
import enum
import functools
import inspect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MethodType, ModuleType
from typing import Any

from fpga_gym_compiler.python import access, constants, draws, pure, syntax
from fpga_gym_compiler.python.functions import Functions
from fpga_gym_compiler.python.graph import Node, Refusal
from fpga_gym_compiler.python.lists import Lists
from fpga_gym_compiler.python.memory import CONSTANT, Memory
from fpga_gym_compiler.python.operators import FUNCTIONS
from fpga_gym_compiler.python.values import (
    Choice,
    Closure,
    Draws,
    Frame,
    List,
    Method,
    NumpyScalar,
    Stream,
    Unknown,
    integer,
    is_constant,
    is_sequence,
    misfit,
)

Keywords = Mapping[str, Any]

_READING = ("count", "get", "index", "bit_count", "bit_length")
_VIEWS = ("items", "keys", "values")


class Calls:
    def __init__(self, memory: Memory, run: Callable[[Closure, Sequence[Any], Keywords], Any]):
        self._memory, self._run = memory, run
        self.functions, self.drawing = Functions(memory, self.call), draws.Drawing(memory)
        self.lists = Lists(memory, self.functions)

    def call(self, function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
        if isinstance(function, Method):
            return self._method(function.owner, function.name, args, keywords)
        if isinstance(function, Closure):
            return self._run(function, args, keywords)
        if isinstance(function, Choice):
            among = self._memory.origins(function)
            return self._memory.each_option(among, lambda it: self.call(it, args, keywords))
        if not is_constant(function):
            misfit(function, "a function")
        if type(function) is constants.CACHED:
            return self._cached(function.__wrapped__, args, keywords)
        if _is_own(function):
            return self._run(_closure(function), args, keywords)
        if isinstance(function, MethodType) and _is_own(function.__func__):
            return self.call(function.__func__, [function.__self__, *args], keywords)
        if function in self.functions.built_in:
            return self.functions.built_in[function](*args, **keywords)
        return self._foreign(function, args, keywords)

    def _cached(self, function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
        """CPython would run it once, and give every later caller the same result."""
        with self._memory.unchanging(
            "a cached function may not draw or assign. Leave it uncached."
        ):
            result = self.call(function, args, keywords)
        waiting = [result]
        while waiting:
            if isinstance(value := waiting.pop(), Stream):
                misfit(value, "a result that can be cached")
            if isinstance(value, List):
                value.fixed = CONSTANT
            if isinstance(value, List | tuple | dict):
                waiting += value.values() if isinstance(value, dict) else self._memory.items(value)
        return result

    def _foreign(self, function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "this")
        is_known = constants.is_data((*args, *keywords.values()))
        if _makes_named_tuples(function):
            return function(*args, **keywords)
        if _makes_named_tuples(owner) and name == "_make":
            return function(*map(self.functions.whole, args), **keywords)
        if type(function) in (operator.itemgetter, operator.attrgetter):
            return self._got(function, *args)
        if function in FUNCTIONS and not is_known:
            if keywords or len(args) != (2 if name in ("atan2", "hypot") else 1):
                raise Refusal(f"{name}() is compiled only in its plain form. Do the rest yourself.")
            return self._memory.operators.apply(function, *args)
        if isinstance(function, enum.EnumType) and issubclass(function, enum.IntEnum):
            if not (is_known and pure.is_pure(function)):
                return self._member_of(function, *args)
        elif constants.is_dict(owner) or _is_like_a_list(owner):
            is_lookup = is_known and name in _READING and constants.is_data(owner)
            return function(*args) if is_lookup else self._method(owner, name, args, keywords)
        refuse = functools.partial(self._not_compiled, function, owner, name)
        if not pure.is_pure(function):
            raise refuse()
        call = pure.Call(self._memory, self.functions, self.call, refuse)
        return call.result(function, args, keywords)

    def _got(self, getter: Any, holder: Any) -> Any:
        found = []
        for key in getter.__reduce__()[1]:
            is_item = type(getter) is operator.itemgetter
            steps = [key] if is_item else [*map(access.Attribute, key.split("."))]
            found.append(access.load(self._memory, holder, steps))
        return found[0] if len(found) == 1 else tuple(found)

    def _member_of(self, kind: type[enum.IntEnum], value: Any) -> Any:
        if not all(map(constants.is_member, kind)):
            misfit(next(iter(kind)), "an IntEnum")
        is_member = self.functions.contains(tuple(map(int, kind)), value)
        self._memory.graph.require(is_member, f"ValueError: no {kind.__name__} has this value")
        return integer(value)

    def _not_compiled(self, function: Any, owner: Any, name: str) -> Refusal:
        home = getattr(function, "__module__", None) or type(owner).__module__
        if "random" in home:
            return Refusal(
                f"{name}() would not follow the env's seed. Give the function a parameter "
                f"`random`, and draw from that."
            )
        if constants.is_set(owner) and not pure.is_pure(function):
            return Refusal("a set cannot be changed. Use a list of flags, or an integer's bits.")
        known = [each.__name__ for each in (*FUNCTIONS, *self.functions.built_in)]
        taken = sorted({it for it in known if hasattr(math if home == "math" else builtins, it)})
        whose = {"math": "math.", "numpy": "NumPy's "}.get(home.partition(".")[0], "")
        names = constants.overridden(function) if isinstance(function, type) else []
        unless = ", except on constants" * pure.is_pure(function)
        return Refusal(
            constants.way_out(owner)
            or (
                names and f"{name} defines {names[0]}, which is not compiled. Make that a function."
            )
            or f"{whose}{name}() is not compiled{unless}. Write it as a function of your own, with "
            f"`math` and arithmetic. These are compiled: {', '.join(taken)}."
        )

    def _method(self, owner: Any, name: str, args: Sequence[Any], keywords: Keywords) -> Any:
        if isinstance(owner, Draws):
            if name not in draws.METHODS:
                raise Refusal(f"`random` has no {name}(). Use one of: {', '.join(draws.METHODS)}.")
            drawing = draws.Seeded(self._memory, owner.counter) if owner.counter else self.drawing
            return getattr(drawing, name)(*args, **keywords)
        if isinstance(owner, Choice):
            return self._memory.each_option(
                self._memory.origins(owner),
                lambda it: self.call(constants.attribute(it, name), args, keywords),
            )
        if isinstance(owner, Node | NumpyScalar) and name in ("bit_count", "bit_length"):
            return self._memory.operators.apply(getattr(int, name), integer(owner))
        if constants.is_dict(owner) and name in _VIEWS:
            return self.functions.view(owner, name)
        if constants.is_dict(owner) and name == "get":
            return access.by_key(self._memory, owner, *(*args, None)[:2])
        if constants.is_tuple(owner) and _is_own(getattr(type(owner), name, None)):
            return self.call(getattr(owner, name), args, keywords)
        if constants.is_named_tuple(type(owner)) and name in ("_replace", "_asdict"):
            return getattr(owner, name)(*args, **keywords)
        if constants.is_dict(owner):
            raise Refusal(f"a dict's {name}() is not compiled. Write it whole, as {{key: value}}.")
        if isinstance(owner, Unknown) or not is_sequence(owner):
            misfit(owner, f"something that has {name}()")
        return self.lists.method(owner, name, *args, **keywords)


def may_act(tree: ast.expr, meaning: Callable[[str], Any]) -> bool:
    """Whether an expression could draw or assign, given the meaning of each name."""

    def is_harmless(function: ast.expr) -> bool:
        if isinstance(function, ast.Attribute) and function.attr in (*_READING, *_VIEWS, "format"):
            return True
        while isinstance(function, ast.Attribute):
            function = function.value
        found = meaning(function.id) if isinstance(function, ast.Name) else None
        return (callable(found) or isinstance(found, ModuleType)) and constants.is_library(found)

    for part in ast.walk(tree):
        found = meaning(part.id) if isinstance(part, ast.Name) else None
        if isinstance(part, ast.NamedExpr) or isinstance(found, Closure | Method | Stream):
            return True
        if _is_own(found) or (isinstance(part, ast.Call) and not is_harmless(part.func)):
            return True
    return False


def _is_own(function: Any) -> bool:
    """Whether it is Python that an author wrote for the rules."""
    return isinstance(function, FunctionType) and not constants.is_library(function)


def _is_like_a_list(value: Any) -> bool:
    return type(value) in (list, range, bytes) or constants.is_tuple(value)


def _makes_named_tuples(function: Any) -> bool:
    """With no `__new__` but the one that takes its fields."""
    if not (isinstance(function, type) and constants.is_named_tuple(function)):
        return False
    return "_fields" in next(vars(base) for base in function.__mro__ if "__new__" in vars(base))


def _closure(function: FunctionType) -> Closure:
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    scope = Frame({}, outer=syntax.surroundings(function))
    return Closure(syntax.tree_of(function), scope, function.__code__.co_filename, defaults)
