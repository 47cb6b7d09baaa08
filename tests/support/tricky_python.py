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
    mobs=Struct(x=UInt(2), hp=Int(12), bag=Int(12)[2])[3],
    out=Int(40),
)
_HEAD = """
import bisect, collections, dataclasses, enum, functools, heapq, itertools, math, operator, types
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

@dataclasses.dataclass(frozen=True)
class Beast:
    hp: int
    drops: tuple
    def hurt(self, mob): mob.hp = self.hp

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
BEASTS = [Beast(3, (1, 2)), Beast(5, (4,)), Beast(3, (1, 2)), Beast(9, ())]
MAZE, DOORS = ["#..#", ".#", "..##", "#.#."], [(1, 2), (0,), (), (0, 1, 2)]
LINKS = [{(0, 1): 4, (1, 1): 5}, {(1, 1): 6, (2, 0): 7, (0, 1): 8}]

def digits(values): return sum(int(x) % 7 * 7**i for i, x in enumerate(values)) % 10**9

def weakest(mobs):
    best = None
    for mob in mobs:
        if mob.x and (best is None or mob.hp < best.hp):
            best = mob
    return best

def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def upto(n):
    items = []
    for i in range(3):
        items.append(i * n)
    return items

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
        *("map(lambda x: bump(row), range({a}))", "map(max, row, PLAIN)", "filter(None, row)"),
        "filter(lambda x: bump(row) > x, range({a}))",
        "(bump(row, j) for i in range(3) if i < {a} for j in range(2))",
        "(j for i in range(3) if i < {a} for j in (bump(row), 1))",
        "(j for i in range(3) if i < {a} for j in (bump(row) for _ in range(2)))",
    ],
    "set": ["NUMBERS", "NUMBERS", "{{40, 8, 3, 17}}", "frozenset(PLAIN)", "sorted(NUMBERS)"],
    "rows": ["[row] * 2", "[[0] * 4] * 2", "[row, [0] * 4]", "[row, state.row]", "[row, row[:]]"],
    "np": ["HEIGHT[{a}]", "HEIGHT[{a}]", "HUGE[{a}]", "WALL[{a}]", "BYTES[{a}]", "({np} > 1)"],
    "list": [
        "p",
        "q",
        "r",
        "p",
        "q",
        "r",
        "({list} if {t} else {list})",
        "[{list}, {list}][{bit}]",
    ],
    "bit": ["state.a % 2", "action % 2", "state.flag"],
    "name": ["p", "q", "r"],
    "change": [
        *("{name} = {list}", "{name} = {list}", "{name} = list({list})", "{list}[{a}] += {n}"),
        *("{list}[1] = {list}[{a}] + 1", "{list}.reverse()", "bump({list})", "{list}.sort()"),
        *("{name} = min({list}, {list})", "{name} = max(p, q, r, key=sum)"),
        "[{list}, {list}][{bit}][{a}] = 6",
    ],
    "step": ["{change}", "if {t}: {change}", "for _ in range({a}): {change}"],
    "mob": [
        *("min(state.mobs, key=lambda m: m.x)", "max(state.mobs, key=lambda m: (m.x, -m.hp))"),
        *("next(m for m in state.mobs if m.x != 1)", "({mob} if {t} else {mob})"),
        *("state.mobs[{a} % 3]", "sorted(state.mobs, key=operator.attrgetter('x'))[{bit}]"),
    ],
    "maybe": [
        *("weakest(state.mobs)", "next((m for m in state.mobs if m.x > 1), None)"),
        "min((m for m in state.mobs if m.x), key=lambda m: m.hp, default=None)",
    ],
    "grow": [
        *("row.append({n})", "row.extend(state.row)", "row += [{n}]", "row.insert({n}, 5)"),
        *("out += row.pop()", "out += row.pop({n})", "row.remove({a})", "del row[{a}]"),
        *(
            "row *= 2",
            "row[1:2] = [{n}, 3]",
            "del row[:1]",
            "row.extend(row[-1] + 1 for _ in 'ab')",
            "row = upto({n}) + row",
        ),
    ],
    "key": [
        *("None", "lambda x: x % 2", "lambda x: (x % 2, x > 2)", "lambda x: x * 0.1", "abs"),
        *("lambda x: [x // 3]", "lambda x: 0", "lambda x: -bump(row, 1) % 3"),
    ],
    "tuple": ["({a}, {a})", "({a}, {a})", "({a},)", "Cell({a}, 1)", "({a}, 1, {n})"],
    "case": [
        *("(0, y)", "(y, 1 | 2)", "(y, 0) | (1, y)", "[y, *_] if y > 1", "(2, _ as y)"),
        *("(*_, y)", "(y,)", "(1, 1, y)", "(y, z) if y == z"),
    ],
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
    "choices": [
        "p, q, r = row, [1, 2, 3, 4], [4, 0, {n}, 1]\nfirst, second = p, q\n"
        + "{step}\n" * 4
        + "out = digits(p + q + r) + digits(first + second)"
    ]
    * 7
    + [
        "{mob}.hp = 7\n{mob}.hp //= 2\nout = {mob}.hp",
        "one, other = {mob}, {mob}\none.hp = {n}\nother.hp //= 2\nout = one.hp",
        "one = {mob}\nstate.mobs[1].bag[{bit}] = 3\none.bag[0] = one.bag[1]\nout = one.bag[0]",
        "one = {mob}\nif {t}:\n    one.hp = 1\nelse:\n    {mob}.hp = 2\nout = one.hp",
        "one, out = {maybe}, 0\nif one is not None:\n    one.hp = {n}",
        "one, out = {maybe}, 0\nif one and one.hp > 0:\n    one.hp -= 1",
        "one = {maybe}\nif not one:\n    return 1, True\none.bag.reverse()\nout = one.x",
        "out = ({maybe} or state.mobs[0]).hp",
        "out = 0\nfor i, m in enumerate(sorted(state.mobs, key=lambda m: m.x)):\n    m.hp = i",
    ],
    "tables": [
        "beast = BEASTS[{a}]\nout = beast.hp + 10 * len(beast.drops) + 100 * sum(beast.drops)",
        "beast = BEASTS[0] if {t} else BEASTS[{a}]\nbeast.hurt({mob})\nout = beast.drops[0]",
        "out = max(BEASTS, key=lambda beast: beast.hp % ({a} + 2)).hp",
        "line = MAZE[{a}]\nout = (line[1] == '#') + 2 * len(line) + 16 * ('##' in line)",
        "line = MAZE[0] if {t} else MAZE[2]\nout = line[{n}] == '#'",
        "out = first(i for i, cell in enumerate(reversed(MAZE[{a}])) if cell == '#')",
        "doors, out = DOORS[{a}], 0\nfor door in doors:\n    out = 10 * out + door + 1",
        "doors = DOORS[{a}]\nout = ({a} in doors) + (2 * doors[-1] if doors else 9)",
        "out = LINKS[{bit}][{a}, 1]",
        "links = LINKS[{bit}]\nout = links.get(({a}, {bit}), 0) + 10 * (({a}, 0) in links)",
        "out = (bump, sum, len, max)[{a}](row) + 100 * row[0]",
    ],
    "growing": [
        "out, same = 0, row\n{grow}\n{grow}\nout += 10 * digits(row + same)",
        "out = 0\nfor _ in range(2): {grow}\nout += 10 * digits(row)",
        "out = 0\nif {t}: {grow}\nelse: {grow}\nout += 10 * digits(row)",
        "out = 0\nif {t}:\n    row = upto({n})\n    row.append(1)\n{grow}\nout += digits(row)",
        "out = sum(digits(upto(i)) for i in range({a}))",
        "out = 0\nfor x in row:\n    if len(row) < 6: {grow}\n    out += x",
        "out, back = 0, reversed(row)\n{grow}\nout = digits(back)",
        "state.row.append({a})\nout = state.row.pop({a})",
    ],
    "order": [
        "out = digits(sorted(state.row + row[: {{}}.get(0, 3)], key={key}, reverse={t}))",
        "out = digits(sorted([state.c, -1, *row], key={key}))",
        "state.row.sort(key={key}, reverse=True)\nout = 0",
        "out = digits(i for _, i in sorted(zip(state.row, (2, 0, 3, 1))))",
        "out = {tuple} {test} {tuple}",
        "out = (({np},) < (2,)) + ((1, {n}) < ({np}, 2))",
        "same = row\nrow.sort(key=lambda x: same.count(x))\nout = digits(row)",
        "out = row {test} state.row",
        "out = digits(min((x % 2, -x) for x in state.row) + max(({a}, 1), ({a}, {a})))",
        "match {tuple}:\n    case {case}: out = y\n    case {case}: out = 9 + y\n"
        "    case _: out = -1",
        "y = 7\nmatch Cell({a}, {a}):\n    case Cell(y, 1) if y: y += 10\n"
        "    case Cell(y=2): y += 20\nout = y",
        "cell = Cell({n}, 2)._replace(y={n})\nout = cell.total() + 100 * cell._asdict()['y']",
        "out = Cell._make(row[:2]).total() + len(Cell(1, {n})._fields)",
    ],
    "constants": [
        "out = math.prod([2, 3]) * {n} + math.gcd(12, 18) + pow(3, 4, 5)",
        "out = digits(row[i] * row[j] for i, j in itertools.combinations(range(4), 2))",
        "out = list(itertools.accumulate(PLAIN))[{a}] + bisect.bisect(PLAIN, 6)",
        "out = np.cumsum([1, 2, 3, 4])[{a}] + HEIGHT.max() + int(np.sqrt(17))",
        "out = functools.reduce(lambda x, y: 2 * x + y, (i for i in PLAIN)) + {n}",
        "out = len('a b c'.split()) + int('-'.join(map(str, PLAIN))[2]) + len(set(PLAIN))",
        "p = [1, 2]\nq = next(filter(len, [p]))\nq[0] = {n}\nout = p[0]",
        "p = [1, 2]\nq = itertools.chain(p)\np[0] = 5\nout = sum(q)",
        "p = [3, 2]\nheapq.heapify(p)\nout = p[0]",
        "p = heapq.nsmallest(2, PLAIN)\np[{bit}] = 0\nout = digits(p + PLAIN)",
        "out = first(itertools.chain({set}))",
        "out = functools.reduce(lambda x, y: bump(row), PLAIN)",
        "out = {{i * i: x for i, x in enumerate(row)}}[{a} ** 2] + fibonacci(7)",
        "out = {n} in {{x % 3 for x in PLAIN}}",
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
