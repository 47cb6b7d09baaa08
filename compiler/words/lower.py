"""Netlist operators of any width as operations on 32-bit words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate, pairwise

from fpga_gym_compiler import build
from fpga_gym_compiler.netlist import (
    Constant,
    Node,
    Op,
    Signal,
    concat,
    constant,
    repeat,
    to_signed,
)
from fpga_gym_compiler.words.gather import Fill, Gatherer, Product
from fpga_gym_compiler.words.intrinsics import INTRINSICS
from fpga_gym_compiler.words.word import MAX, MIN, Word


class Lowering:
    """Lowers signals on demand, given the lowered value of each input."""

    def __init__(self, gatherer: Gatherer, inputs: Mapping[Node, Signal]) -> None:
        self._gather = gatherer
        self._words = gatherer.words
        self._values = dict(inputs)

    def lower(self, signal: Signal) -> Signal:
        stack = signal.nodes[::-1]
        while stack:
            if (node := stack[-1]) in self._values:
                stack.pop()
                continue
            args = self._needs(node)
            if waiting := [it for arg in args for it in arg.nodes if it not in self._values]:
                stack += reversed(waiting)
            elif node.op is Op.MUX and len(args) == 1:
                self._values[node] = self.resolved(args[0])
            else:
                self._values[node] = self._lower_node(node)
        return self.resolved(signal)

    def _needs(self, node: Node) -> Sequence[Signal]:
        """A mux's select comes first, since it may leave only one arm, such as one segment."""
        if node.op is not Op.MUX:
            return node.args
        select, if_true, if_false = node.args
        if any(it not in self._values for it in select.nodes):
            return [select]
        known = self.resolved(select).value
        return node.args if known is None else [if_true if known else if_false]

    def resolved(self, signal: Signal) -> Signal:
        """A signal whose nodes have been lowered."""
        parts = []
        for run in signal.runs:
            if isinstance(run, Constant):
                parts.append(Signal([run]))
            elif run.repeated:
                parts.append(repeat(self._values[run.node][run.start], run.width))
            else:
                parts.append(self._values[run.node][run.start : run.start + run.width])
        return concat(*parts)

    def _lower_node(self, node: Node) -> Signal:
        args = [self.resolved(arg) for arg in node.args]
        words, width = self._words, node.width
        match node.op:
            case Op.NOT:
                return self._bitwise(lambda a, _: words.invert(a), args[0], args[0])
            case Op.AND | Op.OR | Op.XOR:
                combine = {Op.AND: words.and_, Op.OR: words.or_, Op.XOR: words.xor}[node.op]
                return self._bitwise(combine, *args)
            case Op.MUX:
                idiom = self._extreme(node) or self._magnitude(node)
                return self._joined([idiom], width) if idiom else self._mux(*args)
            case Op.ADD | Op.SUB:
                return self._sum(args[0], args[1], subtract=node.op is Op.SUB)
            case Op.UMUL | Op.SMUL:
                return self._product(args[0], args[1], width, signed=node.op is Op.SMUL)
            case Op.DIV if max(arg.width for arg in args) > 32:
                ratio = self._ratio(args[0], args[1], width)
                return ratio or self.lower(build.long_division(*node.args))
            case Op.DIV:
                a, b = (self._gather.word(arg, Fill.ZERO) for arg in args)
                high = a.high if a.low >= 0 else 2**32
                return self._joined([words.make("divide", a, b, low=0, high=high)], width)
            case Op.EQ:
                return self._joined([self._equal(*args)], 1)
            case Op.ULT | Op.SLT:
                return self._joined([self._less(args[0], args[1], signed=node.op is Op.SLT)], 1)
            case Op.SHL:
                return self._shift_left(args[0], args[1], width)
            case Op.SHR:
                return self._shift_right(args[0], args[1], width)
            case Op.TABLE:
                return self._table(args[0], node.table, width)
        return INTRINSICS[node.name](self._gather, *args, **node.parameters)

    def _joined(self, words: Iterable[Word], width: int) -> Signal:
        return concat(*(self._gather.signal(word, 32) for word in words)).resized(width)

    def _bitwise(self, combine: Callable[[Word, Word], Word], a: Signal, b: Signal) -> Signal:
        """A wide bus is cut where its operands are, so that its fields need no repacking."""
        parts = []
        for low, high in pairwise(_cuts(a, b)):
            word = combine(*self._gather.pair(a[low:high], b[low:high]))
            parts.append(self._gather.signal(word, high - low))
        return concat(*parts)

    def _mux(self, select: Signal, if_true: Signal, if_false: Signal) -> Signal:
        condition = self._gather.word(select, Fill.SIGN)
        parts = []
        for low, high in pairwise(_cuts(if_true, if_false)):
            a, b = if_true[low:high], if_false[low:high]
            if a != b:
                word = self._words.select(condition, *self._gather.pair(a, b))
                a = self._gather.signal(word, high - low)
            parts.append(a)
        return concat(*parts)

    def _extreme(self, mux: Node) -> Word | None:
        """`a < b ? a : b` and its like. Cut into fields, they would not be one instruction."""
        test = _node_of(mux.args[0], Op.ULT, Op.SLT)
        if test is None or mux.width > 32 or {*test.args} != {*mux.args[1:]}:
            return None
        signed = test.op is Op.SLT
        fill = Fill.SIGN if signed else Fill.ZERO
        a, b, *choices = (self._word(x, fill) for x in (*test.args, *mux.args[1:]))
        return self._words.select(self._words.less(a, b, signed=signed), *choices)

    def _magnitude(self, mux: Node) -> Word | None:
        """`a < 0 ? -a : a`."""
        select, if_true, a = mux.args
        negated = _node_of(if_true, Op.SUB)
        if negated is None or mux.width > 32 or select != a[-1]:
            return None
        if negated.args != (constant(0, a.width), a):
            return None
        return self._words.magnitude(self._word(a, Fill.SIGN))

    def _word(self, signal: Signal, fill: Fill) -> Word:
        return self._gather.word(self.resolved(signal), fill)

    def _sum(self, a: Signal, b: Signal, *, subtract: bool) -> Signal:
        words = self._words
        combine = words.sub if subtract else words.add
        if a.width <= 32:
            return self._joined([combine(*self._gather.pair(a, b, is_sum=True))], a.width)
        if max(x.trimmed(signed=True).width for x in (a, b)) <= 32:
            word = combine(*(self._gather.word(x[:32], Fill.SIGN) for x in (a, b)))
            if word.low > MIN and word.high < MAX:  # it cannot have wrapped
                return self._gather.signal(word, 32).resized(a.width, signed=True)
        results, carry = [], words.constant(0)  # a mask, so -1 for a carry or a borrow
        for x, y in zip(*(self._gather.split(x, Fill.ANY) for x in (a, b)), strict=True):
            partial = combine(x, y)
            results.append(words.add(partial, carry) if subtract else words.sub(partial, carry))
            wrapped = words.less(*((x, y) if subtract else (partial, x)), signed=False)
            passes_on = words.equal(partial, words.constant(0 if subtract else -1))
            carry = words.or_(wrapped, words.and_(carry, passes_on))
        return self._joined(results, a.width)

    def _product(self, a: Signal, b: Signal, width: int, *, signed: bool) -> Signal:
        if max(a.width, b.width) <= 32:
            x, y = (self._gather.word(x, Fill.SIGN if signed else Fill.ZERO) for x in (a, b))
            return self._gather.signal(Product(x, y, signed), width)
        xs, ys = (self._gather.split(x.resized(width, signed=signed), Fill.ZERO) for x in (a, b))
        total = constant(0, width)
        for i, x in enumerate(xs):
            for j, y in enumerate(ys[: len(xs) - i]):
                if x.value != 0 and y.value != 0:
                    partial = self._gather.signal(Product(x, y, signed=False), 64)
                    shifted = concat(constant(0, 32 * (i + j)), partial).resized(width)
                    total = self._sum(total, shifted, subtract=False)
        return total

    def _ratio(self, a: Signal, b: Signal, width: int) -> Signal | None:
        """Of two words, with bits after the point: the whole part, and then the remainder's."""
        words, gather = self._words, self._gather
        a, b = a.trimmed(signed=False), b.trimmed(signed=False)
        shift = max(a.width - 32, 1)
        if shift > 31 or b.width > 31 or a[:shift].value != 0 or a.width == 1:
            return None
        top, bottom = gather.word(a[shift:], Fill.ZERO), gather.word(b, Fill.ZERO)
        whole = words.make("divide", top, bottom)
        rest = words.sub(top, words.product(whole, bottom, 0, signed=False))
        fraction = words.make("fixed_div", rest, bottom, of=(shift, shift + 1))
        fraction = words.and_(fraction, words.invert(words.equal(bottom, words.constant(0))))
        return concat(gather.signal(fraction, shift), gather.signal(whole, 32)).resized(width)

    def _equal(self, a: Signal, b: Signal) -> Word:
        already_signed = a.width == 1 or all(
            word.fits(a.width, signed=True) and word.low < 0
            for x in (a, b)
            if x.value is None
            for word in self._gather.split(x, Fill.ANY)[-1:]
        )
        xs, ys = (self._gather.split(x, Fill.SIGN if already_signed else Fill.ZERO) for x in (a, b))
        return reduce(self._words.and_, map(self._words.equal, xs, ys))

    def _less(self, a: Signal, b: Signal, *, signed: bool) -> Word:
        words = self._words
        xs, ys = (self._gather.split(x, Fill.SIGN if signed else Fill.ZERO) for x in (a, b))
        result = words.constant(0)
        for position, (x, y) in enumerate(zip(xs, ys, strict=True), start=1):
            here = words.less(x, y, signed=signed and position == len(xs))
            result = words.or_(here, words.and_(words.equal(x, y), result))
        return result

    def _shift_left(self, a: Signal, places: Signal, width: int) -> Signal:
        words = self._words
        if width <= 32 and places.width <= 32:
            distance = self._gather.word(places, Fill.ZERO)
            word = self._gather.word(a.resized(width), Fill.ANY)
            return self._joined([words.shl_by(word, distance)], width)
        parts = self._gather.split(a.resized(width), Fill.ZERO)
        near, rest = self._within_word(places)
        parts = [
            words.or_(words.shl_by(part, near), words.shr_by(below, rest))
            for below, part in pairwise([words.constant(0), *parts])
        ]
        # Moving words up is moving them down in a mirror.
        moved = self._move_down(parts[::-1], places, range(5, places.width))
        return self._joined(moved[::-1], width)

    def _shift_right(self, a: Signal, places: Signal, width: int) -> Signal:
        words = self._words
        parts = self._gather.split(a, Fill.ZERO)
        if a.width <= 32 and places.width <= 32:
            distance = self._gather.word(places, Fill.ZERO)
            return self._joined([words.shr_by(parts[0], distance)], width)
        near, rest = self._within_word(places)
        # A field that starts at a multiple of a power of two, and is no longer, is in one word.
        aligned = width <= 32 and places[: (width - 1).bit_length()].value == 0
        first = None
        if 5 < places.width <= 32:
            first = words.lookup_shared(self._gather.word(places[5:], Fill.ZERO), parts)
        # Long moves first: fewer words remain to be chosen among for a narrow result.
        parts = self._move_down(parts, places, reversed(range(5, places.width)))
        parts[0] = first or parts[0]
        spill = [words.constant(0)] * len(parts) if aligned else [*parts[1:], words.constant(0)]
        return self._joined(
            (
                words.or_(words.shr_by(part, near), words.shl_by(above, rest))
                for part, above in zip(parts, spill, strict=True)
            ),
            width,
        )

    def _within_word(self, places: Signal) -> tuple[Word, Word]:
        """A distance modulo 32, and what it leaves of 32."""
        near = self._gather.word(places[:5], Fill.ZERO)
        return near, self._words.sub(self._words.constant(32), near)

    def _move_down(self, parts: list[Word], places: Signal, bits: Iterable[int]) -> list[Word]:
        """A barrel shifter over whole words, with a stage for each of those bits of `places`."""
        zero = self._words.constant(0)
        for bit in bits:
            moves = self._gather.word(places[bit], Fill.SIGN)
            moved = [*parts, zero][min(1 << bit - 5, len(parts)) :]
            parts = [
                self._words.select(moves, moved[min(i, len(moved) - 1)], part)
                for i, part in enumerate(parts)
            ]
        return parts

    def _table(self, index: Signal, table: Sequence[int], width: int) -> Signal:
        words, position = self._words, self._gather.word(index, Fill.ZERO)
        stride = (width - 1).bit_length()
        if len(table) << stride <= 32:
            packed = words.constant(sum(entry << (i << stride) for i, entry in enumerate(table)))
            return self._joined([words.shr_by(packed, words.shl(position, stride))], width)
        columns = (
            tuple(to_signed(entry >> low, 32) for entry in table) for low in range(0, width, 32)
        )
        return self._joined((words.lookup(position, column) for column in columns), width)


def _node_of(signal: Signal, *ops: Op) -> Node | None:
    """The node whose whole output the signal is, if it has one of those operators."""
    return next((node for node in signal.nodes if node.op in ops and node.output == signal), None)


def _cuts(a: Signal, b: Signal) -> list[int]:
    """Where to cut two equally wide operands so that each piece fits a word.

    Where one operand is already a word, packing the other beats taking that word apart.
    """
    if a.width > 32:
        coarse, fine = sorted((a, b), key=lambda x: len(_seams(x)))
        cuts = _seams(coarse) | {seam for seam in _seams(fine) if coarse[seam].value is not None}
    elif a.value is not None or b.value is not None:
        cuts = _seams(a) | _seams(b)
    else:
        cuts = _seams(a) & _seams(b)
    spans = pairwise(sorted(cuts | {0, a.width}))
    return [*(cut for low, high in spans for cut in range(low, high, 32)), a.width]


def _seams(signal: Signal) -> set[int]:
    """Where fields start. Constants and sign extensions cheaply join the field below them."""
    starts = accumulate((run.width for run in signal.runs), initial=0)
    return {
        start
        for start, run in zip(starts, signal.runs, strict=False)
        if not isinstance(run, Constant) and not run.repeated
    }
