"""Prints words as a C function."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fpga_gym_compiler.c.pieces import cut
from fpga_gym_compiler.words.program import Program
from fpga_gym_compiler.words.word import Immediate, Word

Stores = Mapping[tuple[str, int], Word]
"""What goes to each array and index."""

# A longer array is stored by a loop. The C compiler's time grows faster than a function's length.
_MOST_STORES = 256
_LONG_PRODUCTS = ("mul_signed", "mul_unsigned")


class Function(NamedTuple):
    text: str
    span: int  # vectors that one call works on
    operations: int  # for each of them
    products: int  # of the operations
    pieces: int
    kept: int  # vectors that pass from one piece to another
    stack: int  # the most vectors that it could spill


def arrays_of(program: Program) -> tuple[dict[str, str], Stores]:
    """The element type of each, and what goes to the outputs, whose names begin with "to"."""
    types = {a: "const int32_t" if shared else "const vec" for a, shared in program.inputs.items()}
    types |= {f"to {array}": "vec" for array in program.outputs}
    each = program.outputs.items()
    return types, {(f"to {a}", i): word for a, words in each for i, word in enumerate(words)}


def printed(
    name: str, types: Mapping[str, str], stores: Stores, span: int = 1, early: Stores | None = None
) -> Function:
    """`types` has the element type of each array that the function takes.

    The `early` stores overwrite nothing that is read, so they need not wait for the end.
    """
    early, lengths = early or {}, Counter(array for array, _ in stores)
    looped = {array for array, length in lengths.items() if length > _MOST_STORES}
    looped -= {array for array, index in stores if index >= lengths[array]}  # it has gaps
    stores = {at: _keepable(word) if at[0] in looped else word for at, word in stores.items()}
    to_keep = [word for at, word in stores.items() if at[0] in looped]
    pieces, places = cut([*stores.values()], to_keep, [*early.values()])
    count, kept = len(pieces), max(places.values(), default=0) + 1
    arrays = {array: f"a{number}" for number, array in enumerate(types)}
    parameters = ", ".join(f"{kind} *{arrays[array]}" for array, kind in types.items())
    arguments = ", ".join(arrays.values())

    text, cases = [], []
    for number, words in enumerate(pieces):
        last_stores = stores if number == count - 1 else {}
        body = _Body(words, arrays, places, last_stores, looped, early).statements()
        kind = "INLINE" if count == 1 else "NOINLINE"
        text.append(defined(kind, f"{name}_{number}(vec *restrict kept, {parameters})", body))
        cases.append(f"if (piece == {number}) {name}_{number}(kept, {arguments});")
    text.append(defined("INLINE", f"{name}_piece(int piece, vec *kept, {parameters})", cases))
    calls = (f"{name}_{number}(kept, {arguments});" for number in range(count))
    text.append(defined("INLINE", f"{name}({parameters})", [f"vec kept[{kept}];", *calls]))
    ops = [word.op for words in pieces for word in words]
    products = sum(op.startswith("mul") for op in ops)
    each = len(ops) // span
    return Function("\n".join(text), span, each, products // span, count, kept, each)


def _keepable(word: Word) -> Word:
    """What is only loaded, or constant, is in no piece."""
    return word if word.args else Word("copy", (word,), (), word.low, word.high, word.ones, 32)


def defined(kind: str, signature: str, statements: Sequence[str]) -> str:
    body = "".join(f"    {statement}\n" for statement in statements)
    return f"{kind} void {signature}\n{{\n{body}}}\n"


def _factors(words: Sequence[Word], leaving: Collection[Word]) -> set[Word]:
    """The long products, and the sums that only lead from those to others, as in a polynomial."""
    factors = {word for word in words if word.op in _LONG_PRODUCTS}
    for word in words:
        is_sum = word.op in ("add", "sub") and word.bits == 32 and word not in leaving
        if is_sum and all(arg in factors or not arg.args for arg in word.args):
            factors.add(word)
    for word in reversed(words):
        if word not in factors:
            factors -= {arg for arg in word.args if arg.op not in _LONG_PRODUCTS}
    return factors


class _Body:
    """One piece."""

    def __init__(
        self,
        words: Sequence[Word],
        arrays: Mapping[str, str],
        places: Mapping[Word, int],
        stores: Stores,
        looped: Collection[str],
        early: Stores,
    ) -> None:
        self._arrays, self._places = arrays, places
        self._factors = _factors(words, {*places, *stores.values(), *early.values()})
        self._names: dict[Word, str] = {}
        self._tables: dict[tuple[int, ...], str] = {}
        self._lines: list[str] = []
        targets = defaultdict(list, {word: [f"kept[{place}]"] for word, place in places.items()})
        for (array, index), word in early.items():
            targets[word].append(f"{arrays[array]}[{index}]")
        for word in words:
            self._define(word, self._call(word))
            self._lines += (f"{target} = {self._operand(word)};" for target in targets[word])
        self._store(stores, looped)

    def statements(self) -> list[str]:
        tables = self._tables.items()
        declared = (
            f"static const int32_t {n}[] = {{{', '.join(map(str, t))}}};" for t, n in tables
        )
        return [*declared, *self._lines]

    def _store(self, stores: Stores, looped: Collection[str]) -> None:
        """After every load, which naming an operand can add."""
        last = [
            f"{self._arrays[array]}[{index}] = {self._operand(word)};"
            for (array, index), word in stores.items()
            if array not in looped
        ]
        for array in sorted(looped) if stores else ():
            places = tuple(self._places[word] for (to, _), word in stores.items() if to == array)
            name, where = self._arrays[array], self._immediate(places)
            last.append(f"for (int i = 0; i < {len(places)}; i++) {name}[i] = kept[{where}[i]];")
        self._lines += last

    def _define(self, word: Word, value: str) -> None:
        self._names[word] = f"w{len(self._names)}"
        kind = "factor" if word in self._factors else "vec"
        self._lines.append(f"const {kind} {self._names[word]} = {value};")

    def _call(self, word: Word) -> str:
        is_factor = word in self._factors
        operands = [self._operand(arg, as_factor=is_factor) for arg in word.args]
        kind = "factor" if is_factor else "vec" if word.bits == 32 else "half"
        return f"{kind}_{word.op}({', '.join([*operands, *map(self._immediate, word.immediates)])})"

    def _operand(self, word: Word, *, as_factor: bool = False) -> str:
        if word.op != "splat" and word not in self._names:
            self._define(word, f"kept[{self._places[word]}]" if word.args else self._call(word))
        text = self._names.get(word) or self._call(word)
        if as_factor == (word in self._factors):
            return text
        return f"factor_of({text})" if as_factor else f"vec_of({text})"

    def _immediate(self, value: Immediate) -> str:
        if isinstance(value, tuple):
            return self._tables.setdefault(value, f"table{len(self._tables)}")
        return self._arrays[value] if isinstance(value, str) else str(value)
