"""Gives each of RLlib's multi-agent runners one batch of games, instead of an env for each game.

Name `Runner` as the config's `env_runner_cls`. It takes envs whose observation is a Box, and whose
players each have one discrete action, from 0.
"""

import numpy as np
from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.vector.vector_multi_agent_env import VectorMultiAgentEnv

import fpga_gym


class Games(VectorMultiAgentEnv):
    """Turns the axis of players into RLlib's dicts. Both reset an ended game at its next step."""

    def __init__(self, batch, encode):
        self.batch, self.encode, self.num_envs = batch, encode, batch.num_envs
        choices = batch.single_action_space
        self.agents = [f"player_{player}" for player in range(len(choices))]
        shape = encode(batch.single_observation_space.low).shape[1:]
        seen = spaces.Box(-np.inf, np.inf, shape)
        self.single_observation_space = spaces.Dict(dict.fromkeys(self.agents, seen))
        self.single_action_space = spaces.Dict({a: choices[i] for i, a in enumerate(self.agents)})

        game = MultiAgentEnv()  # RLlib asks each game for its agents and spaces, and nothing else
        game.possible_agents = self.agents
        game.observation_spaces = dict(self.single_observation_space)
        game.action_spaces = dict(self.single_action_space)
        self.envs = [game] * self.num_envs

    def reset(self, *, seed=None, options=None):
        observations, _ = self.batch.reset(seed=seed, options=options)
        return self._by_agent(self.encode(observations)), [{} for _ in self.envs]

    def step(self, actions):
        # A game that has ended gets no actions.
        joint = [[chosen.get(agent, 0) for agent in self.agents] for chosen in actions]
        observations, rewards, terminated, truncated, _ = self.batch.step(joint)
        everyone = [*self.agents, "__all__"]
        return (
            self._by_agent(self.encode(observations)),
            self._by_agent(rewards.tolist()),
            [dict.fromkeys(everyone, flag) for flag in terminated.tolist()],
            [dict.fromkeys(everyone, flag) for flag in truncated.tolist()],
            [{} for _ in self.envs],
        )

    def close_extras(self, **keywords):
        self.batch.close()

    def _by_agent(self, games):
        return [dict(zip(self.agents, game, strict=True)) for game in games]


class Runner(MultiAgentEnvRunner):
    """`env_config["encode"]` makes the network's float32 input from observations, all at once."""

    def make_env(self):
        keywords = dict(self.config.env_config)
        encode = keywords.pop("encode")
        self.num_envs = self.config.num_envs_per_env_runner
        self.env = Games(fpga_gym.make_vec(self.config.env, self.num_envs, **keywords), encode)
