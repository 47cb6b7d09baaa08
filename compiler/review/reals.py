"""Finds where a real number would have to be computed in hardware."""

from typing import Any

from fpga_gym_compiler.front.nets import Place
from fpga_gym_compiler.front.tree import Tree


def varying_real_call(tree: Tree) -> Place | None:
    """Where a function that takes a real, such as `fixed_const`, is given what is no constant.

    Yosys stops inside that function, which is seldom where the mistake is.
    """
    for call in tree.find("Expression.Call", skip=_takes_a_real):
        if not call.isSystemCall and _takes_a_real(call.subroutine) and not tree.is_constant(call):
            return tree.place(call)
    return None


def _takes_a_real(function: Any) -> bool:
    return any(argument.type.isFloating for argument in function.arguments)
