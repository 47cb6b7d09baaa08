"""`fpga-gym solve`: presets, goals, and what a run says."""

import dataclasses
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import Preset, Variant
from fpga_gym_core.registry import registry
from fpga_gym_hardware.envs.cartpole import CartPole
from fpga_gym_hardware.envs.connect_four import ConnectFour
from fpga_gym_learners import Learner
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.presets import Goal
from fpga_gym_learners.report import describe
from fpga_gym_learners.runs import Run
from fpga_gym_learners.settings import settings_for


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mine(base, **keywords):
    variants = [Variant("Mine-v0", **keywords)]
    return dataclasses.dataclass(frozen=True)(type("Mine", (base,), {"variants": variants}))


@pytest.mark.parametrize("env_id", fpga_gym.list_envs())
def test_every_env_has_a_sound_preset_with_a_goal(env_id):
    variant = registry().envs[env_id].variant
    settings_for(variant.preset.algo, variant.preset.settings)
    fpga_gym.make(env_id, **variant.preset.options).close()
    assert (variant.preset.goal, variant.reward_threshold) != (None, None)


@pytest.mark.parametrize(
    ("env_id", "score"),
    [
        ("CartPole-v1", 475),
        ("Acrobot-v1", -100),
        ("MountainCar-v0", -110),
        ("MountainCarContinuous-v0", 90),
        ("Pendulum-v1", -200),
    ],
)
def test_the_physics_envs_are_solved(env_id, score):
    assert main(["solve", env_id, "--seed=0", "--threads=1"]) == 0
    assert Learner.load(f"{env_id}-es.npz").evaluate(2000, seed=1).mean >= score


def test_an_authors_preset_and_the_flags_that_go_before_it(add_plugin, capsys):
    settings, options = {"pairs": 3, "width": 5}, {"max_episode_steps": 9, "frame_skip": 2}
    add_plugin(envs=[mine(CartPole, preset=Preset("es", 10, 500, settings, options))])
    assert main(["solve", "Mine-v0", "--width=2", "--set=frame_skip=1"]) == 1
    assert "goal NOT reached: a mean return of 10, with 95% confidence" in capsys.readouterr().out
    learner = Learner.load("Mine-v0-es.npz")
    assert (learner.settings.pairs, learner.settings.width) == (3, 2)
    assert learner.options.items() >= {"max_episode_steps": 9, "frame_skip": 1}.items()
    assert 500 <= learner.steps < 900

    assert main(["solve", "Mine-v0", "--resume", "--steps=1000", "--until=5"]) == 0
    assert "goal reached: a mean return of 5, with frame_skip=1 in" in capsys.readouterr().out
    assert Learner.load("Mine-v0-es.npz").settings.width == 2


def test_another_algorithm_gets_the_presets_task_and_test(add_plugin):
    settings, options = {"pairs": 3, "eval_episodes": 7}, {"max_episode_steps": 9}
    add_plugin(envs=[mine(CartPole, preset=Preset("es", 10, 500, settings, options))])
    assert main(["solve", "Mine-v0", "--algo=n-step-q", "--no-curve", "--steps=1"]) == 1
    assert [path.name for path in Path().iterdir()] == ["Mine-v0-n-step-q.npz"]
    learner = Learner.load("Mine-v0-n-step-q.npz")
    assert (learner.options["max_episode_steps"], learner.curve[-1].episodes) == (9, 7)


def test_an_algorithm_that_cannot_play_the_presets_task_is_refused(capsys):
    assert main(["solve", "ConnectFour-v0", "--algo=es", "--steps=0"]) == 1
    assert "has 2 players" in capsys.readouterr().err


def test_a_resumed_run_with_no_steps_left_is_judged_afresh(add_plugin, capsys):
    add_plugin(envs=[mine(CartPole, preset=Preset("es", 5, 1, options={"max_episode_steps": 6}))])
    solve = ["solve", "Mine-v0", "--seed=0", "--resume"]
    assert main(solve) == main(solve) == 0
    assert capsys.readouterr().out.endswith("reached: a mean return of 5, with 95% confidence\n")
    for flags in ["--set=max_episode_steps=3"], []:  # the second finds the change in the file
        assert main([*solve, *flags]) == 1
        said = capsys.readouterr().out
        assert "a mean return of 3.0 in" in said
        assert said.endswith("with max_episode_steps=3 in place of the preset's 6\n")


def test_a_cut_does_not_reach_a_goal_that_playing_on_would_miss():
    assert Goal(-20).is_met(Evaluation(0, 2, -10, 0))
    assert not Goal(-20).is_met(Evaluation(0, 2, -10, 0, cut=2))
    assert Goal(5).is_met(Evaluation(0, 2, 10, 0, cut=2))


@pytest.mark.parametrize(("base", "algo"), [(CartPole, "es"), (ConnectFour, "ppo")])
def test_an_env_with_no_preset_gets_one_from_its_spaces(add_plugin, capsys, base, algo):
    add_plugin(envs=[mine(base)])
    assert main(["solve", "Mine-v0", "--steps=0", "--no-curve"]) == 0
    assert "there was no goal to reach" in capsys.readouterr().out
    assert Learner.load(f"Mine-v0-{algo}.npz").algo == algo


def test_the_table_learns_taxi():
    assert main(["solve", "Taxi-v4", "--seed=0"]) == 0
    assert Learner.load("Taxi-v4-q-table.npz").evaluate(2000, seed=1).mean >= 7.5


@pytest.mark.parametrize(("seconds", "status"), [(1e9, 0), (0, 1)])
def test_a_gpu_is_taken_only_if_it_is_quicker(seconds, status, monkeypatch, capsys):
    """This torch has none, so a run that takes it fails."""
    answers, pace = iter([True]), Run._pace
    monkeypatch.setattr("torch.cuda.is_available", lambda: next(answers, False))
    monkeypatch.setattr(Run, "_pace", lambda run, on: pace(run, on) if on == "cpu" else seconds)
    flags = ["--algo=ppo", "--envs=8", "--steps=1", "--until=inf", "--no-curve"]
    assert main(["solve", "CartPole-v1", *flags]) == status
    assert ("cannot use the device 'cuda'" in capsys.readouterr().err) == status


def test_a_preset_of_another_type_is_refused():
    with pytest.raises(fpga_gym.Error, match="must be a Preset"):
        Variant("Mine-v0", preset={"algo": "es"})


def test_train_names_solve_when_it_falls_short_or_refuses(capsys):
    assert main(["train", "Acrobot-v1", "--steps=1", "--no-curve", "--seed=0"]) == 0
    assert (
        "NOT reached: a mean return of -100\n`fpga-gym solve Acrobot-v1`" in capsys.readouterr().out
    )
    assert main(["train", "Pendulum-v1"]) == 1
    assert "fpga-gym solve" in capsys.readouterr().err


def test_luck_does_not_reach_a_strict_goal():
    lucky, sure = Evaluation(0, 10, 11, 5, 10, 0), Evaluation(0, 1000, 11, 5, 970, 0)
    assert Goal(10).is_met(lucky)
    for goal in Goal(10, is_strict=True), Goal(0.95, of_wins=True):
        assert (goal.is_met(lucky), goal.is_met(sure)) == (False, True)


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (Evaluation(0, 2000, -0.04321, 0.95), "-0.043 in 2,000 episodes (95% interval -0.085 to"),
        (Evaluation(0, 10**6, -0.04321, 0.95), "-0.0432 in"),
        (Evaluation(0, 100, 412.345, 90), "412.3 in"),
        (Evaluation(0, 100, 0.125, 0), "0.125 in"),
        (Evaluation(0, 10**5, 0, 1, 99_123, 7), "won 99.123% of"),
    ],
)
def test_figures_have_the_digits_that_their_interval_supports(result, text):
    assert text in describe(Learner("CartPole-v1", "es"), result)


def test_a_run_shows_its_rate_and_writes_a_log_that_tensorboard_reads(capsys):
    flags = ["--until=inf", "--steps=30000", "--eval-interval=1", "--save-every=0", "--seed=0"]
    assert main(["solve", "CartPole-v1", "--tensorboard=log", "--curve", *flags]) == 0
    curve = Learner.load("CartPole-v1-es.npz").curve
    assert capsys.readouterr().out.count(" steps/s\n") == len(curve) > 1
    events = EventAccumulator("log").Reload().Tensors("mean_return")
    assert [event.step for event in events] == [result.steps for result in curve]
    logged = [make_ndarray(event.tensor_proto).item() for event in events]
    assert logged == pytest.approx([result.mean for result in curve])
    assert Path("CartPole-v1-es-curve.png").exists()
