"""What an SB3 model brings: its network, its env's wrappers, and observations from play."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from fpga_gym_core import Batch, BatchOwner, InvalidValueError
from fpga_gym_core.registry import registry
from fpga_gym_evaluation.modules import Chain, chain_of, torch
from fpga_gym_evaluation.quantise import Floats
from fpga_gym_evaluation.spaces import Actions

_LANES, _STEPS, _KEPT = 64, 256, 4096  # of play, and how many of its observations are compared
_ONLOOKERS = {"VecMonitor", "VecCheckNan", "VecVideoRecorder"}  # wrappers that change nothing


def chain_and_actions(policy: Any, actions: Actions) -> tuple[Chain, Actions]:
    """From the flat observation to the deterministic action."""
    from stable_baselines3.common.preprocessing import is_image_space

    actor = getattr(policy, "actor", None) or getattr(policy, "q_net", policy)
    extractor = type(getattr(actor, "pi_features_extractor", actor.features_extractor)).__name__
    if extractor != "FlattenExtractor" or is_image_space(policy.observation_space):
        raise InvalidValueError(f"from_torch takes an MlpPolicy, on no image; not a {extractor}")
    if hasattr(actor, "lstm_actor") or hasattr(actor, "quantile_net"):
        raise InvalidValueError(f"from_torch cannot take a {type(policy).__name__}")
    squash, most = [torch.nn.Tanh()] * policy.squash_output, 1.0
    if hasattr(actor, "mlp_extractor"):  # PPO and A2C
        parts = [actor.mlp_extractor.policy_net, actor.action_net, *squash]
    elif not hasattr(actor, "latent_pi"):  # DQN, TD3 and DDPG
        parts = [actor.q_net if hasattr(actor, "q_net") else actor.mu]
    elif actor.use_sde and actor.clip_mean > 0:  # SAC's clip before tanh is as good as one after
        parts, most = [actor.latent_pi, actor.mu[0], *squash], np.tanh(actor.clip_mean)
    else:
        parts = [actor.latent_pi, actor.mu, *squash]
    chain = chain_of(torch.nn.Sequential(*parts))
    if not squash:
        return chain, actions
    low, high = (
        np.ravel(end).astype(float) for end in (actor.action_space.low, actor.action_space.high)
    )
    middle, reach = (high + low) / 2, (high - low) / 2
    chain.layers[-1] = np.diag(reach), middle
    return chain, actions._replace(lows=middle - most * reach, highs=middle + most * reach)


def predicted(source: Any, rows: NDArray[Any]) -> NDArray[Any]:
    space = source.observation_space
    obs = rows.reshape(-1, *space.shape).astype(np.float32)
    return np.asarray(source.predict(obs, deterministic=True)[0])


def observation_space(policy: Any, model: Any) -> Space[Any]:
    """`VecFrameStack` repeats each element's bounds, although it lays whole frames side by side."""
    space: Space[Any] = policy.observation_space
    stacks = [env for env in _envs(model) if _kind(env) == "VecFrameStack"]
    if stacks and isinstance(space, spaces.Box) and space == stacks[0].observation_space:
        frames, frame = stacks[0].stacked_obs, stacks[0].venv.observation_space
        ends = ([end] * frames.n_stack for end in (frame.low, frame.high))
        low, high = (np.concatenate(end, frames.repeat_axis) for end in ends)
        return spaces.Box(low, high, dtype=frame.dtype)
    return space


def normalization_of(model: Any) -> Any:
    """Its env's `VecNormalize`, which must be the last thing that changes an observation."""
    # Only under a VecNormalize does a model with a rollout buffer keep that.
    had_one = hasattr(model, "rollout_buffer") and model._last_original_obs is not None
    if had_one and model.get_vec_normalize_env() is None:
        raise InvalidValueError(
            "that model was trained under a VecNormalize, and has it no longer. Give it as "
            "normalization=, or convert model.policy to take observations as they are."
        )
    for outer, env in itertools.pairwise(_changing(model)):
        if vars(env).get("norm_obs"):
            raise InvalidValueError(
                f"from_torch cannot take a {_kind(outer)} around a VecNormalize, which must come "
                f"last. If it changes no observation, give the VecNormalize as normalization=."
            )
    return model.get_vec_normalize_env()


def real_observations(model: Any, outputs: Callable[[Any], Floats]) -> NDArray[Any] | None:
    """From play in new lanes if its env is one of ours, and else those that it trained on last.

    The model's own env is never stepped, since that would change its training.
    """
    *wrappers, inner = _changing(model) or [None]
    if isinstance(inner, BatchOwner) and all(
        _kind(env) in ("VecNormalize", "VecFrameStack") for env in wrappers
    ):
        obs: Any = _played(Batch.of(inner), wrappers, outputs)
    elif (obs := _remembered(model)) is None:
        return None
    return np.asarray(obs[np.random.default_rng(0).permutation(len(obs))[:_KEPT]])


def _played(theirs: Batch, wrappers: list[Any], outputs: Callable[[Any], Floats]) -> NDArray[Any]:
    """Lanes range from following the network to acting at random, so as to see more."""
    rng = np.random.default_rng(0)
    options = theirs.configuration.options_of(np.arange(_LANES) % theirs.num_envs)
    options |= {"runs_on": "cpu", "seed": 0, "threads": 1}
    envs = bare = registry().libraries["sb3"].make_vec(theirs.address, _LANES, **options)
    for env in reversed(wrappers):
        if _kind(env) == "VecFrameStack":
            order = "first" if env.stacked_obs.channels_first else "last"
            envs = type(env)(envs, env.stacked_obs.n_stack, order)
    space, whims = envs.action_space, np.linspace(-1, 1, _LANES)[:, None]
    with contextlib.closing(envs):
        seen = [envs.reset()]
        for _ in range(_STEPS - 1):
            wanted = outputs(seen[-1])
            drawn = rng.random(wanted.shape)
            is_random = rng.random((_LANES, 1)) < whims
            if isinstance(space, spaces.Box):
                low, high = space.low.ravel(), space.high.ravel()
                actions = np.where(is_random, low + drawn * (high - low), wanted).clip(low, high)
            else:
                masked = theirs.core.signature.mask_column is not None
                legal = bare.env_method("action_masks") if masked else True
                scores = np.where(legal, np.where(is_random, drawn, wanted), -np.inf)
                actions = scores.argmax(axis=1) + space.start
            seen.append(envs.step(actions.reshape(_LANES, *space.shape))[0])
    return np.concatenate(seen)


def _remembered(model: Any) -> NDArray[Any] | None:
    """A rollout buffer is of no use under a `VecNormalize`, whose statistics have moved since."""
    buffer = getattr(model, "replay_buffer", None)
    if buffer is None and model._last_original_obs is None:
        buffer = getattr(model, "rollout_buffer", None)
    if buffer is None or not buffer.size():
        return None
    obs = buffer.observations if buffer.full else buffer.observations[: buffer.pos]
    return np.asarray(obs.reshape(-1, *model.observation_space.shape))


def _envs(model: Any) -> list[Any]:
    """Its env's wrappers from the outside in, and then the env."""
    envs = [model.get_env()] if model and model.get_env() else []
    while envs and "venv" in vars(envs[-1]):
        envs.append(envs[-1].venv)
    return envs


def _changing(model: Any) -> list[Any]:
    return [env for env in _envs(model) if _kind(env) not in _ONLOOKERS]


def _kind(env: Any) -> str:
    return type(env).__name__
