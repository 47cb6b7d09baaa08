"""What `fpga-gym play` chooses its moves with: a search, a policy or a learner's agent."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import iterate

import fpga_gym
import fpga_gym_learners
from fpga_gym_core import Archive, InvalidValueError

Envs = Any
"""What `fpga_gym.make_vec` gives, with one lane."""
Opponent = Callable[[Any, Any], int]
"""From that lane's observation and `action_mask`, each with the axis of lanes, to an action."""

_ACTIVATIONS: dict[str, Any] = {"relu": lambda sums: sums.clip(0), "tanh": np.tanh}


def searcher(envs: Envs, seed: int, **settings: Any) -> Opponent:
    """`settings` are keywords of `fpga_gym.search`."""
    random = np.random.default_rng(seed)

    def choose(obs: Any, mask: Any) -> int:
        visits = fpga_gym.search(envs, seed=int(random.integers(2**63)), **settings)
        return int(envs.single_action_space.start + visits.argmax())

    return choose


def from_file(path: Path, env: str, envs: Envs, seed: int, **settings: Any) -> Opponent:
    """A policy with an output after the actions' has a value there, and guides a search."""
    if Archive.kind_at(path) == "checkpoint":
        learner = fpga_gym_learners.Learner.load(path, env)
        if learner.model:
            return searcher(envs, seed, model=learner.model, **settings)
        memory = learner.memory(1)
        return lambda obs, mask: int(learner.act(obs, mask, memory)[0])
    policy = fpga_gym.Policy.load(path)
    inputs, actions = spaces.flatdim(envs.single_observation_space), envs.single_action_space.n
    if policy.members or policy.inputs != inputs or policy.outputs not in (actions, actions + 1):
        raise InvalidValueError(
            f"{path} holds {policy!r}, and {env} needs one network with {inputs} inputs and "
            f"{actions} outputs, or {actions + 1} with a value"
        )
    if policy.outputs == actions:
        return lambda obs, mask: int(policy.act(obs, mask)[0])
    return searcher(envs, seed, model=partial(_priors_and_values, policy, envs), **settings)


def _priors_and_values(policy: fpga_gym.Policy, envs: Envs, obs: Any) -> tuple[Any, Any]:
    space = envs.single_observation_space
    values = np.array([spaces.flatten(space, one) for one in iterate(envs.observation_space, obs)])
    for (weights, biases), name in zip(policy.layers, policy.activations, strict=False):
        values = _ACTIVATIONS[name](values @ weights.T + biases)
    weights, biases = policy.layers[-1]
    logits, last = np.split(values @ weights.T + biases, [-1], axis=1)
    return np.exp(logits - logits.max(axis=1, keepdims=True)), np.tanh(last[:, 0])
