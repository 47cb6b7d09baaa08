"""`adapt` and the env that a runner makes, without starting Ray."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import ray
from ray import tune
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.tune.search.variant_generator import generate_variants
from rllib_plugin.configs import FPGA, runner_for, small
from support.catalogue import IDS, solo

import fpga_gym
from fpga_gym_core import Variant
from fpga_gym_hardware.envs.cartpole import CartPole
from fpga_gym_rllib import EnvRunner, adapt

CARD = FPGA | {"runs_on": "xdma"}


def first_observations(runner):
    return np.array([episode.observations[0] for episode in runner.sample(num_timesteps=1)])


@pytest.mark.parametrize("env_id", [*solo(IDS), "FPGA/Taxi-v3", "fpga_gym:FPGA/Taxi-v3"])
def test_a_runner_holds_one_batched_env(env_id):
    runner = runner_for(small(env_id))
    assert runner.env.unwrapped.runs_on == "cpu"
    assert runner.env.unwrapped.num_envs == 8
    assert sum(map(len, runner.sample(num_timesteps=8))) == 8


def test_an_option_can_differ_between_a_runners_envs():
    limits = fpga_gym.per_lane([3, 4] * 4)
    runner = runner_for(small("Pendulum-v1", FPGA | {"max_episode_steps": limits}))
    assert sorted(map(len, runner.sample(num_episodes=8))) == [3] * 4 + [4] * 4


@pytest.mark.parametrize("callbacks", [{}, {"on_episode_end": lambda **_: None}])
@pytest.mark.parametrize(("count", "lengths"), [(1, [9]), (3, [2, 9, 9]), (4, [2, 2, 9, 9])])
def test_a_number_of_episodes_is_not_the_shortest(callbacks, count, lengths):
    env_config = FPGA | {"max_episode_steps": fpga_gym.per_lane([9, 2])}
    config = small("Pendulum-v1", env_config, num_envs_per_env_runner=2).callbacks(**callbacks)
    runner = runner_for(config)
    assert runner.samples_in_bulk == (not callbacks)
    assert sorted(map(len, runner.sample(num_episodes=count))) == lengths
    assert runner.get_metrics()["episode_len_mean"].peek() == pytest.approx(np.mean(lengths))


def test_the_window_of_metrics_is_not_the_longest_episodes():
    env_config = FPGA | {"max_episode_steps": fpga_gym.per_lane([2, 4] * 100)}
    runner = runner_for(small("Pendulum-v1", env_config, num_envs_per_env_runner=200))
    runner.sample(num_episodes=200)
    # The mean of 100 of them has a standard error of 0.07.
    assert runner.get_metrics()["episode_len_mean"].peek() == pytest.approx(3, abs=0.21)


@pytest.mark.parametrize(
    ("settings", "envs"),
    [
        ({}, 8),
        ({"evaluation_duration_unit": "timesteps"}, 1),
        ({"evaluation_duration": "auto"}, 1),
        ({"evaluation_duration": "auto", "evaluation_config": {"num_envs_per_env_runner": 2}}, 2),
    ],
)
def test_an_evaluation_by_steps_has_one_env(settings, envs):
    config = adapt(small().evaluation(**settings))
    assert config.get_evaluation_config_object().num_envs_per_env_runner == envs


def test_other_keys_pass_through_and_the_config_keeps_them():
    env_config = FPGA | {"g": 3.0, "max_episode_steps": 7, "runs_on": "cpu"}
    runner = runner_for(small("Pendulum-v1", env_config))
    assert runner.env.unwrapped.snapshot().options["g"] == 3.0
    assert len(runner.sample(num_episodes=1)[0]) == 7
    assert (runner.config.env, runner.config.env_config) == ("Pendulum-v1", env_config)


@pytest.mark.parametrize("env_config", [{}, {"backend": "gymnasium", "runs_on": "xdma"}])
def test_without_our_backend_it_is_the_stock_runner(env_config):
    options = {"sutton_barto_reward": True}
    ours = runner_for(small(env_config=env_config | options))
    episodes = ours.sample(num_timesteps=200)
    expected = SingleAgentEnvRunner(config=small(env_config=options)).sample(num_timesteps=200)
    assert isinstance(ours.env.unwrapped, gymnasium.vector.SyncVectorEnv)
    assert not ours.samples_in_bulk
    for one, other in zip(episodes, expected, strict=True):
        np.testing.assert_array_equal(one.get_observations(), other.get_observations())
        np.testing.assert_array_equal(one.get_rewards(), other.get_rewards())


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_our_id_needs_no_adapt(mode):
    config = small("fpga_gym:FPGA/Pendulum-v1", FPGA | {"max_episode_steps": 7})
    runner = SingleAgentEnvRunner(config=config.env_runners(gym_env_vectorize_mode=mode))
    assert len(runner.sample(num_episodes=1)[0]) == 7


def test_our_runner_needs_no_adapt():
    assert EnvRunner(config=small(env_runner_cls=EnvRunner)).samples_in_bulk


@pytest.mark.parametrize("env_config", [{"backend": "gymnasium"}, FPGA | {"seed": 1}])
def test_what_does_need_adapt_says_so(env_config):
    with pytest.raises(fpga_gym.Error, match=r"fpga_gym_rllib\.adapt"):
        SingleAgentEnvRunner(config=small("FPGA/CartPole-v1", env_config))


def test_an_untested_ray_gets_the_stock_loop(monkeypatch, caplog):
    expected = first_observations(runner_for(small()))
    monkeypatch.setattr(ray, "__version__", "2.610.0")
    monkeypatch.setattr("fpga_gym_rllib.bulk.BulkSampler", None)
    runner = runner_for(small())
    assert "this is 2.610.0" in caplog.text
    np.testing.assert_array_equal(first_observations(runner), expected)
    assert not runner.samples_in_bulk
    assert caplog.text.count("stock loop") == 1


def test_the_backend_is_read_when_the_env_is_made():
    runner = runner_for(small(env_config={}))
    runner.config.env_config["backend"] = "fpga"
    runner.make_env()
    assert runner.env.unwrapped.runs_on == "cpu"


@pytest.mark.parametrize("env_id", ["Taxi-v3", "Blackjack-v1"])
def test_both_backends_make_the_same_model(env_id):
    ours, theirs = (runner_for(small(env_id, {"backend": name})) for name in ("fpga", "gymnasium"))
    theirs.set_state(ours.get_state())
    assert theirs.module.observation_space == ours.module.observation_space
    assert theirs.sample(num_timesteps=8)


@pytest.mark.parametrize(("seed", "env_seed"), [(3, None), (None, 3), (None, None)])
def test_every_runner_has_streams_of_its_own(seed, env_seed):
    def starts():
        config = small(env_config=FPGA | {"seed": env_seed}, num_envs_per_env_runner=64)
        config = adapt(config.debugging(seed=seed).evaluation(evaluation_num_env_runners=0))
        configs = [config, config.get_evaluation_config_object()]
        runners = [runner_for(one, index) for one in configs for index in range(3)]
        return np.concatenate([first_observations(runner) for runner in runners])

    first = starts()
    assert len(np.unique(first, axis=0)) == 6 * 64
    assert np.array_equal(first, starts()) == (seed is not None or env_seed is not None)


def test_a_lane_is_the_one_that_the_seed_gives_everywhere():
    expected, _ = fpga_gym.make_vec("CartPole-v1", 8).reset(seed=3 + 2)
    np.testing.assert_array_equal(first_observations(runner_for(small(), 2)), expected)


@pytest.mark.parametrize(("count", "warned"), [(1, True), (2, False)])
def test_one_env_draws_a_warning(count, warned, caplog):
    runner_for(small(num_envs_per_env_runner=count))
    assert ("only one env" in caplog.text) == warned


@pytest.mark.parametrize(
    "env_id", ["Seaquest-v0", "SeaquestNoFrameskip-v4", "ALE/Seaquest-v5", "ale_py:ALE/Seaquest-v5"]
)
def test_an_atari_id_never_gets_the_miniature(env_id):
    with pytest.raises(fpga_gym.Error, match=r"Atari.*'MinAtar/Seaquest-v0'"):
        adapt(small(env_id))
    with pytest.raises(fpga_gym.Error, match="Atari"):
        EnvRunner(config=small(env_id))


def test_a_name_that_only_begins_like_an_atari_games_is_taken(add_plugin):
    class Plus(CartPole):
        variants = (Variant("SeaquestPlus-v0"),)

    add_plugin(envs=[Plus])
    assert runner_for(small("SeaquestPlus-v0")).samples_in_bulk


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (small(env_config={"backend": "FPGA"}), "backend must be 'fpga' or 'gymnasium'"),
        (small("LunarLander-v3"), "no env 'LunarLander-v3'"),
        (small(gymnasium.Env), "creator of your own"),
        (small(env_config=FPGA | {"autoreset_mode": "SameStep"}), "autoreset_mode"),
        (small(env_config=FPGA | {"frame_skip": 0}), "frame_skip"),
        (small(env_config=FPGA | {"seed": [1] * 8}), "seed"),
        (small().evaluation(evaluation_config={"env_config": {"typo": 1}}), "typo"),
        (small(env_runner_cls=SingleAgentEnvRunner), "does not derive from"),
        (small().multi_agent(policies={"a", "b"}), "one player, and a multi-agent config is for"),
        (small(env_config=FPGA | {"encode": abs}), "is for multi-agent configs"),
        (small().offline_data(output="recordings"), "recording"),
        ({"env": "CartPole-v1"}, "takes an AlgorithmConfig"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_configs_are_refused_on_the_driver(config, message):
    with pytest.raises(fpga_gym.Error, match=message):
        adapt(config)


def test_a_registered_creator_is_not_silently_ignored():
    tune.register_env("Acrobot-v1-wrapped", lambda _: gymnasium.make("Acrobot-v1"))
    with pytest.raises(fpga_gym.Error, match="creator of your own"):
        adapt(small("Acrobot-v1-wrapped"))


def test_a_config_for_another_runner_is_left_alone_without_the_key():
    assert adapt(small(env_config={}).multi_agent(policies={"a", "b"})).env_runner_cls is None


def cards(config):
    """What Tune would reserve: for the main process, each runner, and each evaluating runner."""
    settings = config if isinstance(config, dict) else config.to_dict()
    bundles = small().algo_class.default_resource_request(settings).bundles
    return [bundle.get("fpga", 0) for bundle in bundles]


@pytest.mark.parametrize(
    ("env_config", "count"),
    [
        (CARD, 1),
        (FPGA | {"runs_on": "xdma:1"}, 1),
        (FPGA | {"runs_on": "auto"}, 0),
        (FPGA | {"runs_on": "sim"}, 0),
        (FPGA, 0),
        (CARD | {"backend": "gymnasium"}, 0),
    ],
)
def test_only_runners_that_name_a_card_ask_for_one(env_config, count):
    assert cards(adapt(small(env_config=env_config, num_env_runners=2))) == [0, count, count]
    assert cards(adapt(small(env_config=env_config))) == [count]


@pytest.mark.parametrize(
    ("training", "evaluation", "expected"),
    [("xdma", None, [0, 1, 1]), ("xdma", "cpu", [0, 1, 0]), ("cpu", "xdma", [0, 0, 1])],
)
def test_evaluating_runners_ask_for_themselves(training, evaluation, expected):
    config = small(env_config=FPGA | {"runs_on": training}, num_env_runners=1).evaluation(
        evaluation_interval=1,
        evaluation_num_env_runners=1,
        evaluation_config=evaluation and {"env_config": {"runs_on": evaluation}},
    )
    assert cards(adapt(config)) == expected


def test_a_share_of_a_card_and_other_resources_are_kept():
    resources = {"fpga": 0.25, "ssd": 1}
    config = small(env_config=CARD, custom_resources_per_env_runner=resources)
    assert adapt(adapt(config)).custom_resources_per_env_runner == resources


@pytest.mark.parametrize(
    "env_config",
    [
        CARD | {"backend": tune.grid_search(["gymnasium", "fpga"])},
        FPGA | {"runs_on": tune.grid_search(["cpu", "xdma"])},
        tune.grid_search([{}, CARD]),
    ],
)
def test_each_trial_of_a_grid_asks_for_itself(env_config):
    space = adapt(small(env_config=env_config, num_env_runners=1)).to_dict()
    assert [cards(trial) for _, trial in generate_variants(space)] == [[0, 0], [0, 1]]


@pytest.mark.parametrize("missing", ["ray", "torch"])
def test_a_missing_extra_gives_the_install_command(missing):
    stubs = "sys.modules['torch'] = sys; " if missing == "ray" else ""  # saves importing it
    code = f"import sys; {stubs}sys.modules[{missing!r}] = None; from fpga_gym_rllib import *"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[rllib]"' in result.stderr.splitlines()[-1]
