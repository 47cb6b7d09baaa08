"""Writes whole envs at random, with large arrays and long loops. None of them can go wrong."""

import random
import textwrap

_FILE = """import sys
from dataclasses import dataclass
from itertools import product

import fpga_gym_core as core


def find(state, first, wanted):
    for place in range(first % 100, 300):
        if state.line[place] % 16 == wanted % 16:
            return place
    return None


def dig(state, row, column, steps):
    while steps > 0 and state.grid[row % 23][column % 29] != 5:
        state.grid[row % 23][column % 29] = 5
        row, column, steps = row + 1, column + state.flags[row % 50][steps], steps - 1
    return steps


{parts}

def reset(state, random):
    state.a, state.b, state.small = random.below(256), 0, [random.below(5)] * 6
    for r, c in product(range(23), range(29)):
        state.grid[r][c] = random.below(13) if (r + c) % 3 else c % 13
    for i in range(300):
        state.line[i] = random.below(128) - 64
    state.out = [part0(state, random) % 2**39, 0]


def tick(state, action, random):
{dispatch}
    return state.out[0] % 7, random.chance(0.15)


def observe(state):
    r, c = state.a % 21, state.b % 25
    window = [state.grid[r + i][c + j] for i in range(3) for j in range(5)]
    count = 0
    for value in state.line:
        count += (value ^ r) * 3 % 8 > c % 8
    return [*window, count, state.wide[7] % 512, state.flags[r][49]]


@dataclass(frozen=True)
class World(core.EnvCore):
    variants = (core.Variant("World{seed}-v0", max_episode_steps=12),)
    design = core.Design(
        name="world{seed}",
        rules=sys.modules[__name__],
        state=core.Struct(
            a=core.UInt(8),
            grid=core.Discrete(13)[23, 29],
            b=core.Int(7),
            line=core.Int(7)[300],
            small=core.Discrete(5)[6],
            flags=core.Bool()[50, 50],
            wide=core.UInt(20)[110],
            out=core.Int(40)[2],
        ),
        action=core.Discrete({count}),
        obs=core.UInt(9)[18],
        reward=core.Int(4),
    )
"""
_NUMBERS = [
    *(f"({{i}} {op} {{i}})" for op in "+-^+&"),
    "({i} * {k})",
    "({i} // {k})",
    "({i} % {k})",
    "min({i}, {i})",
    "max({i}, {i})",
    "({i} if {t} else {i})",
    *["state.grid[{i} % 23][{i} % 29]"] * 2,
    "state.grid[{i} % 20 + 3, 8 * ({i} % 3) + 2]",
    "state.line[{i} % 600 - 300]",
    "state.line[{k}]",
    "state.flags[{i} % 50][{i} % 50]",
    "state.wide[{i} % 110]",
    "state.small[{i} % 6]",
    "row[{i} % 29]",
    "table[{i} % 3][{i} % 4]",
    "random.below({k})",
]
_TESTS = ["{i} < {i}", "{i} % 3 == 0", "{i} & 1", "({t} and {t})", "({t} or {t})", "not ({t})"]
_SIMPLE = [
    *["{v} = {i} % 1000"] * 2,
    "total += {i} % 100",
    "total -= {i} & 7",
    "total = max(total, {i} % 5000)",
    "u, v = v, ({i} + u) % 777",
    "state.a = {i} % 256",
    "state.b = {i} % 128 - 64",
    "state.small[{i} % 6] = {i} % 5",
    *["state.grid[{i} % 23][{i} % 29] = {i} % 13"] * 2,
    "row[{i} % 29] = {i} % 13",
    "row[{i} % 29], row[u % 29] = row[u % 29], row[v % 29]",
    "state.line[{i} % 600 - 300] = {i} % 128 - 64",
    "state.line[{k}] = {i} % 64",
    "state.flags[{i} % 50][{i} % 50] ^= True",
    "state.wide[{i} % 110] = {i} % 2**20",
    "table[{i} % 3][{i} % 4] = {i} % 300",
    "for j in range(4):\n    state.line[u % 290 + j] = ({i} + j) % 60",
    "row[3:7] = [{i} % 13] * 4",
    "if {t}:\n    return {i}",
]
_CALLS = [
    "{v} = dig(state, {i}, {i}, {i} % 9)",
    "if (place := find(state, {i}, {i})) is not None:\n    {v} = place",
]
# Each with about how many rounds it takes. `{n}` is a name of its own.
_LOOPS = [
    ("for {n} in range(150):", 150),
    ("for {n} in range({i} % 40):", 40),
    ("for {n} in range({i} % 9, {i} % 90, 7):", 13),
    ("for {n} in reversed(range(3, 120, 2)):", 60),
    ("for {n} in range(3):", 3),
    ("for {n} in row:", 29),
    ("for _, {n} in enumerate(state.wide):", 110),
    ("{n} = {i} % 30\nwhile {n} > 0:\n    {n} -= 1 + {i} % 3", 30),
    ("while ({n} := random.below(5)):", 5),
    ("{n} = 0\nwhile True:\n    {n} = min({n} + 1, 99)\n    if {n} > {i} % 8:\n        break", 8),
]
_MOST_ROUNDS = 2500


class _Writer:
    def __init__(self, seed):
        self._rng, self._names, self._made = random.Random(seed), [], 0

    def filled(self, form, depth=2, **given):
        parts = {"i": self._number, "t": self._test, "v": self._variable, "k": self._constant}
        while (start := form.find("{")) >= 0:
            key = form[start + 1]
            form = form[:start] + (given.get(key) or parts[key](depth - 1)) + form[start + 3 :]
        return form

    def _number(self, depth):
        if depth < 0 or self._rng.random() < 0.3:
            return self._rng.choice(["u", "v", "total", "state.a", "state.b", *self._names * 3])
        return self.filled(self._rng.choice(_NUMBERS), depth)

    def _test(self, depth):
        return self.filled(self._rng.choice(_TESTS[: None if depth > 0 else 3]), depth)

    def _variable(self, _):
        return self._rng.choice("uv")

    def _constant(self, _):
        return str(self._rng.choice([2, 3, 8, 11, 64, 299]))

    def block(self, depth, rounds):
        count = self._rng.randint(1, 3)
        return "\n".join(self._statement(depth, rounds) for _ in range(count))

    def _inner(self, depth, rounds):
        return textwrap.indent(self.block(depth - 1, rounds), "    ")

    def _statement(self, depth, rounds):
        rng = self._rng
        head, count = rng.choice(_LOOPS)
        if depth and rng.random() < 0.45 and rounds * count < _MOST_ROUNDS:
            self._made += 1
            text = self.filled(head, n=f"n{self._made}")
            self._names.append(f"n{self._made}")
            text += "\n" + self._inner(depth, rounds * count)
            self._names.pop()
            return text + (f"\nelse:\n{self._inner(1, rounds)}" if rng.random() < 0.15 else "")
        if depth and rng.random() < 0.3:
            text = f"{self.filled('if {t}:')}\n{self._inner(depth, rounds)}"
            return text + (f"\nelse:\n{self._inner(depth, rounds)}" if rng.random() < 0.5 else "")
        leaving = ["if {t}:\n    break", "if {t}:\n    continue"] * 2 * bool(self._names)
        return self.filled(rng.choice([*_SIMPLE, *leaving, *_CALLS * (rounds < 10)]))


def random_world(seed, folder, count=4):
    """The path of an env, in which each of `count` actions runs a program of its own."""
    writer, parts = _Writer(seed), []
    for number in range(count):
        body = [
            "u, v, total, row = state.a, 3, 0, state.grid[state.a % 23]",
            "table = [[state.b + i * j for j in range(4)] for i in range(3)]",
            writer.block(3, 1),
            writer.block(3, 1),
            "state.out[1] = (u * 1000 + v + sum(map(sum, table))) % 2**39",
            "return total",
        ]
        indented = textwrap.indent("\n".join(body), "    ")
        parts.append(f"def part{number}(state, random):\n{indented}\n")
    cases = (
        f"    if action == {number}:\n        state.out[0] = part{number}(state, random) % 2**39"
        for number in range(count)
    )
    text = _FILE.format(parts="\n\n".join(parts), dispatch="\n".join(cases), seed=seed, count=count)
    path = folder / f"world{seed}.py"
    path.write_text(text)
    return path
