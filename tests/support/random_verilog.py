"""A Hypothesis strategy for combinational Verilog-2005 with no undefined results."""

from dataclasses import dataclass

from hypothesis import strategies as st

WIDTHS = st.one_of(
    st.integers(1, 8), st.sampled_from([31, 32, 33, 63, 64, 65]), st.integers(1, 100)
)
BINARY = ["+", "-", "*", "&", "|", "^", "~^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"]
UNARY = ["~", "-", "!", "&", "|", "^", "~^"]
SHIFTS = ["<<", ">>", ">>>", "<<<"]


@dataclass
class Module:
    text: str
    inputs: dict[str, int]
    outputs: dict[str, int]

    def __repr__(self):
        return self.text


def awkward_value(random, width):
    """Random, but often at an edge, or with runs that carries and borrows travel along."""
    size = random.randint(1, width)
    edges = [0, 1, -1, 2 ** (size - 1), 2**size - 1, -(2 ** (size - 1))]
    choices = [random.choice(edges), random.getrandbits(size), -random.getrandbits(size)]
    return random.choice([*choices, random.getrandbits(width)]) % 2**width


class _Writer:
    def __init__(self, draw):
        self.draw = draw
        self.random = draw(st.randoms(use_true_random=True))
        self.widths = {}

    def pick(self, options):
        # Hypothesis chooses the shape. The leaves are many, and would exhaust its budget.
        return self.random.choice(list(options))

    def declare(self, name):
        self.widths[name] = width = self.draw(WIDTHS)
        return f"{self.pick(['', 'signed '])}[{width - 1}:0] {name}"

    def literal(self):
        width = self.pick([1, 3, 8, 17, 32, 40])
        return f"{width}'{self.pick(['', 's'])}h{awkward_value(self.random, width):x}"

    def bits(self, most=100):
        name = self.pick(self.widths)
        low = self.random.randrange(self.widths[name])
        return f"{name}[{self.random.randrange(low, min(low + most, self.widths[name]))}:{low}]"

    def index(self, width):
        return f"{{{self.pick(self.widths)}[0], {self.bits()}}} % {2**width}"

    def operand(self):
        return self.pick(
            [
                lambda: self.pick(self.widths),
                lambda: self.pick(self.widths),
                lambda: f"$signed({self.pick(self.widths)})",
                lambda: f"$signed({self.bits()})",
                self.bits,
                self.literal,
                lambda: f"{{{self.bits()}, {self.literal()}, {{2{{{self.bits(3)}}}}}}}",
            ]
        )()

    def binary(self, y):
        return f"{y} = {self.operand()} {self.draw(st.sampled_from(BINARY))} {self.operand()};"

    def unary(self, y):
        return f"{y} = {self.draw(st.sampled_from(UNARY))}({self.operand()});"

    def shift(self, y):
        places = self.pick([self.bits(7), self.bits(4), self.bits(31), self.pick(range(70))])
        return f"{y} = {self.operand()} {self.draw(st.sampled_from(SHIFTS))} {places};"

    def fixed_product(self, y):
        a, b = (f"$signed({self.bits(32)})" for _ in range(2))
        return f"{y} = (64'sd0 + {a} * {b}) >>> {self.pick(range(64))};"

    def division(self, y):
        a, b = self.operand(), self.pick([self.bits(20), f"$signed({self.bits(40)})", "7", "1000"])
        # At a width of its own, since Icarus does not finish some divisions above 64 bits.
        a = a if a in self.widths and self.widths[a] <= 60 else f"$signed({self.bits(60)})"
        return f"if ({b} != 0) {y} = $signed(62'sd0 + {a} {self.pick('/%')} {b}); else {y} = 0;"

    def power(self, y):
        return f"{y} = $signed({self.bits(12)} ** {self.bits(3)});"

    def choice(self, y):
        a, b = self.operand(), self.operand()
        return f"{y} = {self.pick([self.operand(), f'{a} < {b}', f'{a} > {b}'])} ? {a} : {b};"

    def case(self, y):
        entry = self.pick([self.literal, self.operand])
        arms = " ".join(f"{i}: {y} = {entry()};" for i in range(self.pick([2, 7, 16, 40])))
        return f"case ({self.bits(6)}) {arms} default: {y} = {entry()}; endcase"

    def array(self, y):
        entry = self.pick([self.literal, self.operand])
        fill = " ".join(f"{y}_array[{i}] = {entry()};" for i in range(8))
        write = self.pick(["", f"{y}_array[{self.index(3)}] = {self.operand()};"])
        return f"{fill} {write} {y} = {y}_array[{self.index(3)}];"

    def part_select(self, y):
        size, stride = self.pick([1, 4, 8, 13, 40]), self.pick([1, 4, 8, 13])
        read, write = (f"{y}_bus[({self.index(4)}) * {stride} +: {size}]" for _ in range(2))
        fill = f"{y}_bus = {{3{{{self.bits()}, {self.literal()}, {self.bits()}}}}};"
        return f"{fill} {write} = {self.operand()}; {y} = {read} ^ {y}_bus[20 +: 100];"


_KINDS = [
    *["binary"] * 4,
    *[
        "unary",
        "shift",
        "shift",
        "fixed_product",
        "division",
        "power",
        "choice",
        "case",
        "array",
        "part_select",
    ],
]


@st.composite
def modules(draw, size=24):
    """The module `top`. Every intermediate value is an output, and may feed later ones."""
    writer = _Writer(draw)
    ports = [f"input wire {writer.declare(f'a{i}')}" for i in range(5)]
    inputs, body = dict(writer.widths), []
    for name in (f"y{i}" for i in range(size)):
        statement = getattr(writer, draw(st.sampled_from(_KINDS)))(name)
        ports.append(f"output reg {writer.declare(name)}")
        if "_array" in statement:
            body.append(f"reg [{writer.widths[name] - 1}:0] {name}_array [0:7];")
        if "_bus" in statement:
            body.append(f"reg [255:0] {name}_bus;")
        # A block that reads no signal would never run in a simulator.
        body.append(f"always @* begin {name} = a0; {statement} end")
    text = (
        "module top(\n  " + ",\n  ".join(ports) + "\n);\n  " + "\n  ".join(body) + "\nendmodule\n"
    )
    return Module(text, inputs, {n: w for n, w in writer.widths.items() if n not in inputs})
