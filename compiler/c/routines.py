"""A routine as a C function of two vectors. Each segment's pieces are pieces of that function.

An outermost loop runs between two pieces, on as many vectors as the caller has at hand: see
routine.h. `kept` has each vector's held words, and then the room that a segment's pieces need.
"""

from collections.abc import Iterable, Iterator, Sequence

from fpga_gym_compiler.c.held import Held, Segment
from fpga_gym_compiler.c.printing import Function, arrays_of, defined
from fpga_gym_compiler.words.program import Program
from fpga_gym_compiler.words.routine import Loop, Routine, segments_of, statements_of

_STORE_COST = 12  # about, in operations
_OWN = {
    "memory": "memory + {v}",
    "held": "held[{v}]",
    "to held": "held[{v}]",
    "to stores": "stores[{v}]",
}
_EACH_VECTOR = "for (int v = 0; v <= last; v++)"


def c_routine(name: str, routine: Routine, memory: range, *, packed: bool = False) -> Function:
    """As `c_function` with `pairs`. Those vectors of "lane" hold the lanes' memories.

    The stores go there too, so it must be the same array as any output "lane_next". With `packed`
    it may be run by pieces, if `name_between(int piece, struct group)` follows each.
    """
    return _Printer(name, routine, memory, Held(name, routine, packed=packed)).function()


class _Printer:
    def __init__(self, name: str, routine: Routine, memory: range, held: Held) -> None:
        self._name, self._routine, self._held = name, routine, held
        given = {port: it for port, it in routine.segments[0].inputs.items() if port not in _OWN}
        self._types, _ = arrays_of(Program(given, routine.outputs))
        self._arrays = {port: f"a{number}" for number, port in enumerate(self._types)}
        self._lanes = [f"{self._arrays['lane']}_{v}" for v in (0, 1)]
        self._memories, self._words = [f"{it} + {memory.start}" for it in self._lanes], len(memory)
        self._scratch = max(segment.function.kept for segment in held.segments)
        self._stores = f"vec stores[2][{3 * max(1, *(plan.stores for plan in routine.plan))}];"

    def function(self) -> Function:
        name, functions = self._name, [segment.function for segment in self._held.segments]
        pieces, loops = self._pieces()
        kept = 2 * (self._held.size + self._scratch)
        arrays = [(f"{self._arrays[p]}_{v}", it) for v in (0, 1) for p, it in self._types.items()]
        parameters = ", ".join(f"{kind} *{array}" for array, kind in arrays)
        (first, second), settings = self._lanes, self._arrays["settings"]
        group = f"{settings}_0, kept, {self._memories[0]}, 0, {second} - {first}, {self._words}"
        whole = [
            f"vec kept[{kept}];",
            f"for (int piece = 0; piece < {len(pieces)}; piece++) {{",
            f"    {name}_piece(piece, kept, {', '.join(array for array, _ in arrays)});",
            f"    {name}_between(piece, (struct group){{{group}, 1 + ({first} != {second})}});",
            "}",
        ]
        between = [f"if (piece == {n}) go_round(group, &{name}_loop{n});" for n in loops]
        text = [
            '#include "routine.h"\n',
            *(function.text for function in functions),
            *(self._loop(f"{name}_loop{number}", loop) for number, loop in loops.items()),
            defined(
                "INLINE", f"{name}_piece(int piece, vec *kept, {parameters})", self._of(pieces)
            ),
            defined("INLINE", f"{name}_between(int piece, struct group group)", between),
            defined("NOINLINE", f"{name}({parameters})", whole),
        ]
        each = zip(functions, self._routine.plan, strict=True)
        cost = sum((it.operations + _STORE_COST * plan.stores) * plan.rounds for it, plan in each)
        products = sum(function.products for function in functions)
        stack = 3 * kept + sum(2 * function.stack for function in functions)
        return Function("\n".join(text), 2, cost, products, len(pieces), kept, stack)

    def _pieces(self) -> tuple[list[list[str]], dict[int, Loop]]:
        """The statements of each, and the loops by the piece that they follow."""
        pieces: list[list[str]] = []
        loops = {}
        for part in self._routine.nested():
            if isinstance(part, int):
                count = self._held.segments[part].function.pieces
                pieces += ([*self._run(part, [piece])] for piece in range(count))
            else:
                loops[len(pieces) - 1] = part
        for (port, index), place in self._held.copies.items():
            pieces[0].append(f"{_EACH_VECTOR} held[v][{place}] = {self._arrays[port]}[v][{index}];")
        return pieces, loops

    def _run(self, number: int, pieces: Iterable[int] = ()) -> Iterator[str]:
        """Statements for those pieces of a segment, or all, on the vectors from 0 to `last`."""
        name, ports, function, *_ = self._held.segments[number]
        plan = self._routine.plan[number]
        own = _OWN | ({"settings": "settings"} if plan.loops else {})
        arrays = ", ".join(own.get(port) or f"{self._arrays[port]}[{{v}}]" for port in ports)
        arguments = f"{arrays.format(v='v')}, {arrays.format(v='last')}"
        for piece in pieces or range(function.pieces):
            yield f"for (int v = 0; v <= last; v += {function.span})"
            yield f"    {name}_piece({piece}, scratch + v * {self._scratch}, {arguments});"
            if plan.stores and piece == function.pieces - 1:
                yield f"{_EACH_VECTOR} commit(memory + v, stores[v], {plan.stores});"

    def _of(self, pieces: Sequence[Sequence[str]]) -> list[str]:
        size, memories = (
            self._held.size,
            (f"memory_at({it}, {self._words})" for it in self._memories),
        )
        lines = [
            *(
                f"{self._types[p]} *const {a}[] = {{{a}_0, {a}_1}};"
                for p, a in self._arrays.items()
            ),
            "const int last = {} != {};".format(*self._lanes),
            f"vec *const held[] = {{kept, kept + {size}}}, *const scratch = kept + {2 * size};",
            f"const struct memory memory[] = {{{', '.join(memories)}}};",
            self._stores,
        ]
        for number, statements in enumerate(pieces):
            lines += [f"if (piece == {number}) {{", *(f"    {line}" for line in statements), "}"]
        return lines

    def _loop(self, name: str, loop: Loop) -> str:
        first, *_, last = [*segments_of(loop)] * 2
        every = self._held.segments
        before, inside, after = every[:first], every[first : last + 1], every[last + 1 :]
        reads = {0} | (_reads(inside) & {*_writes(before), *self._held.copies.values()})
        writes = _writes(inside) & _reads(after)
        body = [
            "const int last = held[0] != held[1];",
            f"vec scratch[{2 * self._scratch}];",
            self._stores,
            *statements_of([loop], self._run, "vec_sign_bits(held[0][0] | held[1][0])"),
        ]
        parameters = "const int32_t *settings, vec *const held[2], const struct memory memory[2]"
        lists = [f"(const int[]){{{', '.join(map(str, sorted(it)))}}}" for it in (reads, writes)]
        members = [f"{name}_run", self._held.size, len(reads), len(writes), *lists]
        described = f"static const struct loop {name} = {{{', '.join(map(str, members))}}};\n"
        return defined("NOINLINE", f"{name}_run({parameters})", body) + described


def _reads(segments: Iterable[Segment]) -> set[int]:
    return {word for segment in segments for word in segment.reads}


def _writes(segments: Iterable[Segment]) -> set[int]:
    return {word for segment in segments for word in segment.writes}
