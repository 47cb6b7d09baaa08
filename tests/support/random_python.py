"""Writes random programs in the subset of Python that rules may use."""

import random
import textwrap

from fpga_gym_core import Bits, Bool, Discrete, Fixed, Int, Struct, UInt

INTEGER_STATE = Struct(
    a=UInt(5),
    b=Int(7),
    c=Discrete(10),
    wide=UInt(40),
    deep=Int(34),
    flag=Bool(),
    board=Bits(70),
    cells=Bool()[5, 7],
    small=Discrete(5)[9],
    signed=Int(4)[6],
    cars=Struct(x=UInt(3), on=Bool())[3],
    out=Int(63)[4],
)
REAL_STATE = Struct(
    x=Fixed(20, frac=16),
    y=Fixed(26, frac=24),
    z=Fixed(18, frac=10),
    n=Int(5),
    k=UInt(12),
    out=Fixed(48, frac=18)[3],
)
_HEAD = """import math

TABLE = (3, -7, 0, 100, 12, 12, -1)
ROWS = [[1, 2, 3], [-4, 5, 60]]
NAMES = {0: 5, 1: -2, 2: 9}
"""
_INTEGERS = [
    *(f"({{i}} {op} {{i}})" for op in "+-*&|^+-"),
    *(f"({{i}} {op} {{k}})" for op in ("//", "%", "*", "&")),
    "({i} // ({i} or 3))",
    "({i} % ({i} or -5))",
    "({i} >> {i} % 9)",
    "({i} << {i} % 6)",
    "({i} >> {n})",
    "({i} << {n})",
    "(-{i})",
    "(~{i})",
    "({i} % 17) ** 2",
    "abs({i})",
    "min({i}, {i})",
    "max({i}, {i}, {k})",
    "({i} if {t} else {i})",
    "({i} and {i})",
    "({i} or {i})",
    "({t})",
    "({i}).bit_count()",
    "({i}).bit_length()",
    "int({i} % 99 / {k})",
    "round(({i} % 70000 - 30000) / {k})",
    "math.ceil({i} % 50 * 0.1)",
    "divmod({i}, {k})[1]",
    "TABLE[{i} % 14 - 7]",
    "ROWS[{i} & 1][{i} % 3]",
    "NAMES[{i} % 3]",
    "state.cells[{i} % 5][{i} % 7]",
    "state.cells[{i} % 5, {n}]",
    "state.small[{i} % 9]",
    "state.signed[{i} % 12 - 6]",
    "state.cars[{i} % 3].x",
    "row[{i} % 6]",
    "sum(state.cells[{i} % 5])",
    "sum(state.small[2:7])",
    "sum(v * {i} for v in row if v > {i})",
    "sum(bit << place for place, bit in enumerate(state.cells[2]))",
    "min((v for v in state.signed if v != {i}), default=4)",
    "max(range(6), key=lambda place: row[place])",
    "state.small.count({i} % 5)",
    "random.below({i} % 40 + 1)",
    "random.pick(state.board >> {n} & 1023)",
    "random.pick(state.cells[1])",
    "helper(state, row, {i}, {i})",
]
_TESTS = [
    *(f"{{i}} {op} {{i}}" for op in ("<", "<=", ">", ">=", "==", "!=")),
    *(f"{{v}} {op} {{k}}" for op in ("<", ">", "==", "!=")),
    "{k} <= {v} < {i}",
    "({t} and {t})",
    "({t} or {t})",
    "(not {t})",
    "{i} in ({k}, {i}, 3)",
    "{i} not in range(2, 9)",
    "any(state.cells[{i} % 5])",
    "all([v > {i} for v in row])",
    "({i}, {v}) == ({v}, {k})",
    "random.chance(0.4)",
    "state.flag",
]
_STATEMENTS = [
    "{v} = {i}",
    "{v} = {i}",
    "{v} += {i}",
    "{v} -= 1",
    "{v}, {v} = {i}, {v}",
    "state.cells[{i} % 5][{i} % 7] = bool({t})",
    "state.cells[{i} % 5, 3] = True",
    "state.cells[1][{n}] = not state.cells[4][2]",
    "state.cells[2] = [not cell for cell in state.cells[3]]",
    "state.small[{i} % 9] = {i} % 5",
    "state.small[{i} % 9] += 1",
    "state.small[1:4] = state.small[5:8]",
    "state.signed[{i} % 6] = {i}",
    "state.cars[{i} % 3].x = {i}",
    "car = state.cars[{i} % 3]\ncar.on = not car.on\ncar.x += 1",
    "state.board ^= 1 << {i} % 70",
    "row[{i} % 6] = {i}",
    "random.shuffle(row)",
    "if {t}:\n{block}",
    "if {t}:\n{block}\nelse:\n{block}",
    "if {t}:\n{block}\nelif {t}:\n{block}\nelse:\n{block}",
    "match {v}:\n    case 0 | 2:\n{deeper}\n    case _:\n{deeper}",
    "for step in range(3):\n    p += step\n{loop}",
    "for step in range({i} % 4):\n    q ^= step\n{loop}",
    "for item in state.signed[:2]:\n    p = item\n{loop}\nelse:\n{block}",
]
_REALS = [
    *(f"({{r}} {op} {{r}})" for op in "+-*+-"),
    "({r} * {f})",
    "({r} / {f})",
    "({r} / (0.7 + abs({r})))",
    "(state.k / (state.n + 20))",
    "(-{r})",
    "{r} ** 2",
    "abs({r})",
    "min({r}, {r})",
    "max(min({r}, 1.3), -0.9)",
    "({r} if state.n > 2 else {r})",
    "({f}, {r}, {f})[state.k % 3]",
    "math.sin({r})",
    "math.cos({r})",
    "math.tanh({r})",
    "math.exp(min({r}, 2))",
    "math.sqrt(abs({r}) + 0.1)",
    "math.log(abs({r}) + 0.5)",
    "math.atan2({r}, abs({r}) + 0.3)",
    "(abs({r}) + 1) ** 0.3",
    "random.uniform({r}, {f})",
    "random.normal({r}, 0.5)",
]


class _Writer:
    """Formatting a pattern with it fills each {hole} with a new random choice."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.depth, self.nesting, self.in_loop, self.in_helper = 0, 0, False, True

    def __getitem__(self, hole):
        return getattr(self, hole)()

    def fill(self, patterns):
        self.depth += 1
        barred = ("helper(", "random.") if self.in_helper else ()
        allowed = [each for each in patterns if not any(word in each for word in barred)]
        text = self.rng.choice(allowed).format_map(self)
        self.depth -= 1
        return text

    def is_leaf(self, deepest=2):
        return self.depth >= deepest or self.rng.random() < 0.25

    def k(self):
        return f"({self.rng.choice([1, 2, 3, 4, 5, 7, 10, 16, -1, -3, -8, 255, 1000])})"

    def n(self):
        return self.rng.randrange(7)

    def f(self):
        return f"({self.rng.choice([0.1, -0.37, 2.5, 1.0, 0.5, 3, 9.81, -1.7])})"

    def v(self):
        return self.rng.choice(["p", "q", "p", "q", "state.a", "state.b"])

    def i(self):
        if not self.is_leaf():
            return self.fill(_INTEGERS)
        if self.rng.random() < 0.05:  # seldom, since dividing them is slow to compile
            return self.rng.choice(["state.wide", "state.deep", "state.board"])
        return self.rng.choice([self.v(), self.v(), self.v(), self.k(), "state.c"])

    def t(self):
        return f"({self.fill(_TESTS)})" if self.depth < 3 else "state.flag"

    def r(self):
        leaves = ["state.x", "state.y", "state.z", "state.n", "p", self.f()]
        return self.rng.choice(leaves) if self.is_leaf(3) else self.fill(_REALS)

    def statements(self, count):
        self.nesting += 1
        depth, self.depth = self.depth, -1
        simple = [each for each in _STATEMENTS if ":\n" not in each]
        lines = [self.fill(_STATEMENTS if self.nesting < 3 else simple) for _ in range(count)]
        exits = ["return {i}" if self.in_helper else "return p % 50, {t}"]
        exits += ["break", "continue"] * self.in_loop
        if self.rng.random() < 0.4:
            lines.insert(self.rng.randrange(count + 1), f"if {self.t()}:\n    {self.fill(exits)}")
        self.depth, self.nesting = depth, self.nesting - 1
        return textwrap.indent("\n".join(lines), "    ")

    def block(self):
        return self.statements(self.rng.randint(1, 2))

    def deeper(self):
        return textwrap.indent(self.block(), "    ")

    def loop(self):
        outer, self.in_loop = self.in_loop, True
        text, self.in_loop = self.block(), outer
        return text


# Without this, most lanes would stop at a value that does not fit, and little be compared.
_WRAPPING = """


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def tick(state, action, random):
    result = play(state, action, random)
    state.a, state.b = state.a % 32, signed(state.b, 7)
    state.small = [value % 5 for value in state.small]
    state.signed = [signed(value, 4) for value in state.signed]
    state.out = [signed(value, 63) for value in state.out]
    for car in state.cars:
        car.x %= 8
    return result"""
_TAIL = "\n\ndef reset():\n    pass\n\n\ndef observe():\n    return 0\n"


def integer_program(seed):
    writer = _Writer(seed)
    helper = f"def helper(state, row, p, q):\n{writer.block()}\n    return {writer.i()}\n"
    writer.in_helper = False
    return (
        f"{_HEAD}\n\n{helper}\n\ndef play(state, action, random):\n"
        f"    p, q, row = state.b, action, [state.c, 1, state.a, -2, state.b, 7]\n"
        f"{writer.statements(4)}\n"
        f"    state.out = [p, q, {writer.i()}, sum(v << i for i, v in enumerate(row))]\n"
        f"    return 0, False{_WRAPPING}{_TAIL}"
    )


def real_program(seed):
    writer = _Writer(seed)
    writer.in_helper = False
    return (
        f"{_HEAD}\n\ndef tick(state, random):\n    p = state.y\n    p = {writer.r()}\n"
        f"    state.out = [p, {writer.r()}, {writer.r()}]\n    return 0, False{_TAIL}"
    )
