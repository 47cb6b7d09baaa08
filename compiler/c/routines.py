"""A routine as a C function of two vectors. Each segment's pieces are pieces of that function.

An outermost loop runs between two pieces, on as many vectors as the caller has at hand: see
routine.h. The segments pass their values on in "held", which is the start of `kept`.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.c.printing import Function, defined
from fpga_gym_compiler.words.program import Program, rewritten
from fpga_gym_compiler.words.routine import Routine, segments_of, statements_of
from fpga_gym_compiler.words.word import Word, Words, in_order

_STORE_COST = 12  # about, in operations
_IN_LOOPS = {"settings": True, "held": False, "memory": False}  # all that they can read

_Source = tuple[str, int]  # an array, and an index


def c_routine(name: str, routine: Routine, first_word: int, *, halves: bool = True) -> Function:
    """As `c_function` with `pairs`. The memory is in "lane", from `first_word` on.

    The stores go there too, so it must be the same array as any output "lane_next". After each
    piece, a caller of `name_piece` calls `name_between(int piece, struct group)`.
    """
    if not routine.plan:
        return c_function(name, routine.segments[0], pairs=True, halves=halves)
    return _Printer(name, routine, first_word).function()


class _Segment(NamedTuple):
    name: str
    program: Program
    function: Function
    reads: set[int]  # words of "held"
    writes: set[int]


class _Printer:
    """Word 0 of "held" is "again". The routine's own follow, and then what only loops need there."""

    def __init__(self, name: str, routine: Routine, first_word: int) -> None:
        self._name, self._routine, self._first_word = name, routine, first_word
        given = [port for port in routine.segments[0].inputs if port not in ("held", "memory")]
        ports = [*given, *(f"to {port}" for port in routine.outputs)]
        self._arrays = {port: f"a{number}" for number, port in enumerate(ports)}
        self._parts, self._held = routine.nested(), 1 + routine.held_words
        self._copies: list[dict[_Source, int]] = []  # that each part needs in "held" before it
        self._segments: list[_Segment] = []
        for part in self._parts:
            self._copies.append({})
            self._segments += map(self._segment, segments_of([part]))
        self._scratch = max(segment.function.kept for segment in self._segments)

    def function(self) -> Function:
        name, plans, functions = self._name, self._routine.plan, [s.function for s in self._segments]
        pieces, loops = self._pieces()
        kept = 2 * (self._held + self._scratch)
        arguments = ", ".join(f"{array}_{v}" for v in (0, 1) for array in self._arrays.values())
        lane, settings = self._arrays["lane"], self._arrays["settings"]
        group = f"{settings}_0, kept, {lane}_0 + {self._first_word}, 0, {lane}_1 - {lane}_0"
        between = [f"if (piece == {n}) go_round(group, &{loop});" for n, loop in loops.items()]
        whole = [
            f"vec kept[{kept}];",
            f"const struct group group = {{{group}, 1 + ({lane}_0 != {lane}_1)}};",
            f"for (int piece = 0; piece < {len(pieces)}; piece++) {{",
            f"    {name}_piece(piece, kept, {arguments});",
            f"    {name}_between(piece, group);",
            "}",
        ]
        parameters = self._parameters()
        text = [
            '#include "routine.h"\n',
            *(function.text for function in functions),
            *(self._loop(number) for number, part in enumerate(self._parts) if type(part) is list),
            defined("INLINE", f"{name}_piece(int piece, vec *kept, {parameters})", self._switch(pieces)),
            defined("INLINE", f"{name}_between(int piece, struct group group)", between),
            defined("NOINLINE", f"{name}({parameters})", whole),
        ]  # fmt: skip
        each = zip(functions, plans, strict=True)
        operations = sum((it.operations + _STORE_COST * plan.stores) * plan.rounds for it, plan in each)
        products = sum(function.products for function in functions)
        stack = 3 * kept + sum(2 * function.stack for function in functions)
        return Function("\n".join(text), 2, operations, products, len(pieces), kept, stack)

    def _segment(self, number: int) -> _Segment:
        plan, program = self._routine.plan[number], self._routine.segments[number]
        copies = self._copies[-1]

        def moved(words: Words, word: Word, args: Sequence[Word]) -> Word | None:
            if word.op == "recall" and plan.loops:
                return words.make("fetch", words.constant(word.immediates[1]), of=("memory",))  # type: ignore[arg-type]
            if word.op != "load" or not (plan.loops or word.immediates[0] == "held"):
                return None
            source: _Source = word.immediates  # type: ignore[assignment]
            if source[0] != "held" and source not in copies:
                copies[source], self._held = self._held, self._held + 1
            place = copies.get(source, 1 + source[1])
            return words.make("load", of=("held", place), low=word.low, high=word.high)

        outputs = dict(rewritten(program, moved).outputs)
        places = [0, *(1 + word for word in plan.held)]
        outputs["held"] = [*outputs.pop("again"), *outputs["held"]]
        program = Program(_IN_LOOPS if plan.loops else program.inputs, outputs)
        name = f"{self._name}_s{number}"
        function = c_function(name, program, pairs=True, places={"held": places})
        loads = (word.immediates for word in in_order(program.results) if word.op == "load")
        reads = {index for array, index in loads if array == "held"}
        return _Segment(name, program, function, reads, {*places})  # type: ignore[arg-type]

    def _parameters(self) -> str:
        shared = self._routine.segments[0].inputs
        kinds = {True: "const int32_t", False: "const vec", None: "vec"}
        each = [*self._arrays.items()]
        return ", ".join(f"{kinds[shared.get(port)]} *{a}_{v}" for v in (0, 1) for port, a in each)

    def _run(self, number: int, pieces: Iterable[int]) -> Iterator[str]:
        """Statements for those pieces of a segment, on the vectors from 0 to `last`."""
        name, program, function, *_ = self._segments[number]
        special = {"memory": "memory + {}", "held": "held[{}]", "to held": "held[{}]"}
        special |= {"to stores": "stores[{}]"}
        special |= {"settings": "settings"} if self._routine.plan[number].loops else {}
        ports = [*program.inputs, *(f"to {port}" for port in program.outputs)]
        arrays = ", ".join(special.get(port) or f"{self._arrays[port]}[{{}}]" for port in ports)
        arguments = f"{arrays.replace('{}', 'v')}, {arrays.replace('{}', 'last')}"
        for piece in pieces:
            yield f"for (int v = 0; v <= last; v += {function.span})"
            yield f"    {name}_piece({piece}, scratch + v * {self._scratch}, {arguments});"
            if piece == function.pieces - 1 and (count := self._routine.plan[number].stores):
                yield f"for (int v = 0; v <= last; v++) commit(memory + v, stores[v], {count});"

    def _stores(self) -> str:
        return f"vec stores[2][{3 * max(1, *(plan.stores for plan in self._routine.plan))}];"

    def _pieces(self) -> tuple[list[list[str]], dict[int, str]]:
        """The statements of each, and the loops by the piece that they follow."""
        pieces: list[list[str]] = []
        loops = {}
        for number, (part, copies) in enumerate(zip(self._parts, self._copies, strict=True)):
            if isinstance(part, int):
                count = self._segments[part].function.pieces
                pieces += ([*self._run(part, [piece])] for piece in range(count))
                continue
            loops[len(pieces) - 1] = f"{self._name}_loop{number}"
            pieces[-1] += (
                f"for (int v = 0; v <= last; v++) held[v][{to}] = {self._arrays[port]}[v][{i}];"
                for (port, i), to in copies.items()
            )
        return pieces, loops

    def _switch(self, pieces: Sequence[Sequence[str]]) -> list[str]:
        lane = self._arrays["lane"]
        memories = ", ".join(f"memory_at({lane}_{v} + {self._first_word})" for v in (0, 1))
        lines = [
            *(f"__typeof__({a}_0) {a}[] = {{{a}_0, {a}_1}};" for a in self._arrays.values()),
            f"const int last = {lane}_0 != {lane}_1;",
            f"vec *const held[] = {{kept, kept + {self._held}}};",
            f"vec *const scratch = kept + {2 * self._held};",
            f"const struct memory memory[] = {{{memories}}};",
            self._stores(),
        ]
        for number, statements in enumerate(pieces):
            lines += [f"if (piece == {number}) {{", *(f"    {line}" for line in statements), "}"]
        return lines

    def _loop(self, number: int) -> str:
        name, loop = f"{self._name}_loop{number}", self._parts[number]
        inside = [*segments_of([loop])]
        first, end, every = inside[0], inside[-1] + 1, self._segments
        earlier = {*self._copies[number].values()}.union(*(it.writes for it in every[:first]))
        reads = {0} | (earlier & set().union(*(it.reads for it in every[first:end])))
        writes = set().union(*(it.writes for it in every[first:end]))
        writes &= set().union(*(it.reads for it in every[end:]))

        def segment(number: int) -> list[str]:
            return [*self._run(number, range(every[number].function.pieces))]

        body = [
            "const int last = held[0] != held[1];",
            f"vec scratch[{2 * self._scratch}];",
            self._stores(),
            *statements_of([loop], segment, "vec_sign_bits(held[0][0] | held[1][0])"),
        ]
        parameters = "const int32_t *settings, vec *const held[2], const struct memory memory[2]"
        lists = (f"(const uint16_t[]){{{', '.join(map(str, sorted(it)))}}}" for it in (reads, writes))
        members = f"{name}_run, {self._held}, {len(reads)}, {len(writes)}, {', '.join(lists)}"
        run = defined("NOINLINE", f"{name}_run({parameters})", body)
        return f"{run}static const struct loop {name} = {{{members}}};\n"
