"""An element of a NumPy array computes as Python's numbers do, but for the cases refused here.

Its comparisons give NumPy's bool, whose `+` is `or`, and its integers wrap at 64 bits.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from fpga_gym_compiler.python import recipes
from fpga_gym_compiler.python.graph import (
    Graph,
    Node,
    Number,
    Refusal,
    is_bit,
    is_real,
    signed_width,
)
from fpga_gym_compiler.python.values import NumpyScalar, boolean, number

_TESTS = {operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne}
_ON_FLAGS = {operator.and_, operator.or_, operator.xor, operator.mul, abs}
_CHOICES = {min, max, recipes.pick}
_ARITHMETIC = {
    operator.add, operator.sub, operator.neg, operator.pos, operator.invert, operator.pow,
    operator.floordiv, operator.mod, operator.lshift, operator.rshift,
}  # fmt: skip
_CONTAGIOUS = {*_TESTS, *_ON_FLAGS, *_CHOICES, *_ARITHMETIC, operator.truediv, recipes.total}
_WAY_OUT = "Use int(), or convert the array with .tolist() at the top of the file."


def check(g: Graph, function: Any, values: Sequence[Any]) -> None:
    if not any(map(_is_numpy, values)):
        return
    if function in _ARITHMETIC and any(map(_is_flag, values)) and all(map(_may_be_bool, values)):
        raise Refusal(f"NumPy's bool does not add or invert as Python's does. {_WAY_OUT}")
    numbers = [*map(number, values)]
    if function is operator.pow and not any(map(is_real, numbers)) and g.bounds(numbers[1])[0] < 0:
        raise Refusal(f"NumPy's integers have no negative powers. {_WAY_OUT}")


def typed(function: Any, values: Sequence[Any], result: Number) -> Any:
    """The result of a call, with the type that CPython would give it."""
    values = values[1:] if function is recipes.pick else values
    is_numpy = function in _CONTAGIOUS and any(map(_is_numpy, values))
    if not is_numpy and isinstance(result, Node):
        return result
    keeps_flags = function in _ON_FLAGS | _CHOICES and all(map(_may_be_bool, values))
    is_flag = function in _TESTS or keeps_flags
    if not is_numpy:
        return boolean(result) if is_flag else result
    if not is_real(result) and signed_width(result) > 64:
        raise Refusal(f"this could need over 64 bits, where NumPy's int64 wraps. {_WAY_OUT}")
    is_flag = is_flag or (function in _CHOICES and any(map(_is_flag, values)))
    if isinstance(result, Node):
        return NumpyScalar(result, is_flag)
    return _kind(result, is_flag and is_bit(result))(result)


def constant(value: Any, known: Number) -> Any:
    """What CPython holds, where a value's number is known."""
    if isinstance(value, NumpyScalar):
        return _kind(known, value.is_flag and is_bit(known))(known)
    if isinstance(value, Node):
        return bool(known) if is_bit(value) else known
    return value if isinstance(value, np.generic | bool) else known


def _kind(x: Number, is_flag: bool) -> Any:
    return np.bool_ if is_flag else np.float64 if is_real(x) else np.int64


def _is_numpy(value: Any) -> bool:
    return isinstance(value, NumpyScalar | np.generic)


def _is_flag(value: Any) -> bool:
    return value.is_flag if isinstance(value, NumpyScalar) else isinstance(value, np.bool_)


def _may_be_bool(value: Any) -> bool:
    return _is_flag(value) or isinstance(value, bool) or (type(value) is Node and is_bit(value))
