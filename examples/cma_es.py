"""CMA-ES finds a small network for an env, with `fpga_gym.evaluate` as its fitness."""

import argparse

import cma
import gymnasium
import numpy as np
from gymnasium.spaces import flatdim

import fpga_gym

HIDDEN, MEMBERS, EPISODES = 8, 128, 8


def policy_of(vectors: np.ndarray, env: gymnasium.Env) -> fpga_gym.Policy:
    """From one vector of parameters, or from a row for each member of a population."""
    inputs, leading = flatdim(env.observation_space), vectors.shape[:-1]
    first, second = np.split(vectors, [HIDDEN * (inputs + 1)], axis=-1)
    layers = first.reshape(*leading, HIDDEN, -1), second.reshape(*leading, -1, HIDDEN + 1)
    return fpga_gym.Policy(
        [(layer[..., :-1], layer[..., -1]) for layer in layers],
        "tanh",
        observation_space=env.observation_space,
        action_space=env.action_space,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", nargs="?", default="Acrobot-v1")
    parser.add_argument("--generations", type=int, default=60)
    parser.add_argument("--runs-on", help="a device from `fpga-gym devices`, or auto")
    arguments = parser.parse_args()

    env = fpga_gym.make(arguments.env, runs_on="cpu")
    size = HIDDEN * (flatdim(env.observation_space) + 1) + flatdim(env.action_space) * (HIDDEN + 1)
    search = cma.CMAEvolutionStrategy(np.zeros(size), 1, {"popsize": MEMBERS, "seed": 1})
    for generation in range(arguments.generations):
        vectors = search.ask()
        population = policy_of(np.array(vectors), env)
        played = fpga_gym.evaluate(
            arguments.env, population, EPISODES, seed=generation, runs_on=arguments.runs_on
        )
        search.tell(vectors, -played.returns.mean(axis=1))  # CMA-ES minimises

    best = policy_of(search.result.xfavorite, env)
    returns = fpga_gym.evaluate(arguments.env, best, 10_000, runs_on=arguments.runs_on).returns
    print(f"{arguments.env}: a mean return of {returns.mean():.1f} in 10,000 fresh episodes")
