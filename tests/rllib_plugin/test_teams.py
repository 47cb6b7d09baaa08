"""The runner for multi-agent configs, without starting Ray."""

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from rllib_plugin.configs import FPGA, MASKED, masked, runner_for, small
from support.high_card import HighCard
from support.relay import Relay

import fpga_gym
import fpga_gym_pettingzoo
from fpga_gym_rllib import MultiAgentRunner, adapt

GAMES = 4


def team(env_id, env_config=FPGA):
    config = small(env_id, env_config, num_envs_per_env_runner=GAMES)
    config = masked(config) if env_config.get("action_mask") else config
    return config.multi_agent(policies={"all"}, policy_mapping_fn=lambda *_, **__: "all")


def first_episodes(config):
    """Each with the seed of its game."""
    runner = runner_for(config)
    assert isinstance(runner, MultiAgentRunner)
    episodes = runner.sample(num_episodes=GAMES)
    assert len(episodes) == GAMES
    return episodes


def test_each_agent_has_its_own_episodes(add_plugin):
    class Fair(HighCard):
        def action_space(self):
            return MultiDiscrete([4, 4])

    add_plugin(envs=[Fair])
    config = team("HighCard-v0", FPGA | {"encode": np.float32, "stake": 2})
    episodes = runner_for(config).sample(num_timesteps=24)
    assert [(len(episode), episode.is_terminated) for episode in episodes] == [(3, True)] * 8
    for lane, seed in enumerate(fpga_gym.lane_seeds(3, GAMES)):
        env = fpga_gym.make("HighCard-v0", seed=seed, stake=2)
        for episode in episodes[lane::GAMES]:
            agents = [episode.agent_episodes[f"player_{player}"] for player in range(2)]
            assert np.array_equal([agent.observations[0] for agent in agents], env.reset()[0])
            for t in range(3):
                observation, reward, *_ = env.step([agent.actions[t] for agent in agents])
                assert np.array_equal([agent.observations[t + 1] for agent in agents], observation)
                assert np.array_equal([agent.rewards[t] for agent in agents], reward)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Hanabi-v0", {"players": 3}),
        ("Hanabi-v0", {"max_episode_steps": 3, "everyone_observes": True}),
        ("ConnectFour-v0", {}),
        ("ConnectFour-v0", {"max_episode_steps": 5}),
        ("Relay-v0", {}),
    ],
)
def test_turns_go_as_in_pettingzoo(env_id, options, add_plugin):
    """An agent's reward is all that it earns until it moves again, or the game is over."""
    add_plugin(envs=[Relay])
    episodes = first_episodes(team(env_id, MASKED | options))
    matched = 0
    for seed in fpga_gym.lane_seeds(3, GAMES):
        matched += any(replays(episode, env_id, int(seed), options) for episode in episodes)
    assert matched == GAMES


def replays(episode, env_id, seed, options):
    env, agents = fpga_gym_pettingzoo.env(env_id, **options), episode.agent_episodes
    env.reset(seed=seed)
    moves = dict.fromkeys(env.agents, 0)
    for name in env.agent_iter():
        (seen, reward, terminated, truncated, _), t = env.last(), moves[name]
        if (agent := agents.get(name)) and t and agent.rewards[t - 1] != reward:
            return False
        if terminated or truncated:
            assert not t or (len(agent), agent.is_terminated) == (t, terminated)
            env.step(None)
        elif agent and np.array_equal(
            agent.observations[t]["observations"], seen["observation"].ravel()
        ):
            env.step(agent.actions[t])
            moves[name] += 1
        else:
            return False
    return True


def test_a_kitchen_is_flattened_and_its_infos_are_each_cooks():
    for episode in first_episodes(team("Overcooked-v0", FPGA | {"max_episode_steps": 9})):
        assert (len(episode), episode.is_truncated) == (9, True)
        for agent in episode.agent_episodes.values():
            assert (agent.observations[9].shape, agent.infos[9]["shaped_reward"].ndim) == (
                (520,),
                0,
            )


def test_a_single_agent_config_is_told_what_to_use():
    with pytest.raises(fpga_gym.Error, match="a multi-agent config in RLlib"):
        adapt(small("Overcooked-v0"))
