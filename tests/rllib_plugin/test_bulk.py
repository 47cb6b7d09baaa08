"""The bulk sampler against RLlib's own runner, over the same batched env and the same seeds."""

import logging

import numpy as np
import pytest
import torch
import tree
from gymnasium.spaces import Box
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.connectors.env_to_module import FlattenObservations, MeanStdFilter
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from rllib_plugin.configs import FPGA, runner_for, small
from support.catalogue import DESIGN_IDS, solo

import fpga_gym
from fpga_gym_rllib.observations import FloatObservations

SHORT = FPGA | {"max_episode_steps": 11}
# Cuts fall on endings, on resets and in mid-episode, and some pieces are shorter than a lookback.
STEPS = [{"num_timesteps": n} for n in (88, 1, 8, 8, 130, 1)]


def stock_runner(config, connector=None):
    """Nothing of the plugin: Gymnasium's registry gives it the env."""
    config = config.copy()
    config.env = "fpga_gym:FPGA/" + config.env.replace("/", "-")
    del config.env_config["backend"]
    config.env_runners(gym_env_vectorize_mode="vector_entry_point")
    if connector:
        config.env_runners(env_to_module_connector=lambda env, spaces, device: connector())
    return SingleAgentEnvRunner(config=config, worker_index=0)


def record(runner, calls):
    """All that the calls give, with each random episode id replaced by its order of appearance."""
    torch.manual_seed(0)
    runner.env.action_space.seed(0)
    ids, records = {}, []
    for number, call in enumerate(calls):
        runner._weights_seq_no = number
        runner.num_env_steps_sampled_lifetime = 100 * number
        for episode in runner.sample(**call):
            episode.validate()
            buffers = {
                name: getattr(episode, name)
                for name in ("observations", "infos", "actions", "rewards")
            } | episode.extra_model_outputs
            records.append(
                {name: (b.data, b.lookback, b.finalized) for name, b in buffers.items()}
                | {f"{name} space": type(b.space).__name__ for name, b in buffers.items()}
                | {
                    "call": number,
                    "id": ids.setdefault(episode.id_, len(ids)),
                    "t": (episode.t_started, episode.t),
                    "flags": (bool(episode.is_terminated), bool(episode.is_truncated)),
                    "spaces": (episode.observation_space.shape, episode.action_space.shape),
                }
            )
        if number % 2:
            records.append(untimed(runner.get_metrics()))
    return records


def untimed(metrics):
    """Also without the connector pipelines' reports on themselves: in bulk they do not run."""
    left_out = ("time_", "timer", "_sec_", "env_to_module", "module_to_env")
    return {
        name: untimed(value) if isinstance(value, dict) else value.peek()
        for name, value in metrics.items()
        if not any(word in name for word in left_out) and name != "sample"
    }


def assert_same(ours, stock, calls):
    got, expected = record(ours, calls), record(stock, calls)
    assert len(got) == len(expected) > len(calls)
    for one, other in zip(got, expected, strict=True):
        assert tree.map_structure(exactly, one) == tree.map_structure(exactly, other)


def exactly(leaf):
    array = np.asarray(leaf)
    return array.dtype, array.shape, array.tobytes()


def assert_bulk_is_stock(config, calls=STEPS, connector=None):
    stock, ours = stock_runner(config, connector), runner_for(config)
    assert ours.samples_in_bulk
    assert_same(ours, stock, calls)


@pytest.mark.parametrize("env_id", solo(DESIGN_IDS))
def test_every_env(env_id):
    space = fpga_gym.make(env_id).observation_space
    is_vector = isinstance(space, Box) and len(space.shape) == 1
    needed = FloatObservations if is_vector or "MinAtar" in env_id else FlattenObservations
    needed = None if is_vector and space.dtype.kind == "f" else needed
    assert_bulk_is_stock(small(env_id, SHORT), connector=needed)


@pytest.mark.parametrize(
    "settings",
    [
        {"episode_lookback_horizon": 0},
        {"episode_lookback_horizon": 5},
        {"episodes_to_numpy": False},
        {"explore": False},
        {"num_envs_per_env_runner": 1},
    ],
    ids=str,
)
def test_runner_settings(settings):
    assert_bulk_is_stock(small(env_config=SHORT, **settings))


@pytest.mark.parametrize(
    "calls",
    [
        [{"num_timesteps": 50}, {"num_timesteps": 50, "force_reset": True}] * 2,
        [{"num_timesteps": 100, "random_actions": True}] * 2,
        [{}, {}],
    ],
    ids=["force_reset", "random_actions", "defaults"],
)
def test_ways_to_sample(calls):
    config = small(env_config=SHORT, rollout_fragment_length=20)
    assert_bulk_is_stock(config, calls)


def test_both_loops_give_the_same_number_of_episodes_alike():
    calls = [{"num_episodes": 3}, {"num_episodes": 20}, {"num_timesteps": 50}, {"num_episodes": 8}]
    in_bulk = runner_for(small(env_config=SHORT))
    stock = runner_for(small(env_config=SHORT).callbacks(on_episode_end=lambda **_: None))
    stock.set_state(in_bulk.get_state())
    assert (in_bulk.samples_in_bulk, stock.samples_in_bulk) == (True, False)
    np.testing.assert_equal(record(in_bulk, calls), record(stock, calls))


def test_exploring_can_stop_and_start_in_mid_episode():
    calls = [{"num_timesteps": 60, "explore": explore} for explore in (True, False, True, False)]
    assert_bulk_is_stock(small(env_config=SHORT, algorithm=DQNConfig), calls)


@pytest.mark.parametrize(
    ("algorithm", "env_id"),
    [(DQNConfig, "CartPole-v1"), (APPOConfig, "CartPole-v1"), (SACConfig, "Pendulum-v1")],
)
def test_algorithms(algorithm, env_id):
    config = small(env_id, SHORT, algorithm)
    if algorithm is DQNConfig:
        config.training(epsilon=[[0, 1.0], [800, 0.0]])
    assert_bulk_is_stock(config)


@pytest.mark.parametrize("clip_actions", [False, True])
def test_actions_that_are_not_rescaled(clip_actions):
    config = small("MountainCarContinuous-v0", SHORT)
    assert_bulk_is_stock(config.environment(normalize_actions=False, clip_actions=clip_actions))


def test_metrics_of_more_episodes_than_the_window_holds():
    config = small().reporting(metrics_num_episodes_for_smoothing=4)
    assert_bulk_is_stock(config)


def test_metrics_keep_no_finished_episode_alive():
    runner = runner_for(small().reporting(metrics_num_episodes_for_smoothing=1))
    for _ in range(10):
        runner.sample(num_timesteps=100)
    assert runner.get_metrics()["episode_duration_sec_mean"].peek() > 0
    assert len(runner._ongoing_episodes_for_metrics) <= runner.num_envs


def test_the_users_own_flattening_stays_in_bulk():
    config = small("Taxi-v3", SHORT, env_to_module_connector=lambda *_: FlattenObservations())
    assert_bulk_is_stock(config)


class StickOnSeventeen(TorchRLModule):
    def _forward(self, batch, **kwargs):
        total, _, _ = batch["obs"]
        return {"actions": (total < 17).long(), "total": total}


def test_a_module_of_ones_own_gets_tuples_as_they_are():
    config = small("Blackjack-v1", episode_lookback_horizon=4)
    assert_bulk_is_stock(config.rl_module(rl_module_spec=RLModuleSpec(StickOnSeventeen)))


def test_an_env_that_fails_is_replaced():
    config = small(env_config=SHORT).fault_tolerance(restart_failed_sub_environments=True)
    stock, ours = stock_runner(config), runner_for(config)
    for runner in (stock, ours):
        fail_after(runner.env, 30)
    assert_same(ours, stock, STEPS)
    assert ours.metrics.peek("num_env_step_failures") is not None


def fail_after(env, count):
    steps = iter([env.step] * count)
    env.step = lambda actions: next(steps)(actions)


class Watcher(RLlibCallback):
    def on_episode_step(self, *, metrics_logger, **_):
        metrics_logger.log_value("watched", 1, reduce="sum")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: c.callbacks(Watcher), "callback on_episode_step"),
        (lambda c: c.callbacks(on_episode_end=lambda **_: None), "callback on_episode_end"),
        (lambda c: c.rl_module(model_config={"use_lstm": True}), "recurrent"),
        (
            lambda c: c.env_runners(env_to_module_connector=lambda *_: MeanStdFilter()),
            "connector MeanStdFilter",
        ),
    ],
    ids=["class", "function", "lstm", "connector"],
)
def test_it_gives_way_and_says_why_once(change, reason, caplog):
    config = change(small(env_config=SHORT))
    stock, ours = stock_runner(config), runner_for(config)
    assert not ours.samples_in_bulk
    with caplog.at_level(logging.WARNING, "fpga_gym"):
        assert_same(ours, stock, STEPS[:4])
    (message,) = [r.getMessage() for r in caplog.records if r.name == "fpga_gym"]
    assert reason in message


def test_other_callbacks_leave_it_in_bulk():
    seen = []
    config = small().callbacks(on_sample_end=lambda samples, **_: seen.append(samples))
    runner = runner_for(config)
    assert [runner.sample(num_timesteps=16)] == seen
    assert runner.samples_in_bulk


def test_it_gives_way_to_a_connector_added_in_mid_run_and_returns():
    runner = runner_for(small())
    runner.sample(num_timesteps=16)
    runner._env_to_module.prepend(MeanStdFilter())
    assert not runner.samples_in_bulk
    assert {episode.t_started for episode in runner.sample(num_timesteps=16)} == {0}
    runner._env_to_module.remove(MeanStdFilter)
    assert runner.samples_in_bulk
    assert {episode.t_started for episode in runner.sample(num_timesteps=16)} == {0}
