"""Writes short random programs at the edges of what rules may use, of one kind at a time.

The compiler may refuse any of them. What it takes must do as CPython does, which may be to raise.
"""

import random
import textwrap

from fpga_gym_core import Bool, Discrete, Int, Struct, UInt

STATE = Struct(
    a=Discrete(4),
    b=Discrete(11),
    c=Int(4),
    gold=UInt(12),
    flag=Bool(),
    row=Discrete(6)[4],
    out=Int(40),
)
_HEAD = """
import collections, enum, functools, itertools, math, types
from typing import NamedTuple
import numpy as np

class Cell(NamedTuple):
    x: int
    y: int
    def total(self): return self.x + self.y
    @property
    def size(self): return abs(self.x)

class Vector(Cell):
    def __add__(self, other): return Vector(self.x + other.x, self.y + other.y)

class Alike(Cell):
    def __eq__(self, other): return self.x == other.x

class Turned(Cell):
    def __new__(cls, x, y): return super().__new__(cls, y, x)

class Ring(list):
    def __getitem__(self, i): return list.__getitem__(self, i % len(self))

class Double(int):
    def __mul__(self, other): return 2 * int(self) * other

class Size(enum.IntEnum):
    NONE, SMALL, LARGE = 0, 1, 3

class Keys(enum.IntFlag):
    RED, BLUE = 1, 2

class Sky(enum.StrEnum):
    SUN, RAIN = "sun", "rain"

class Counted:
    calls = itertools.count()
    width = 3
    @property
    def fresh(self): return next(self.calls)

SETTINGS, PLAIN, RING = Counted(), [5, 6, 7, 8], Ring([5, 6, 7])
PAY, TALLY = collections.defaultdict(int, {2: 10}), collections.Counter([1, 1, 3])
PRICES = {0: 0.1, 1: 0.29, 2: 0.57, 3: 1.1}
WAYS, WORDS, NUMBERS = {(0, 1), (1, 0), (0, -1), (-1, 0)}, {"up", "down"}, {40, 8, 3, 17}
HEIGHT, HUGE = np.array([3, 1, 2, 0]), np.array([2**62 + 5, 2**61 + 3, 7, 11])
SPEED, SHARE = np.array([0.1, 0.2, 0.3, 0.7], np.float32), np.array([0.1, 0.2, 0.3, 0.7])
WALL, BYTES = np.array([True, False, True, True]), np.array([200, 100, 3, 0], np.uint8)

def bump(values, i=0):
    values[i] += 1
    return values[i]

def renew(state):
    state.row = [5, 4, 3, 2]
    return 1

def two(items): return 10 * next(items, 0) + next(items, 0)
def twice(items): return sum(items) + 100 * sum(items)
def first(items):
    for item in items:
        return item
    return -1

def later(n):
    n += 1
    return (n + i for i in range(3))

@functools.cache
def shared(n): return [n, n]

def reset(): pass
def observe(): return 0
"""
_HOLES = {
    "a": ["state.a", "state.a", "(3 - state.a)", "action % 4", "2"],
    "n": ["state.a", "state.b", "state.c", "action", "state.row[{a}]", "3"],
    "big": ["state.gold", "state.b", "{n}"],
    "t": ["state.flag", "{n} > 1", "state.a != 2"],
    "k": ["0.1", "0.2", "0.3", "0.7", "0.01", "1.1", "0.25", "2.5", "(1 / 3)"],
    "r": [
        *("{big} * {k}", "{big} / 10", "{n} / 3", "{n} / (state.b + 1)", "{k}", "PRICES[{a}]"),
        *("({r} + {r})", "({r} - {k})", "({r}) * 10", "({r}) * 100", "({r} if {t} else {r})"),
        *("min({r}, {k})", "abs({r})", "math.sqrt({big} ** 2)", "math.hypot({n}, {n})"),
        *("sum([{r}, {k}, {r}])", "({r}) % {k}", "({r}) // {k}", "float({n})"),
    ],
    "test": ["<", "<=", ">", ">=", "==", "!="],
    "whole": ["int", "round", "math.floor", "math.ceil", "bool"],
    "cell": ["Cell", "Cell", "Vector", "Alike", "Turned"],
    "items": [
        *("(i for i in range(1, 6) if i > {n})", "zip(PLAIN, state.row)", "range({a})"),
        *("reversed(state.row)", "later({n})", "(bump(row) for _ in range(3))", "PLAIN"),
        "(bump(row, j) for i in range(3) if i < {a} for j in range(2))",
        "(j for i in range(3) if i < {a} for j in (bump(row), 1))",
        "(j for i in range(3) if i < {a} for j in (bump(row) for _ in range(2)))",
    ],
    "set": ["NUMBERS", "NUMBERS", "{{40, 8, 3, 17}}", "frozenset(PLAIN)", "sorted(NUMBERS)"],
    "rows": ["[row] * 2", "[[0] * 4] * 2", "[row, [0] * 4]", "[row, state.row]", "[row, row[:]]"],
    "np": ["HEIGHT[{a}]", "HEIGHT[{a}]", "HUGE[{a}]", "WALL[{a}]", "BYTES[{a}]", "({np} > 1)"],
    "op": ["+", "+", "-", "*", "&", "|", "^"],
}
KINDS = {
    "subclasses": [
        "out = {cell}({n}, {n}).total()",
        "out = {cell}({n}, {n}).x + Cell({n}, 1).y",
        "out = Cell({n}, 1).size",
        "out = ({cell}({n}, 1) + {cell}(10, {n}))[0]",
        "out = {cell}({a}, {n}) == {cell}({a}, {n})",
        "out = (Cell(1, 2) if {t} else {cell}({n}, 4)).x",
        "out = [PAY, TALLY, PLAIN, RING][action % 1][{a}] + RING[{a}] * {t}",
        "out = PAY[{a}] + TALLY[{a}]",
        "out = Double(3) * {n}",
        "out = ({n} is Size.SMALL) + ({n} == Size.LARGE)",
        "out = Size({a}) + SETTINGS.width",
        "out = {n} & ~Keys.RED",
        "out = SETTINGS.fresh - SETTINGS.fresh",
        "sky = Sky.SUN if {t} else Sky.RAIN\nout = (sky == 'sun') + 2 * (sky.name == 'RAIN')",
    ],
    "iterators": [
        "out = two({items})",
        "out = twice({items})",
        "out = sum({items}) + 100 * row[0]",
        "items = {items}\nrow[0] += 1\nout = sum(items)",
        "out = first({items}) + 100 * row[0]",
        "out = any(x > 3 for x in {items}) + 100 * row[0]",
        "out = (3 in {items}) + 100 * row[0]",
        "out = max({items}, key=lambda x: -bump(row, 1), default=9) + 100 * row[1]",
        "pairs = itertools.product(row, (1, 2))\nout = twice(x * y for x, y in pairs)",
    ],
    "sets": [
        "out = first(x for x in {set} if x > {n})",
        "out = {n} * 8 in {set}",
        "out = first(10 * x + y for x, y in WAYS if x + {n} < 3)",
        "out = ({n}, 0) in WAYS",
        "out = first(len(word) for word in WORDS)",
        "out = ('up', 'do', 'left', 'p d')[{a}] in ('up down' if action < 9 else WORDS)",
        "d = {{'x': 1, 'y': 2}} if {t} else {{'y': 3, 'x': 4}}\nout = first(d.values())",
        "d = {{'x': 1, 'y': 2}} if {t} else {{'y': 3, 'x': 4}}\nout = d['x']",
    ],
    "aliases": [
        "grid = {rows}\ngrid[{a} % 2][{a}] = 5\nout = sum(grid[0]) + 100 * sum(grid[1])",
        "grid = {rows}\ngrid[{a} % 2][{a}] ^= 1\nout = sum(row) + 100 * sum(grid[1])",
        "grid = [[False] * 4] * 2\ngrid[{a} % 2][{a}] = True\nout = sum(grid[0])",
        "other = row if {t} else [0] * 4\nbump(other)\nout = row[0] + 10 * other[0]",
        "out = state.row[renew(state)] + 10 * state.row[1]",
        "state.row[{a}] -= renew(state) * 0\nout = sum(state.row)",
        "assert bump(row) > -99\nprint(end=''[: bump(row) * 0])\nout = row[0]",
        "bump(shared(1))\nout = shared(1)[0]",
        "f = lambda x=bump(row), y=10 * bump(row): x - y\nout = f()",
        "pair = (1, 2) if {t} else [1, 2]\nout = pair == [1, 2]",
    ],
    "numpy": [
        "out = {np} {op} {np}",
        "out = {np} {op} {np} {op} {n}",
        "out = ({t}) {op} {np}",
        "out = {np} * 31 % 1000",
        "out = ~{np}",
        "out = sum([{np}, {np}, {np}]) % 1000",
        "out = 0\nfor _ in range(2):\n    out += {np} > 0",
        "out = {whole}(SPEED[{a}] * {big})",
        "out = {whole}(SHARE[{a}] * HEIGHT[{a}] * 10)",
        "out = SPEED[{a}] {test} {k}",
        "out = PLAIN[HEIGHT[{a}]] + int(PRICES[HEIGHT[{a}]] * 100)",
    ],
    "reals": ["out = {whole}({r})", "out = {whole}({r} * 10)", "out = {r} {test} {r}"],
    "faults": [
        "out = row[{n}]",
        "out = [[1, 2], [3], [4, 5, 6]][{a} % 3][1]",
        "row[{n}] = 1\nout = sum(row)",
        "out = 100 // {n} + 100 % {n}",
        "out = int(100 / {n})",
        "out = 100 >> {n}",
        "out = int(PRICES[{n}] * 10)",
        "out = row.index({n})",
        "out = next(i for i in range(4) if row[i] > {n})",
        "out = max(x for x in state.row if x > {n})",
        "out = any(10 // (x - 2) > 4 for x in state.row)",
        "out = next((i for i in range(9) if state.row[i] > {n}), 0)",
        "out = int(math.sqrt({n})) + int(math.log({n}))",
        "if {t}:\n    late = 1\nout = late",
        "for i in range({a}):\n    pass\nout = i",
        "out = {n} and 7 // {n}",
        "state.a += {n}\nout = 1",
        "state.row[{a}] -= 1\nout = 1",
    ],
}


class _Writer:
    def __init__(self, seed):
        self.rng, self.depth = random.Random(seed), 0

    def __getitem__(self, hole):
        self.depth += 1
        patterns = [it for it in _HOLES[hole] if self.depth < 3 or f"{{{hole}}}" not in it]
        text = self.rng.choice(patterns).format_map(self)
        self.depth -= 1
        return text


def tricky_program(kind, seed):
    """Seeds go through a kind's patterns in turn."""
    body = KINDS[kind][seed % len(KINDS[kind])].format_map(_Writer(f"{kind} {seed}"))
    lines = f"row = [state.a, 1, state.b % 4, 2]\n{body}\nstate.out = out\nreturn 0, False"
    return f"def tick(state, action):\n{textwrap.indent(lines, '    ')}\n{_HEAD}"
