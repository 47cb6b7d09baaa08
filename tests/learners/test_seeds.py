"""`--seeds`, `--csv`, and `eval` of several checkpoints or against a rival."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from fpga_gym.cli import main
from fpga_gym_learners import Learner
from fpga_gym_learners.curves import Curves
from fpga_gym_learners.evaluation import Evaluation

SOLVE = ["solve", "Pendulum-v1", "--steps=450000", "--eval-interval=200000", "--eval-episodes=9"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_in(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def test_each_seed_is_its_own_run_and_the_verdict_is_across_them(capsys):
    assert main([*SOLVE, "--seeds=3", "--seed=5", "--csv=a.csv", "--curve", "-oa.npz"]) == 1
    said, rows = capsys.readouterr().out, rows_in("a.csv")
    grid = [(steps, seed) for steps in (200_000, 400_000, 450_000) for seed in (5, 6, 7)]
    assert [(int(row["steps"]), int(row["seed"])) for row in rows] == grid
    last = [float(row["mean"]) for row in rows[-3:]]
    expected = stats.t.interval(0.95, 2, np.mean(last), stats.sem(last))
    found = re.search(r"across 3 seeds: .* interval (\S+) to (\S+);", said).groups()
    assert [float(end) for end in found] == pytest.approx(expected, abs=0.1)
    assert "wrote a-curve.png and a.csv\ngoal NOT reached" in said

    main([*SOLVE, "--seed=6", "--csv=b.csv"])
    assert rows_in("b.csv") == rows[1::3]
    assert Learner.load("a-seed6.npz").curve == Learner.load("Pendulum-v1-es.npz").curve
    assert main([*SOLVE, "--seeds=3", "--seed=3", "-oa.npz"]) == 1
    assert "a-seed5.npz exists" in capsys.readouterr().err
    assert not Path("a-seed3.npz").exists()


def test_the_grid_has_only_the_points_that_every_seed_has():
    steps = {0: [12, 18, 23, 31, 36], 1: [3, 10, 34, 35]}
    curves = {seed: [Evaluation(n, 1, n, 0) for n in own] for seed, own in steps.items()}
    across = Curves("", 10, 35, curves).across()
    assert [(point.steps, point.mean) for point in across] == [(10, 11), (30, 32.5), (35, 35.5)]


def test_eval_of_several_checkpoints_writes_each_episode(capsys):
    for seed, name in enumerate("abc"):
        Learner("CartPole-v1", "ppo", seed=seed).save(f"{name}.npz")
    assert main(["eval", "a.npz", "b.npz", "c.npz", "--episodes=7", "--csv=all.csv"]) == 0
    said, rows = capsys.readouterr().out.splitlines(), rows_in("all.csv")
    assert [line.partition(":")[0] for line in said] == [
        *(f"{n}.npz" for n in "abc"),
        "across 3 checkpoints",
    ]
    returns = [float(row["return"]) for row in rows if row["checkpoint"] == "b.npz"]
    assert np.mean(returns) == Learner.load("b.npz").evaluate(7, seed=0).mean
    assert [float(row["return"]) for row in rows] == [int(row["length"]) for row in rows]


def test_eval_against_a_rival_names_it(capsys):
    Learner("ConnectFour-v0", "ppo", seed=0, width=8).save("weak.npz")
    keywords = {"options": {"players": 2}, "width": 8, "play_simulations": 50, "seed": 0}
    Learner("ConnectFour-v0", "alphazero", **keywords).save("strong.npz")

    def result(*arguments):
        assert main(["eval", *arguments, "--episodes=10", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        return found["opponent"], found["wins"], found["losses"]

    assert result("strong.npz", "--against=weak.npz") == ("weak.npz", 10, 0)
    assert result("weak.npz", "--against=strong.npz") == ("strong.npz", 0, 10)
    assert result("weak.npz", "--against=search:1000") == ("a search of 1,000 simulations", 0, 10)
    assert result("strong.npz", "--against=random")[0] == "random play"
    assert result("weak.npz")[0] == "the built-in opponent"
    assert main(["eval", "strong.npz", "--episodes=2"]) == 0
    assert "with 50 simulations on ConnectFour-v0 against a search of" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*SOLVE, "--seeds=1"], "--seeds must be an integer from 2"),
        ([*SOLVE, "--seeds=2", "--width=0"], "width must be"),
        ([*SOLVE, "--csv=missing/a.csv"], "cannot write missing/a.csv"),
        (["eval", "a.npz", "--csv=a.npz"], "--csv needs a name such as"),
        (["eval", "a.npz", "--against=search:many"], "like search:1000"),
        (["eval", "a.npz", "--against=search:9"], "no seat for a rival"),
        (["eval", "a.npz", "--against=random"], "no seat for a rival"),
        (["eval", "a.npz", "--against=a.npz"], "no seat for a rival"),
    ],
)
def test_bad_flags_are_refused_before_any_work(arguments, message, capsys):
    Learner("CartPole-v1", "es").save("a.npz")
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["a.npz"]
