"""A routine as a C function: its segments in turn, and its loops for as long as any lane goes on."""

from fpga_gym_compiler.c import c_function
from fpga_gym_compiler.c.printing import Function, defined
from fpga_gym_compiler.words.routine import Routine

_STORE_COST = 12  # about, in operations


def c_routine(name: str, routine: Routine, first_word: int, *, pairs: bool = False) -> Function:
    """As `c_function`, with the same arguments. The memory is in "lane", from `first_word` on.

    The stores go there too, so it must be the same array as any output "lane_next".
    """
    last = routine.segments[-1]
    if not routine.plan:
        return c_function(name, last, pairs=pairs)
    functions = [c_function(f"{name}_s{i}", it) for i, it in enumerate(routine.segments)]
    given = {
        port: "const int32_t" if is_shared else "const vec"
        for port, is_shared in last.inputs.items()
        if port not in ("held", "memory")
    }
    arrays = {port: f"a{number}" for number, port in enumerate(given)}
    results = [f"r{number}" for number in range(len(routine.outputs))]
    parameters = [f"{kind} *{arrays[port]}" for port, kind in given.items()]
    parameters += [f"vec *{result}" for result in results]
    arguments = [*arrays.values(), *results]

    def segment(number: int) -> list[str]:
        plan, inputs = routine.plan[number], (arrays.get(port, port) for port in last.inputs)
        own = results if number == len(functions) - 1 else []
        return [
            f"{name}_s{number}({', '.join([*inputs, 'changed', 'stores', '&again', *own])});",
            *(f"held[{word}] = changed[{i}];" for i, word in enumerate(plan.held)),
            *[f"commit(memory, stores, {plan.stores});"] * bool(plan.stores),
        ]

    changed = max(1, *(len(plan.held) for plan in routine.plan))
    stores = 3 * max(1, *(plan.stores for plan in routine.plan))
    body = [
        f"vec held[{routine.held_words}], changed[{changed}], stores[{stores}], again;",
        f"vec *const memory = (vec *){arrays['lane']} + {first_word};",
        *routine.statements(segment, "vec_sign_bits(again)"),
    ]
    signature = ", ".join([*parameters, *(f"{it}_unused" for it in parameters * pairs)])
    call = f"{name}_whole({', '.join(arguments)});"
    text = [
        *(function.text for function in functions),
        defined("NOINLINE", f"{name}_whole({', '.join(parameters)})", body),
        defined("INLINE", f"{name}({signature})", [call]),
        defined("INLINE", f"{name}_piece(int piece, vec *kept, {signature})", [call]),
    ]
    each = zip(functions, routine.plan, strict=True)
    operations = sum((it.operations + _STORE_COST * plan.stores) * plan.rounds for it, plan in each)
    products = sum(function.products for function in functions)
    spilled = routine.held_words + changed + stores + sum(it.operations for it in functions)
    return Function("\n".join(text), 1, operations, products, 1, 1, spilled)
