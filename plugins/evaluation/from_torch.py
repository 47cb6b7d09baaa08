"""Turns a PyTorch module or an SB3 model into layers and spaces, with a way to ask the original."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from fpga_gym_core import InvalidTypeError, InvalidValueError
from fpga_gym_evaluation import sb3
from fpga_gym_evaluation.modules import Chain, Linear, chain_of, evaluating, outputs_of, torch
from fpga_gym_evaluation.quantise import Floats
from fpga_gym_evaluation.spaces import Actions, Observations

_DEVIATIONS = 32  # each way, that a normalised input's range covers, unless it is clipped sooner
_MARGIN = 4  # of a range that real observations have left, over the greatest of them


class Converted(NamedTuple):
    chain: Chain
    observations: Observations | None
    actions: Actions | None
    real: NDArray[Any] | None  # rows of elements
    original: Callable[[NDArray[Any]], NDArray[Any]]  # its outputs or actions for such rows


def convert(
    source: Any,
    observation_space: Space[Any] | None,
    action_space: Space[Any] | None,
    normalization: Any,
    obs: Any,
) -> Converted:
    model = source if hasattr(source, "get_vec_normalize_env") else None
    module = source.policy if model else source
    if not isinstance(module, torch.nn.Module):
        raise InvalidTypeError(f"from_torch takes a torch module or an SB3 model, not {source!r}")
    if is_sb3 := hasattr(module, "features_extractor_class"):
        observation_space = observation_space or sb3.observation_space(module, model)
        action_space = action_space or module.action_space
        normalization = normalization or (model and sb3.normalization_of(model))
    if normalization is not None and not normalization.norm_obs:
        normalization = None

    seen = None if observation_space is None else Observations.of(observation_space)
    actions = None if action_space is None else Actions.of(action_space)
    if is_sb3:
        assert actions is not None
        chain, actions = sb3.chain_and_actions(module, actions)
    else:
        chain = chain_of(module, may_choose=not actions or actions.lows is None)
        actions = actions or (Actions(chain.outputs) if chain.chooses else None)
    if seen:
        seen.require_inputs(chain.inputs)
    if normalization:
        chain.layers[0] = _normalised(chain.layers[0], seen, normalization)

    form = seen or unknown_observations(chain.inputs)
    form = form.guarding(form.is_number)  # a module clips none
    if obs is None and model:
        obs = sb3.real_observations(model, lambda obs: chain.floats(form, form.flatten(obs)))
    real = None if obs is None else form.elements(obs).reshape(-1, len(form.lows))
    if real is not None and not len(real):
        raise InvalidValueError("observations must hold at least one")

    def original(rows: NDArray[Any]) -> NDArray[Any]:
        if normalization:
            rows = normalization.normalize_obs(rows.reshape(-1, *normalization.obs_rms.mean.shape))
        with evaluating(module):
            if is_sb3:
                return sb3.predicted(source, rows)
            return outputs_of(module, chain.shaped(form, rows.reshape(len(rows), -1)))

    if seen:
        seen = form if real is None else _widened(form, real)
        seen = _clipped(seen, normalization) if normalization else seen
    return Converted(chain, seen, actions, real, original)


def unknown_observations(inputs: int) -> Observations:
    return Observations.of(spaces.Box(0, 1, (inputs,)), bounds=False)


def _normalised(layer: Linear, seen: Observations | None, normalization: Any) -> Linear:
    """With `VecNormalize` as part of it, but for the clipping of numbers."""
    if seen is None or seen.keys or seen.one_hot.any():
        raise InvalidValueError("normalization needs an observation_space that is a Box")
    (mean, deviation), clip = _statistics(normalization), normalization.clip_obs
    if len(mean) != seen.inputs:
        raise InvalidValueError(
            f"normalization is for {len(mean)} inputs, and the first layer takes {seen.inputs}"
        )
    # A flag has two values, so a line goes through both, however they are clipped.
    unset, is_set = (((value - mean) / deviation).clip(-clip, clip) for value in (0, 1))
    slopes = np.where(seen.flags, is_set - unset, 1 / deviation)
    offsets = np.where(seen.flags, unset, -mean / deviation)
    weights, biases = layer
    return weights * slopes, biases + weights @ offsets


def _clipped(seen: Observations, normalization: Any) -> Observations:
    """A number's range ends where `VecNormalize` clips it, unless that is too far for 16 bits."""
    (mean, deviation), clip = _statistics(normalization), normalization.clip_obs
    least, most = mean - clip * deviation, mean + clip * deviation
    lows = np.minimum(seen.lows, mean - _DEVIATIONS * deviation).clip(least, None)
    highs = np.maximum(seen.highs, mean + _DEVIATIONS * deviation).clip(None, most)
    seen = seen._replace(lows=np.where(seen.flags, 0, lows), highs=np.where(seen.flags, 1, highs))
    return seen.guarding(seen.is_number & ((lows > least) | (highs < most)))


def _statistics(normalization: Any) -> tuple[Floats, Floats]:
    running = normalization.obs_rms
    return np.ravel(running.mean), np.sqrt(np.ravel(running.var) + normalization.epsilon)


def _widened(seen: Observations, real: NDArray[Any]) -> Observations:
    has_left = seen.is_guarded & ((real < seen.lows) | (real > seen.highs)).any(axis=0)
    reach = np.minimum(_MARGIN * abs(real.astype(float)).max(axis=0), 2.0**31)
    return seen._replace(
        lows=np.where(has_left, np.minimum(seen.lows, -reach), seen.lows),
        highs=np.where(has_left, np.maximum(seen.highs, reach), seen.highs),
    )
