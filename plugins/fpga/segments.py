"""The order of the segments of rules that have them, as `staged_lane.sv` reads it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from fpga_gym_hardware.translated import Staging

if TYPE_CHECKING:
    from fpga_gym_compiler.netlist import Plan


def package(staging: Staging, memory_words: int) -> str:
    """The text of `plan_pkg.sv`."""
    functions = "\n".join(_function(role, plan) for role, plan in staging.plans.items())
    starts = ", ".join(map(str, accumulate(held_bits(staging), initial=0)))
    return f"""\
// Generated: the segments of the rules.
package plan_pkg;
  localparam int HELD = {staging.held};
  localparam int HELD_STARTS[HELD+1] = '{{{starts}}};
  localparam int LOADS = {staging.loads};
  localparam int STORES = {staging.stores};
  localparam int LAST_WORD = {max(memory_words - 1, 0)};

  // How many words a segment loads, and which segment follows it: 0 after the last.
  typedef struct packed {{logic [15:0] loads, if_again, otherwise;}} plan_t;

{functions}endpackage
"""


def held_bits(staging: Staging) -> list[int]:
    """How much of each word of `held` a lane has to carry."""
    most = [1] * staging.held
    for segment in (segment for plan in staging.plans.values() for segment in plan):
        for word, (bits, _) in zip(segment.held, segment.kinds, strict=True):
            most[word] = max(most[word], bits)
    return most


def _function(role: str, plan: Sequence[Plan]) -> str:
    rows = [(segment.loads, *_following(plan, number)) for number, segment in enumerate(plan)]
    cases = "".join(
        f"      {number}: return '{{{', '.join(map(str, row))}}};\n"
        for number, row in enumerate(rows)
    )
    return f"""\
  function automatic plan_t {role}_plan(logic [15:0] segment);
    case (segment)
{cases}      default: return '0;
    endcase
  endfunction
"""


def _following(plan: Sequence[Plan], number: int) -> tuple[int, int]:
    """The segment after that one if its `again` is set, and if it is not."""
    after = number + 1
    if after == len(plan):
        return 0, 0
    if after in plan[after].loops:
        return after, next(n for n in range(after, len(plan)) if after not in plan[n].loops)
    if len(plan[after].loops) < len(plan[number].loops):
        return plan[number].loops[-1], after
    return after, after
