"""Compares a converted policy with the module or model that it came from."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError
from fpga_gym_evaluation.from_torch import Converted, unknown_observations
from fpga_gym_evaluation.quantise import Floats
from fpga_gym_evaluation.spaces import Actions, Observations

if TYPE_CHECKING:
    from fpga_gym_evaluation.policy import Policy

_PROBES = 2000
# Of the choices, or of the continuous actions' size. A policy that balances on the line between two
# actions has a few near ties, which any rounding flips.
_NOTICEABLE, _TOO_MUCH = 0.01, 0.05


def compare(policy: "Policy", found: Converted) -> str | None:
    """Refuses one that differs, unless by a little rounding. Then it says what that has changed."""
    seen = found.observations or unknown_observations(policy.inputs)
    actions = found.actions or Actions.guessed(policy.outputs)
    rows = _probes(seen) if found.real is None else found.real
    policy._make_room(seen, actions, rows)
    integers = policy.network(seen, actions)
    expected = _taken(actions, found.original(rows))
    where = f"on {len(rows):,} {'made-up' if found.real is None else 'real'} observations"

    share, change = _change(actions, _taken(actions, found.chain.floats(seen, rows)), expected)
    if not share <= _NOTICEABLE:
        raise InvalidValueError(
            f"from_torch cannot match that module, which does more than its layers show, as a "
            f"hook may: {change}, {where}"
        )
    share, change = _change(actions, integers.act(rows[None], None, None)[0], expected)
    fault = (
        f"in 16 bits, {change}, {where}. An observation_space whose bounds are those that really "
        f"occur gives the inputs better scales."
    )
    if share > _TOO_MUCH:
        raise InvalidValueError(f"from_torch cannot match that module: {fault}")
    return fault if share > _NOTICEABLE else None


def _taken(actions: Actions, outputs: NDArray[Any]) -> NDArray[Any]:
    """The actions for rows of outputs. SB3 gives its choices already made."""
    if actions.lows is None:
        return np.asarray(outputs.argmax(axis=1)) if outputs.ndim > 1 else outputs
    return np.asarray(outputs.reshape(len(outputs), -1).clip(actions.lows, actions.highs))


def _change(actions: Actions, found: NDArray[Any], expected: NDArray[Any]) -> tuple[float, str]:
    if actions.lows is None:
        share = (found != expected).mean()
        return share, f"{share:.1%} of its choices change"
    share = np.sqrt(((found - expected) ** 2).mean() / max((expected**2).mean(), 1e-30))
    return share, f"its actions change by {share:.1%}"


def _probes(seen: Observations) -> Floats:
    """As in play, numbers lie at many scales about their middles, and few flags may be set."""
    rng, shape = np.random.default_rng(0), (_PROBES, len(seen.lows))
    scales = 2 ** rng.uniform(-5, 0, (_PROBES, 1))
    offsets = rng.uniform(-0.5, 0.5, shape) * scales
    numbers = (seen.lows + seen.highs) / 2 + offsets * (seen.highs - seen.lows)
    choices = np.floor(rng.uniform(seen.lows, seen.highs + 1, shape))
    flags = rng.random(shape) < scales**0.5 / 2
    return np.select([seen.one_hot, seen.flags], [choices, flags], numbers)
