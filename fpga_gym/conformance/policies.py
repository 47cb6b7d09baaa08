"""Policies with random weights, and what `evaluate` must equal."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

import fpga_gym
from fpga_gym_core import Configuration
from fpga_gym_core.registry import registry
from fpga_gym_kit.players import mapped, spaces_of


def random_layers(widths: Sequence[int], members: int | None = None, seed: int = 0) -> list[Any]:
    rng, lead = np.random.default_rng(seed), (members,) if members else ()
    return [
        (rng.normal(size=(*lead, b, a)) * min(1, 4 / a**0.5), rng.normal(size=(*lead, b)) / 4)
        for a, b in itertools.pairwise(widths)
    ]


def policy_for(
    env_id: str,
    hidden: Sequence[int],
    activation: str | Sequence[str] = "relu",
    members: int | None = None,
    seed: int = 0,
    **options: Any,
) -> fpga_gym.Policy:
    core = Configuration(*registry().envs[env_id], options).core
    seen, acted = spaces_of(core, 0)
    layers = random_layers([spaces.flatdim(seen), *hidden, spaces.flatdim(acted)], members, seed)
    return fpga_gym.Policy(layers, activation, observation_space=seen, action_space=acted)


def stepped(
    env_id: str, policy: Any, episodes: int, seed: int, **options: Any
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns and lengths as a user would find them, with `make_vec` and `act` on `cpu`."""
    signature = Configuration(*registry().envs[env_id], options).core.signature
    policies = policy if isinstance(policy, list) else [policy] * signature.players
    members = max(one.members or 0 for one in policies)
    shape = (members, episodes) if members else (episodes,)
    count = episodes * (members or 1)

    def act(player: int, obs: Any, infos: dict[str, Any]) -> Any:
        def own(array: Any, sharers: int = signature.observers) -> Any:
            array = array[:, player] if sharers > 1 else array
            return array.reshape(*shape, *array.shape[1:])

        mask = own(infos["action_mask"], signature.movers) if "action_mask" in infos else None
        actions = policies[player].act(mapped(own, obs), mask)
        return actions.reshape(count, *actions.shape[len(shape) :])

    with fpga_gym.make_vec(env_id, count, runs_on="cpu", **options) as envs:
        obs, infos = envs.reset(seed=fpga_gym.lane_seeds(seed, episodes) * (members or 1))
        returns, lengths, running = np.zeros(()), np.zeros(count, np.int64), np.ones(count, bool)
        while running.any():
            each = [act(player, obs, infos) for player in range(len(policies))]
            actions = np.stack(each, axis=1) if len(each) > 1 else each[0]
            if signature.turns:
                actions = actions[np.arange(count), infos["player"]]
            obs, reward, terminated, truncated, infos = envs.step(actions)
            returns = returns + (reward.T * running).T
            lengths += running
            running &= ~(terminated | truncated)
    return returns.reshape(*shape, *returns.shape[1:]), lengths.reshape(shape)
