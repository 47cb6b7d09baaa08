"""Arrays of words, on which NumPy's arithmetic builds a program."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fpga_gym_compiler.words.word import Word, Words
from fpga_gym_core import DesignError


class Traced(np.ndarray[Any, Any]):
    """It stands for an array of int32. A comparison gives 0 or 1."""

    _words: Words

    @staticmethod
    def of(words: Words, elements: Any) -> "Traced":
        """From words, or from integers."""

        def word(element: Any) -> Word:
            return element if isinstance(element, Word) else words.constant(int(element))

        traced: Traced = np.vectorize(word, otypes=[object])(np.asarray(elements)).view(Traced)
        traced._words = words
        return traced

    def __array_finalize__(self, source: Any) -> None:
        vars(self).update(getattr(source, "__dict__", {}))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__" or ufunc.__name__ not in _OPERATORS or kwargs.get("out"):
            raise DesignError(
                f"{ufunc.__name__} cannot be compiled in that form. These can, if they make a "
                f"new array: {', '.join(_OPERATORS)}."
            )
        each = np.vectorize(partial(_OPERATORS[ufunc.__name__], self._words), otypes=[object])
        return Traced.of(self._words, each(*(np.asarray(self.of(self._words, x)) for x in inputs)))


def _floor_divide(words: Words, a: Word, b: Word) -> Word:
    if a.low < 0 or b.low < 1:
        raise DesignError("// is compiled only where neither side can be negative, nor the right 0")
    return words.make("divide", a, b, low=a.low // b.high, high=a.high // b.low)


def _less(words: Words, a: Word, b: Word) -> Word:
    return words.and_(words.less(a, b, signed=True), words.constant(1))


def _clip(words: Words, a: Word, low: Word, high: Word) -> Word:
    raised = words.select(words.less(a, low, signed=True), low, a)
    return words.select(words.less(high, raised, signed=True), high, raised)


_OPERATORS: dict[str, Callable[..., Word]] = {
    "add": Words.add,
    "subtract": Words.sub,
    "multiply": Words.mul,
    "floor_divide": _floor_divide,
    "less": _less,
    "greater": lambda words, a, b: _less(words, b, a),
    "clip": _clip,
}
