"""Each example, briefly. `nox -s train` runs them to their scores."""

import io
import re
import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

from fpga_gym.cli import main

ROOT = Path(__file__).parents[2]
# RLlib's needs Ray kept on loopback, so it is run with that plugin's tests.
SCRIPTS = sorted(path for end in ("sb3", "torchrl") for path in ROOT.glob(f"examples/*_{end}.py"))


@pytest.fixture
def common(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import common

    monkeypatch.setattr(common, "EPISODES", 5)
    return common


@pytest.fixture
def run_script(common, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [str(script), *arguments])
        runpy.run_path(str(script), run_name="__main__")

    return run


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_trains_reports_and_saves_a_curve(script, run_script, capsys):
    run_script(script, "--steps", "9000", "--runs-on", "cpu", "--seed", "1")
    assert re.search(r"-?\d+\.\d on (Gymnasium's|our) env", capsys.readouterr().out)
    with Image.open(f"curves/{script.stem}.png") as curve:
        assert curve.format == "PNG"
    assert f'"{script.stem}"' in (ROOT / "noxfile.py").read_text()


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_runs_on_is_passed_on(script, run_script):
    with pytest.raises(ValueError, match="no device 'abacus'"):
        run_script(script, "--runs-on", "abacus")


def test_check_fails_an_untrained_policy(run_script):
    with pytest.raises(SystemExit, match="not reached"):
        run_script(ROOT / "examples/cliff_walking_dqn_sb3.py", "--steps", "1", "--check")


def test_a_run_stops_at_the_score_and_evaluations_are_capped(common):
    def up(observations):
        return np.zeros_like(observations)

    def along_the_cliff(observations):
        return np.select([observations == 36, observations == 35], [0, 2], 1)

    run = common.Run("CliffWalking-v1", steps=100, every=10)
    going_on = [run.advance(5, up), run.advance(12, up), run.advance(20, along_the_cliff)]
    assert going_on == [True, True, False]
    assert run.curve == [(12, -100), (20, -13)]
    assert (run.final_score(up), run.final_score(along_the_cliff)) == (-100, -13)


def test_only_each_envs_first_episode_counts(common):
    def length(seed):
        env, steps = gymnasium.make("CartPole-v1"), 1
        env.reset(seed=seed)
        while not env.step(0)[2]:
            steps += 1
        return steps

    lengths = [length(seed) for seed in range(9)]
    envs = gymnasium.make_vec("CartPole-v1", 9, vectorization_mode="sync")
    assert max(lengths) - min(lengths) >= 2
    assert common.evaluate(lambda _: [0] * 9, envs, seed=0) == np.mean(lengths)


def test_cma_es_learns_with_evaluate_as_its_fitness(run_script, capsys):
    run_script(ROOT / "examples/cma_es.py", "CartPole-v1", "--generations", "15")
    assert float(re.search(r"return of (\S+)", capsys.readouterr().out)[1]) > 400


def test_an_sb3_agent_is_scored_over_many_episodes(run_script, capsys):
    run_script(ROOT / "examples/million_episodes.py", "--steps", "1", "--episodes", "5000")
    assert re.search(r"mean return of \d+\.\d\d; [\d,]+ fell", capsys.readouterr().out)


def test_a_sweep_reports_its_best_settings(run_script, capsys):
    run_script(ROOT / "examples/sweep_optuna.py", "CartPole-v1", "--trials=2", "--steps=9000")
    assert re.search(r"train CartPole-v1 --algo ppo --learning-rate \S+", capsys.readouterr().out)


def test_alpha_zero_learns_and_can_be_played_against(run_script, capsys, monkeypatch):
    tiny = "--rounds", "2", "--lanes", "32", "--games", "2", "--check"
    with pytest.raises(SystemExit, match="not reached"):
        run_script(ROOT / "examples/alpha_zero.py", *tiny)
    assert re.search(r"round 2 of 2.*\nwon \d+\.\d% .* of 4 games", capsys.readouterr().out)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"3\n")))
    assert main(["play", "ConnectFour-v0", "--checkpoint", "alpha_zero.npz"]) == 0
    assert "The computer plays" in capsys.readouterr().out
