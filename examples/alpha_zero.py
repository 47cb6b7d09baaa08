"""Learns Connect Four in AlphaZero's way, and then plays it against a search with no network.

A network guides the searches of self-play. It learns to foresee their visits, and who will win.
To play against the result: fpga-gym play ConnectFour-v0 --checkpoint alpha_zero.npz
"""

import argparse
import collections
import sys
import time

import numpy as np
import torch
from torch import nn

import fpga_gym

ENV_ID = "ConnectFour-v0"
MOVES, SIMULATIONS = 16, 32  # of each lane in a round of self-play, and for each move
ROUNDS_KEPT, BATCH = 8, 512
MATCH_SIMULATIONS, TARGET = 200, 0.7

# A logit for each column, and then the value to the player to move, before its tanh.
network = nn.Sequential(
    nn.Flatten(), nn.Linear(84, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 8)
)
random = np.random.default_rng(0)


@torch.no_grad()
def model(obs):
    outputs = network(torch.from_numpy(obs).float())
    return outputs[:, :-1].softmax(1).numpy(), outputs[:, -1].tanh().numpy()


def search(envs, simulations, **keywords):
    return fpga_gym.search(envs, simulations, seed=random.integers(2**63), **keywords)


def self_play(envs, obs):
    """A round's positions with their two targets, and where it has left the lanes."""
    positions, shares, rewards, ends = [], [], [], []
    for _ in range(MOVES):
        priors = 0.75 * model(obs)[0] + 0.25 * random.dirichlet(np.ones(7), len(obs))
        share = search(envs, SIMULATIONS, model=model, root_priors=priors) / SIMULATIONS
        positions.append(obs)
        shares.append(share)
        obs, reward, ended, _, _ = envs.step(random.multinomial(1, share).argmax(1))
        rewards.append(reward.max(1))  # only the player who has just moved can have won
        ends.append(ended)

    values = [model(obs)[1]]  # the network's guess stands in for games that go on
    for reward, ended in zip(reversed(rewards), reversed(ends), strict=True):
        values.insert(0, np.where(ended, reward, -values[0]))
    parts = positions, shares, values[:-1]
    return [torch.from_numpy(np.concatenate(part)).float() for part in parts], obs


def learn(optimizer, rounds):
    """Goes once through the latest rounds. Half of the time, it sees a position in a mirror."""
    positions, shares, values = map(torch.cat, zip(*rounds, strict=True))
    for number, rows in enumerate(torch.randperm(len(values)).split(BATCH)):
        obs, share = positions[rows], shares[rows]
        if number % 2:
            obs, share = obs.flip(2), share.flip(1)
        outputs = network(obs)
        loss = nn.functional.cross_entropy(outputs[:, :-1], share)
        loss += nn.functional.mse_loss(outputs[:, -1].tanh(), values[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def match(games, side, runs_on):
    """The network's reward in each game as that player. Both take their most visited move."""
    envs = fpga_gym.make_vec(ENV_ID, games, players=2, runs_on=runs_on)
    envs.reset()
    running, results, mover = np.ones(games, bool), np.zeros(games), 0
    while running.any():
        visits = search(envs, MATCH_SIMULATIONS, model=model if mover == side else None)
        _, reward, ended, _, _ = envs.step(visits.argmax(1), mask=running)
        running, results, mover = running & ~ended, results + reward[:, side], 1 - mover
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--lanes", type=int, default=1024)
    parser.add_argument("--games", type=int, default=200, help="of the match, on each side")
    parser.add_argument("--check", action="store_true", help=f"fail below {TARGET * 100:g}%% wins")
    parser.add_argument("--runs-on", help="a device from `fpga-gym devices`, or auto")
    arguments, start = parser.parse_args(), time.perf_counter()

    keywords = {"players": 2, "autoreset_mode": "SameStep", "runs_on": arguments.runs_on}
    envs = fpga_gym.make_vec(ENV_ID, arguments.lanes, **keywords)
    obs, _ = envs.reset()
    optimizer = torch.optim.AdamW(network.parameters(), 2e-3)
    rounds = collections.deque(maxlen=ROUNDS_KEPT)
    for number in range(1, arguments.rounds + 1):
        examples, obs = self_play(envs, obs)
        rounds.append(examples)
        learn(optimizer, rounds)
        print(f"round {number} of {arguments.rounds}: {time.perf_counter() - start:.0f} s")
    space = envs.single_observation_space
    fpga_gym.Policy.from_torch(network, observation_space=space).save("alpha_zero.npz")

    results = np.concatenate([match(arguments.games, side, arguments.runs_on) for side in (0, 1)])
    won, drawn = np.mean(results > 0), np.mean(results == 0)
    print(
        f"won {won:.1%} and drew {drawn:.1%} of {len(results)} games against search with "
        f"{MATCH_SIMULATIONS} simulations, after {time.perf_counter() - start:.0f} s"
    )
    if arguments.check and won < TARGET:
        sys.exit(f"the target of {TARGET:.0%} was not reached")


if __name__ == "__main__":
    torch.manual_seed(0)
    main()
