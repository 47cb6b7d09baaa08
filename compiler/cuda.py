"""The CUDA back end: each operation of a word program in C++, for one lane in each thread.

Words are unsigned, so nothing overflows, and no shift is by 32 or more: a GPU and a processor
would differ there.
"""

from collections.abc import Sequence

from fpga_gym_compiler.netlist import mask
from fpga_gym_compiler.words import Listing, Routine
from fpga_gym_compiler.words.routine import statements_of

_OPERATORS = {
    "splat": "{0}",
    "load": "{0}[{1}]",
    "share": "__ldg({0} + {1})",
    "fetch": "{1}[{0}]",
    "lookup": "{1}[min({0}, {2} - 1u)]",
    "lookup_shared": "__ldg({1} + {2} + min({0}, {3} - 1u))",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "not": "~{0}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "min": "min(int({0}), int({1}))",
    "max": "max(int({0}), int({1}))",
    "abs": "size_of({0})",
    "shl": "{0} << {1}",
    "shr": "{0} >> {1}",
    "sra": "int({0}) >> {1}",
    "shl_by": "__funnelshift_lc(0, {0}, {1})",
    "shr_by": "__funnelshift_rc({0}, 0, {1})",
    "equal": "-({0} == {1})",
    "less": "-(int({0}) < int({1}))",
    "select": "int({0}) < 0 ? {1} : {2}",
    "mul_signed": "int64(int({0})) * int({1}) >> {2}",
    "mul_unsigned": "uint64({0}) * {1} >> {2}",
    "divide": "{1} ? {0} / {1} : 0",
    "scaled_divide": "int(int({0}) * double(1u << {2}) / int({1}))",
    "fixed_div": "fixed_div({0}, {1}, {2}, {3})",
    "sqrt": "word(sqrt(double(joined({0}, {1}))))",
    "wide_sqrt": "wide_sqrt(joined({0}, {1}), joined({2}, {3})) >> {4}",
    "to_float": "scaled(float(int({0})), {1})",
    "halves_to_float": "scaled(float(int({1})) * 16777216.f + float({0}), {2})",
    "wide_to_float": "scaled(float(int64(joined({0}, {1}))), {2})",
}

PRELUDE = """\
using word = unsigned;
using int64 = long long;
using uint64 = unsigned long long;

#define INLINE static __forceinline__

/* A lane's. */
struct Memory {
    word *first;
    int64 stride;

    __forceinline__ word &operator[](word address) const { return first[address * stride]; }

    /* An address, a mask and a value. */
    __forceinline__ void store(const word *store) const
    {
        if (store[1] == ~0u)
            (*this)[store[0]] = store[2];
        else if (store[1])
            (*this)[store[0]] = (*this)[store[0]] & ~store[1] | store[2];
    }
};

INLINE uint64 joined(word low, word high) { return uint64(high) << 32 | low; }
INLINE word size_of(word a) { return int(a) < 0 ? -a : a; }

INLINE word scaled(float whole, int frac)
{
    return __float_as_uint(whole * __uint_as_float((127 - frac) << 23));
}

/* A double divides in a fraction of the instructions that 64-bit integers take. Its quotient may be
 * one too great, which the product gives away. */
INLINE word fixed_div(word a, word b, int shift, int bits)
{
    const uint64 top = uint64(size_of(a)) << shift, bottom = size_of(b);
    word quotient = (1u << (bits - 1)) - 1;
    if (top >> (bits - 1) < bottom) {
        quotient = word(double(top) / double(bottom));
        quotient -= quotient * bottom > top;
    }
    return int(a ^ b) < 0 ? -quotient : quotient;
}

/* Of up to 100 bits. The whole number nearest to a double's root is right or one too great. */
INLINE uint64 wide_sqrt(uint64 low, uint64 high)
{
    const uint64 root = uint64(sqrt(double(high) * 18446744073709551616. + double(low)) + .5);
    return root - ((low - root * root) >> 63);
}
"""
"""What every function needs above it."""


def cuda_routine(name: str, routine: Routine, inputs: Sequence[str]) -> str:
    """As `cuda_function`, with a lane's `Memory` before the arrays. A thread loops by itself."""
    results = [f"out{number}" for number in range(len(routine.outputs))]
    parameters = [*(f"const word *{port}" for port in inputs), *(f"word *{it}" for it in results)]

    def segment(number: int) -> list[str]:
        plan, own = routine.plan[number], results * (number == len(routine.plan) - 1)
        arguments = ", ".join(["memory", *inputs, "held", "changed", "stores", "&again", *own])
        return [
            f"{name}_{number}({arguments});",
            *(f"held[{word}] = changed[{i}];" for i, word in enumerate(plan.held)),
            *(f"memory.store(stores + {3 * i});" for i in range(plan.stores)),
        ]

    if not routine.plan:
        return cuda_function(name, routine.segments[0], inputs, "Memory memory")
    functions = (
        cuda_function(f"{name}_{number}", listing, [*inputs, "held"], "Memory memory")
        for number, listing in enumerate(routine.segments)
    )
    changed = max(1, *(len(plan.held) for plan in routine.plan))
    stores = 3 * max(1, *(plan.stores for plan in routine.plan))
    body = [
        f"word held[{routine.held_words}], changed[{changed}], stores[{stores}], again;",
        *statements_of(routine.nested(), segment, "again"),
    ]
    head = f"INLINE void {name}({', '.join(['Memory memory', *parameters])})"
    return "\n".join([*functions, head, "{", *(f"    {line}" for line in body), "}\n"])


def cuda_function(name: str, listing: Listing, inputs: Sequence[str], *first: str) -> str:
    """It takes those arrays, and then one for each output. An output may be an input too."""
    tables: dict[tuple[int, ...], str] = {}

    def literal(op: str, immediate: int | str | Sequence[int]) -> str:
        if isinstance(immediate, int):
            return f"{immediate & mask(32)}u" if op == "splat" else str(immediate)
        if isinstance(immediate, str):
            return immediate
        return tables.setdefault(tuple(immediate), f"{name}_table{len(tables)}")

    lines = []
    for place, (op, distances, immediates) in enumerate(listing.steps):
        args = (f"v{place - distance}" for distance in distances)
        text = _OPERATORS[op].format(*args, *(literal(op, each) for each in immediates))
        lines.append(f"    const word v{place} = {text};")
    for number, places in enumerate(listing.outputs.values()):
        lines += [f"    out{number}[{i}] = v{place};" for i, place in enumerate(places)]

    arrays = [*first, *(f"const word *{port}" for port in inputs)]
    arrays += [f"word *out{number}" for number in range(len(listing.outputs))]
    constants = [
        f"__device__ const word {table}[] = {{{', '.join(f'{x & mask(32)}u' for x in entries)}}};"
        for entries, table in tables.items()
    ]
    return "\n".join([*constants, f"INLINE void {name}({', '.join(arrays)})", "{", *lines, "}\n"])
