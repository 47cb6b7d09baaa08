"""Tests that need Ray. They share one start, in a namespace of their own: see test_ray.py."""

import os
import re
import signal
import subprocess
import sys
import time

import common
import loopback
import mini_rts_self_play_rllib as self_play
import numpy as np
import psutil
import pytest
import ray
import tree
from ray import tune
from ray.cluster_utils import Cluster
from ray.rllib.algorithms.appo import APPOConfig
from ray.rllib.algorithms.dqn import DQNConfig
from rllib_plugin.configs import FPGA, MASKED, masked, small
from support import manual
from support.tic_tac_toe import TicTacToe

import fpga_gym
from fpga_gym_rllib import EnvRunner, adapt

STEPS = "num_env_steps_sampled_lifetime"

ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import it


def ppo(*arguments, **keywords):
    config = small(*arguments, **keywords)
    return config.training(train_batch_size_per_learner=256, minibatch_size=128, num_epochs=1)


@pytest.fixture
def build():
    built = []

    def build(config):
        built.append(adapt(config).build_algo())
        return built[-1]

    yield build
    for algorithm in built:
        algorithm.stop()


def weights(algorithm):
    state = algorithm.env_runner.module.get_state()
    return np.concatenate([np.ravel(leaf) for leaf in tree.flatten(state)])


def assert_learns(algorithm, tries=1):
    before = weights(algorithm)
    for _ in range(tries):
        result = algorithm.train()
        if not np.array_equal(before, weights(algorithm)):
            assert np.isfinite(weights(algorithm)).all()
            return result
    pytest.fail("the weights did not change")


def test_ray_listens_on_loopback_alone():
    assert [name for name, nic in psutil.net_if_stats().items() if nic.isup] == ["lo"]
    assert {node["NodeManagerAddress"] for node in ray.nodes()} == {loopback.ADDRESS}


@pytest.mark.parametrize(
    "env_id", ["Taxi-v3", "Blackjack-v1", "Pendulum-v1", "MinAtar/Seaquest-v0"]
)
def test_ppo_trains_on_each_kind_of_space(build, env_id):
    algorithm = build(ppo(env_id))
    assert_learns(algorithm)
    assert algorithm.env_runner.samples_in_bulk


def test_masked_ppo_learns_tic_tac_toe(build, add_plugin):
    add_plugin(envs=[TicTacToe])
    config = masked(ppo("TicTacToe-v0", MASKED, num_envs_per_env_runner=64))
    config.training(lr=0.01, num_epochs=4).reporting(metrics_num_episodes_for_smoothing=200)
    algorithm = build(config)
    results = [algorithm.train()["env_runners"] for _ in range(16)]
    assert min(result["episode_len_min"] for result in results) == 3  # or a move was illegal
    assert np.mean([result["episode_return_mean"] for result in results[-4:]]) > 0.6  # random: 0.3


@pytest.mark.parametrize("name", manual.scripts("ray"))
def test_the_manuals_snippets(name):
    manual.run(manual.scripts("ray")[name])


def test_ppo_ends_with_the_same_weights_as_under_the_stock_loop(build):
    def trained(config):
        algorithm = build(config)
        returns = [algorithm.train()["env_runners"]["episode_return_mean"] for _ in range(3)]
        return algorithm.env_runner.samples_in_bulk, returns, weights(algorithm).tolist()

    in_bulk, stock = trained(ppo()), trained(ppo().callbacks(on_episode_end=lambda **_: None))
    assert (in_bulk[0], stock[0]) == (True, False)
    assert in_bulk[1:] == stock[1:]


def test_dqn_trains_and_evaluates_on_gymnasiums_env(build):
    config = (
        small("FrozenLake-v1", algorithm=DQNConfig)
        .training(num_steps_sampled_before_learning_starts=64, n_step=3)
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=128)
        .evaluation(
            evaluation_interval=1, evaluation_config={"env_config": {"backend": "gymnasium"}}
        )
    )
    algorithm = build(config)
    assert assert_learns(algorithm)["evaluation"]["env_runners"]["num_episodes"] == 10
    assert algorithm.env_runner.samples_in_bulk
    assert type(algorithm.eval_env_runner.env.unwrapped).__name__ == "SyncVectorEnv"


@pytest.mark.parametrize("interval", [None, 1])  # without one, the training runner evaluates
def test_an_evaluation_scores_long_episodes_too(build, interval):
    limits = {"max_episode_steps": fpga_gym.per_lane([2, 20] * 4)}
    config = ppo("Pendulum-v1", FPGA | limits)
    algorithm = build(config.evaluation(evaluation_interval=interval, evaluation_duration=8))
    assert algorithm.evaluate()["env_runners"]["episode_len_mean"] == 11


def test_appo_trains_with_a_remote_runner(build):
    config = (
        small("Blackjack-v1", algorithm=APPOConfig, num_env_runners=1, rollout_fragment_length=16)
        .training(train_batch_size_per_learner=128)
        .learners(num_learners=0)
        .reporting(min_time_s_per_iteration=0.2)
    )
    algorithm = build(config)
    before = learner_weights(algorithm)
    wait_until(lambda: algorithm.train() and learner_weights(algorithm) != before)
    assert on_remote_runners(algorithm, lambda runner: runner.samples_in_bulk) == [True]


def learner_weights(algorithm):
    return [leaf.tolist() for leaf in tree.flatten(algorithm.learner_group.get_weights())]


def on_remote_runners(algorithm, function, group="env_runner_group"):
    return getattr(algorithm, group).foreach_env_runner(function, local_env_runner=False)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


RESTORE = """
import sys, numpy, ray, tree
from ray.rllib.algorithms.algorithm import Algorithm
address, host, folder = sys.argv[1:]
ray.init(address=address, _node_ip_address=host)
algorithm = Algorithm.from_checkpoint(folder)
state = algorithm.env_runner.module.get_state()
weights = numpy.concatenate([numpy.ravel(leaf) for leaf in tree.flatten(state)])
steps = algorithm.train()["num_env_steps_sampled_lifetime"]
bulk = algorithm.env_runner.samples_in_bulk
numpy.savez(f"{folder}/seen", weights=weights, steps=steps, bulk=bulk)
"""


def test_a_checkpoint_restores_in_a_process_that_imports_only_ray(build, tmp_path):
    algorithm = build(ppo("Taxi-v3"))
    steps = algorithm.train()[STEPS]
    algorithm.save_to_path(tmp_path)
    address = ray.get_runtime_context().gcs_address
    subprocess.run([sys.executable, "-c", RESTORE, address, loopback.ADDRESS, tmp_path], check=True)
    seen = np.load(tmp_path / "seen.npz")
    np.testing.assert_array_equal(seen["weights"], weights(algorithm))
    assert seen["steps"] >= steps + 256
    assert seen["bulk"]


class StandIn(EnvRunner):
    """Runs on the CPU what was meant for a card, once Ray has placed it."""

    def make_env(self):
        self.config.env_config["runs_on"] = "cpu"
        super().make_env()


@pytest.fixture(scope="module")
def node_with_cards():
    """A second node. The first has no `fpga` resource."""
    cluster = Cluster()
    cluster.head_node = ray._private.worker._global_node
    node = cluster.add_node(
        node_ip_address=loopback.ADDRESS,
        num_cpus=2,
        num_gpus=0,
        resources=loopback.NO_TPU | {"fpga": 2},
    )
    yield node.node_id
    cluster.remove_node(node)


def whereabouts(runner):
    context = ray.get_runtime_context()
    return {
        "pid": os.getpid(),
        "node": context.get_node_id(),
        "cards": context.get_assigned_resources().get("fpga", 0),
        "bulk": runner.samples_in_bulk,
    }


def test_training_goes_on_when_a_runner_on_another_node_is_killed(build, node_with_cards):
    config = ppo(env_config=FPGA | {"runs_on": "xdma"}, num_env_runners=2, env_runner_cls=StandIn)
    config.evaluation(
        evaluation_num_env_runners=1, evaluation_config={"env_config": {"runs_on": "cpu"}}
    )
    algorithm = build(config)
    steps = algorithm.train()[STEPS]
    victim, survivor = on_remote_runners(algorithm, whereabouts)
    (evaluator,) = on_remote_runners(algorithm, whereabouts, "eval_env_runner_group")
    for runner in (victim, survivor):
        assert (runner["node"], runner["cards"], runner["bulk"]) == (node_with_cards, 1, True)
    assert node_with_cards != ray.get_runtime_context().get_node_id()
    assert (evaluator["cards"], evaluator["bulk"]) == (0, True)

    os.kill(victim["pid"], signal.SIGKILL)
    assert assert_learns(algorithm)[STEPS] > steps
    wait_until(lambda: algorithm.train()["fault_tolerance"]["num_healthy_workers"] == 2)
    successor, same = on_remote_runners(algorithm, whereabouts)
    assert same == survivor
    assert successor["pid"] != victim["pid"]
    assert successor == victim | {"pid": successor["pid"]}
    assert algorithm.evaluate()["env_runners"]["num_episodes"] >= 10


def test_the_self_play_example_runs(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(loopback, "start_ray", lambda: None)  # it runs already
    monkeypatch.setattr(common, "EPISODES", 4)
    monkeypatch.setattr(self_play, "GAMES", 32)
    monkeypatch.setattr(sys, "argv", ["", "--steps=1", f"--curve={tmp_path / 'curve.png'}"])
    self_play.main()
    assert re.search(r"\d against the simple script", capsys.readouterr().out)


def report_backend(*, algorithm, result, **_):
    result["bulk"] = algorithm.env_runner.samples_in_bulk
    result["cards"] = algorithm.config.custom_resources_for_main_process.get("fpga", 0)


def test_a_tune_grid_over_the_backend(tmp_path, node_with_cards):
    env_config = {"backend": tune.grid_search(["fpga", "gymnasium"]), "runs_on": "xdma"}
    config = ppo(env_config=env_config, env_runner_cls=StandIn)
    results = tune.Tuner(
        "PPO",
        param_space=adapt(config.callbacks(on_train_result=report_backend)),
        run_config=tune.RunConfig(
            storage_path=tmp_path,
            stop={"training_iteration": 1},
            verbose=0,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    ).fit()
    assert not results.errors
    seen = {
        one.config["env_config"]["backend"]: (one.metrics["bulk"], one.metrics["cards"])
        for one in results
    }
    assert seen == {"fpga": (True, 1), "gymnasium": (False, 0)}
