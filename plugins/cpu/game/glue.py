"""The C around a game. Of the author's names it holds only identifiers, which `Design` checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fpga_gym_core import Array, Design, DesignError, Field, Layout, Scalar, Struct, c_layout
from fpga_gym_cpu.layout import declarations

# How long a tick takes is unknown, so this decides when threads are worth waking.
_TICK_COST = 200

_PRELUDE = """

#include <stddef.h>
#include "fpga_gym.h"
#ifdef __cplusplus
#define FPGA_GYM_EXPORT extern "C"
#else
#define FPGA_GYM_EXPORT
#endif
"""


def adapter(design: Design) -> str:
    """What follows the game's first source: checks of its types, and calls with fixed names."""
    name = design.name
    lines = [_PRELUDE]
    for role in ("state", "options", "obs", "info"):
        layout = getattr(design, role)
        if isinstance(layout, Struct) and layout.bits:
            kind = f"{name}_{role}"
            lines += _requirement(f"define the struct {kind}", f"sizeof({kind})")
            lines += _requirements(kind, f"(*({kind} *)0)", layout)

    action = _c_type(design.action_dtype)
    is_array = bool(design.action_field.shape)
    obs = f"{name}_obs" if isinstance(design.obs, Struct) else _element_type(design.columns[0])
    state, rng = (f"{name}_state *", "state"), ("fpga_gym_rng *", "rng")
    options = [(f"const {name}_options *", "options")] if design.options.bits else []
    info = [(f"{name}_info *", "info")] if design.info.bits else []
    acts = (f"const {action} *" if is_array else f"{action} ", "action")
    calls = {
        "void reset(void *state, const void *options, fpga_gym_rng *rng)": [state, *options, rng],
        "bool tick(void *state, const void *options, const void *action, fpga_gym_rng *rng, "
        "float *reward)": [state, *options, acts, rng, ("float *", "reward")],
        "void observe(const void *state, const void *options, void *obs, void *info)": [
            (f"const {name}_state *", "state"),
            *options,
            (f"{obs} *", "obs"),
            *info,
        ],
    }
    for signature, parameters in calls.items():
        lines += _call(name, signature, parameters)
    return "\n".join(lines) + "\n"


def sequencer(design: Design) -> str:
    """The rest of the kernel, which knows the game by its sizes alone."""
    seen = {role: c_layout.dtype(role, getattr(design, role)).itemsize for role in ("obs", "info")}
    sizes = {
        "OBS_BYTES": seen["obs"],
        "INFO_BYTES": seen["info"],
        "TICK_COST": _TICK_COST,
        "OTHER_COST": sum(seen.values()) // 8,
    }
    origin = np.zeros((), np.int64)
    columns = [
        field for role in seen for field in c_layout.fields(role, getattr(design, role), origin)
    ]
    return "\n".join(
        [
            *declarations(design, sizes),
            f"typedef {_c_type(design.action_dtype)} game_action_t;",
            '#include "kernel.h"',
            "static void store_columns(char *const *columns, size_t row,",
            "                          const char *obs, const char *info)\n{",
            *(_store(number, column) for number, column in enumerate(columns)),
            "}",
            '#include "one_lane.h"\n',
        ]
    )


def _store(number: int, column: Field) -> str:
    offsets, count = column.offsets.ravel() // 8, column.offsets.size
    strides = set(np.diff(offsets).tolist()) or {0}
    if len(strides) > 1:
        raise DesignError(f"{column.name} is an array inside an array of structs. Flatten it.")
    source = f"{column.name.partition('.')[0]} + {offsets[0]} + i * {strides.pop()}"
    return (
        f"    for (size_t i = 0; i < {count}; i++)\n"
        f"        (({_c_type(column.dtype)} *)columns[{number}])[row * {count} + i] = "
        f"*(const {_element_type(column)} *)({source});"
    )


def _call(name: str, signature: str, parameters: list[tuple[str, str]]) -> list[str]:
    """Calling through a pointer of the exact type lets no conversion pass in silence."""
    result, rest = signature.split(" ", 1)
    function = f"{name}_{rest.partition('(')[0]}"
    declared = ", ".join(kind + parameter for kind, parameter in parameters)
    arguments = ", ".join(
        f"({kind}){parameter}" if kind.endswith("*") else f"*(const {kind}*){parameter}"
        for kind, parameter in parameters
    )
    return [
        _blame(f"define {result} {function}({declared})"),
        f"FPGA_GYM_EXPORT {result} fpga_gym_game_{rest}",
        f"{{ {result} (*call)({declared}) = {function}; return call({arguments}); }}",
    ]


def _requirements(path: str, value: str, layout: Layout) -> Iterator[str]:
    """That the C expression `value` is laid out as `layout` says."""
    size = c_layout.dtype(path, layout).itemsize
    if isinstance(layout, Scalar):
        kind = _c_type(c_layout.dtype(path, layout))
        traits = (
            "sizeof({})",
            "((__typeof__({}))-1 < 0)",
            "(__builtin_classify_type({}) == __builtin_classify_type(0.0))",
        )
        alike = (f"{trait.format(value)} == {trait.format(f'(({kind})0)')}" for trait in traits)
        yield from _requirement(f"{path} must be {kind}", " && ".join(alike))
    elif isinstance(layout, Array):
        first = value + "[0]" * len(layout.shape)
        shape = "".join(f"[{count}]" for count in layout.shape)
        yield from _requirements(f"each element of {path}{shape}", first, layout.element)
        yield from _requirement(f"{path} must be an array {shape}", f"sizeof({value}) == {size}")
    elif isinstance(layout, Struct):
        members = f"{path} must have just the members ({', '.join(layout.members)}), in that order"
        for key, offset in c_layout.member_offsets(layout).items():
            yield from _requirement(members, f"sizeof({value}.{key})")
            yield from _requirements(f"{path}.{key}", f"{value}.{key}", layout.members[key])
            yield from _requirement(members, f"offsetof(__typeof__({value}), {key}) == {offset}")
        yield from _requirement(members, f"sizeof({value}) == {size}")


def _requirement(advice: str, condition: str) -> list[str]:
    """With no macro, since an error must come from the line that bears the advice."""
    test = f"extern char fpga_gym_requires[{condition} ? 1 : -1];"
    return [_blame(f"{advice}, to match the Design"), test]


def _blame(advice: str) -> str:
    return f'#line 1 "fpga-gym: {advice}"'


def _element_type(field: Field) -> str:
    return _c_type(c_layout.dtype(field.name, field.scalar))


def _c_type(dtype: np.dtype[Any]) -> str:
    names = {"bool": "bool", "float32": "float", "float64": "double"}
    return names.get(dtype.name, f"{dtype.name}_t")
