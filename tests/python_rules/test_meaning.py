"""Corners of Python that random programs seldom reach. Each is compared with CPython."""

import re
import textwrap

import numpy as np
import pytest
from support.python_rules import compile_ticks, design_of, outcomes

from fpga_gym_compiler.python import translate
from fpga_gym_core import Bool, Discrete, Fixed, Int, Struct, UInt

HEAD = """
import enum, functools, itertools, math, types
from typing import NamedTuple
import numpy as np

class Way(enum.Enum):
    LEFT, RIGHT = "l", "r"

class Size(enum.Enum):
    SMALL, LARGE = 3, 8

LIMITS = {2: 1, 5: 4}

class Kind(enum.IntEnum):
    ROCK, PAPER = 1, 2

class Point(NamedTuple):
    x: int
    y: int

BEASTS = [types.SimpleNamespace(hp=hp, drops=(7, 8)[:hp]) for hp in range(3)]
MAP = ["#.#", "..#"]
HEIGHTS = np.arange(12).reshape(3, 4) ** 2
MOVES = {0: (0, 1), 1: (1, 0), 2: (0, -1)}

@functools.cache
def twice(x, times=2):
    return x * times

def adder(amount):
    return lambda x: x + amount

def first_set(flags):
    for i, flag in enumerate(flags):
        if flag:
            return i
    return -1

def reset(): pass
def observe(): return 0
"""
STATE = Struct(
    n=UInt(3),
    i=Int(6),
    big=UInt(20),
    x=Fixed(20, frac=16),
    flags=Bool()[6],
    grid=UInt(2)[3, 4],
    out=Int(32),
    real=Fixed(40, frac=16),
)
CASES = {
    "a field may leave its range meanwhile": """
        state.n -= 1
        if state.n < 0:
            state.n = 5""",
    "strings": "state.out = MAP[state.n % 2][state.i % 3] == '#'",
    "a string chosen": "state.out = ('up' if state.i > 0 else 'down') in ('down', 'left')",
    "enums": """
        way = Way.LEFT if state.n > 3 else Way.RIGHT
        state.out = (way is Way.LEFT) + 2 * (state.n == Kind.PAPER)""",
    "named tuples": """
        point = Point(state.i, 2) if state.flags[0] else Point(y=state.n, x=7)
        state.out = point.x * 100 + point.y""",
    "NumPy tables": "state.out = HEIGHTS[state.n % 3, action % 4] + HEIGHTS[1][2]",
    "dicts": "dx, dy = MOVES[action % 3]; state.out = 10 * dx + dy + MOVES.get(9, 4)",
    "closures": "state.out = adder(state.i)(twice(state.n)) + twice(1, times=state.n)",
    "early return": "state.out = first_set(state.flags)",
    "a row by another name": """
        row = state.grid[state.n % 3]
        row[action % 4] = 3
        state.grid[1][1] = 0
        state.out = sum(row)""",
    "a list by another name": """
        grid = state.grid
        state.grid = [row[:] for row in grid]
        grid[0][0] = 3 - grid[0][0]
        state.out = grid[0][0]""",
    "a list replaced on one path": """
        if state.i > 0:
            state.flags = [True] * 6
        state.flags[action] = False""",
    "a list changed as it is read": """
        for i, flag in enumerate(state.flags):
            state.flags[(i + 1) % 6] ^= flag""",
    "neighbours": """
        for row in range(state.n - 1, state.n + 2):
            for column, _ in itertools.product(range(4), "a"):
                if 0 <= row < 3:
                    state.out = state.out % 1000 + state.grid[row][column]""",
    "backwards": """
        state.out = 0
        for i in range(state.n, 1, -2):
            state.out = 10 * state.out + i""",
    "draws under conditions": """
        first = random.below(100) if state.flags[0] else 0
        for _ in range(state.n % 3):
            first += random.word() & 7
        state.out = first * 1000 + (state.flags[1] and random.below(9)) + random.below(500)""",
    "shuffled pairs": """
        pairs = [(i, state.n + i) for i in range(5)]
        random.shuffle(pairs)
        (a, b), *rest = pairs
        state.out = a + 10 * b + 1000 * rest[-1][0]""",
    "tenths": """
        state.out = int(state.i * 0.1) + 100 * (state.n / 10 + 0.1 >= 0.3) + int(state.big / 10)""",
    "roots of integers": "state.out = int(math.sqrt(state.n + 2)) + 10 * round(state.i / 4)",
    "rounding reals": """
        x = state.x * 4
        state.out = int(x) + 64 * round(x) + 4096 * math.floor(x) + 262144 * math.ceil(x)""",
    "a clamp meets its bound": """
        x = max(min(state.x * 0.7, 0.6), -1.2)
        state.out = (x == -1.2) + 2 * (x >= 0.6)""",
    "angles wrap": "state.real = (state.x + math.pi) % math.tau + state.x % 0.75 + state.x // 2",
    "a wide quotient": "state.real = state.big * state.x / (state.big + 1.5)",
    "distances": "state.real = math.hypot(state.x * 100, state.big) + math.tan(state.x / 8)",
    "the nearest, from infinity": """
        best = math.inf
        for row in state.grid:
            if abs(row[0] - state.i) < best:
                best = abs(row[0] - state.i)
        state.out = min(best, float("inf"))""",
    "a walrus leaves its comprehension": """
        last = 9
        state.out = sum([(last := cell) for cell in state.grid[0]]) + 100 * last""",
    "a floor that is narrower than it seemed": """
        state.out = math.floor(-abs(state.x * 1e-9) + abs(state.x) * 2 + 0.001) >> 2""",
    "a minimum that a branch decides": """
        third = state.n / 3
        state.real = min(third, 1.0) if third < 0.9 else 0
        state.out = int(third * 3)""",
    "an index past the end that play never reaches": """
        state.out = 0
        for i in range(state.n + 1 if state.n * state.n < 36 else 0):
            state.out += state.flags[i]""",
    "more of enums and dicts": """
        size = [Size.SMALL, Size.LARGE][action % 2]
        state.out = size.value + 10 * Kind(1 + state.n % 2) + 100 * LIMITS.get(state.n, 7)""",
    "the first that fits": "state.out = next((i for i, f in enumerate(state.flags) if f), -1)",
    "inverse functions": """
        state.real = math.asin(state.x / 9) + math.acos(state.x / 10) + math.atan(state.x)""",
    "powers and distances": """
        gap = math.dist((state.x, 1), (state.i, state.x))
        state.real = gap + (abs(state.x) * 200) ** 1.5 / 999""",
    "writing through a choice": """
        least = min(state.grid, key=sum)
        least[action % 4] = 3
        (state.grid[0] if state.flags[0] else least).reverse()
        if (row := next((row for row in state.grid if row[0] == 1), None)) is not None:
            row[0] = least[1]""",
    "a row or a record of a table": """
        line, beast = MAP[state.n % 2], BEASTS[action % 3]
        state.out = (line[state.i % 3] == "#") + 2 * beast.hp + 100 * sum(beast.drops)""",
    "lists that grow": """
        cells = []
        for row in state.grid:
            cells.append(row.pop(0))
            row += [cells[0]]
        state.out = cells[state.n % 3]""",
    "sorting is stable": """
        cells = [*state.flags, *state.grid[0], *state.grid[1], *state.grid[2]]
        order = sorted(range(18), key=lambda i: cells[i], reverse=True)
        state.out = sum(i * place**2 for place, i in enumerate(order))
        state.grid.sort()""",
    "tuples in order and in match": """
        match max((cell, -i) for i, cell in enumerate(state.grid[0])):
            case (3, i) | (i, 0): state.out = i
            case pair: state.out = 9 + (pair < (2, -1))""",
    "a named tuple's methods": "state.out = Point(state.i, 2)._replace(y=state.n)._asdict()['y']",
    "pure functions of constants": """
        pairs = list(itertools.combinations([1, 2, 4, 8], 2))
        state.out = sum(pairs[action]) * np.cumsum([1, 2, 3])[state.n % 3] + len(str(99))""",
    "walrus and assert": """
        assert state.n >= 0
        if (gap := state.i - state.n) > 0:
            print(end="")
            state.out = gap""",
}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meaning")
    designs = []
    for number, body in enumerate(CASES.values()):
        lines = textwrap.indent(textwrap.dedent(body).strip() + "\nreturn 0, False", "    ")
        source = f"{HEAD}\ndef tick(state, action, random):\n{lines}\n"
        designs.append(design_of(source, folder, f"case{number}", state=STATE))
    return dict(zip(CASES, compile_ticks(designs, folder), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_as_in_cpython(compiled, case):
    found = [*outcomes(compiled[case], 200)]
    assert len(found) == 200 * (3 + len(STATE.members))
    for name, ours, theirs in found:
        assert np.all(abs(ours * 1.0 - theirs) <= compiled[case].module.error * (name == "real")), (
            name
        )
    assert compiled[case].module.error < 0.01


def translated(tick, folder, **state):
    source = f"def tick(state, random):\n    {tick}\n    return 0, False\n{HEAD}"
    return translate(design_of(source, folder, state=Struct(**state)))


def modules(tick, folder, **state):
    return translated(tick, folder, **state).modules


@pytest.mark.parametrize(
    ("tick", "fits"),
    [
        ("state.x = min(state.x + 1, 9)", True),
        ("state.x = (state.x + 1) % 10", True),
        ("if state.x > 0: state.x -= 1", True),
        ("if state.x == 9: return 0, True\n    state.x += 1", True),
        ("if 2 <= state.x < 8: state.x += random.below(5) - 2", True),
        ("state.x += 1", False),
        ("if state.x >= 0: state.x -= 1", False),
    ],
)
def test_only_a_store_that_is_not_proved_to_fit_is_checked(tick, fits, tmp_path):
    verilog, _, faults, _ = translated(tick, tmp_path, x=Discrete(10))
    assert len(faults) == ("fault" in verilog) == (not fits)
    assert all(it.startswith(f"{tmp_path}/rules.py:2: state.x holds 0 to 9") for it in faults)


def test_the_random_bits_are_those_of_the_longest_path(tmp_path):
    tick = "state.x = random.below(2) + random.below(2) if random.chance(0.5) else random.below(3)"
    found = modules(tick, tmp_path, x=UInt(2))
    assert (found["tick"].random_bits, found["reset"].random_bits) == (96, 0)


def test_arrays_of_flags_stay_packed(tmp_path):
    tick = "if state.cells[state.y][state.x]: state.cells[state.x][state.y] = False"
    found = modules(tick, tmp_path, x=Discrete(16), y=Discrete(16), cells=Bool()[16, 16])
    assert found["tick"].operators.total() < 256 / 4


def test_an_array_wider_than_any_integer(tmp_path):
    body = "state.cells[state.y][state.x] ^= 1\n    return state.cells[state.x][state.y], False"
    state = Struct(x=Discrete(36), y=Discrete(36), cells=Bool()[36, 36])
    design = design_of(f"def tick(state):\n    {body}\n{HEAD}", tmp_path, state=state)
    assert all(np.all(a == b) for _, a, b in outcomes(*compile_ticks([design], tmp_path)))


def test_a_long_chain_of_physics_does_not_ask_for_ever_more_bits(tmp_path):
    tick = """pull = -1 / max(state.x**2 + state.y**2, 0.1) ** 1.5
    state.x += 0.05 * (pull * state.x - math.hypot(state.x, state.y) * state.y)
    state.y = math.hypot(state.x, 3) - math.hypot(state.x, state.y)"""
    verilog = modules(tick, tmp_path, x=Fixed(24, frac=16), y=Fixed(24, frac=16))["tick"].verilog
    assert max(map(int, re.findall(r"wire (?:signed )?\[(\d+):0\]", verilog))) < 100


def test_the_authors_text_stays_a_comment(tmp_path):
    tick = 'größe = wire = state.x + 1  # `include "x" */ synthesis translate_off \x0c é \\'
    source = f"def tick(state):\n    {tick}\n    state.x = größe % 7\n    state.end = wire & 1\n"
    state = Struct(x=UInt(3), end=Bool())
    design = design_of(f"{source}    return 0, False\n{HEAD}", tmp_path, state=state)
    (compiled,) = compile_ticks([design], tmp_path)
    assert "rules.py:2: gr??e = wire = state.x + 1" in compiled.module.verilog
    assert all(ours == theirs for _, ours, theirs in outcomes(compiled))
