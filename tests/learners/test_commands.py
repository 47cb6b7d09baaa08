"""`train`, `eval` and `record`, and the checkpoints between them."""

import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_learners import Learner
from fpga_gym_tools.commands import record

SMALL = ["--workers=2", "--envs-per-worker=4", "--update-interval=1", "--eval-episodes=2"]
TRAIN = ["train", "CartPole-v1", "--algo=one-step-q", "-o", "a.npz", *SMALL]
MINE = """
from fpga_gym_core import Variant
from fpga_gym_hardware.envs import cartpole

open("ran", "w").close()

class Mine(cartpole.CartPole):
    variants = [Variant("Mine-v0", max_episode_steps=3)]
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(path):
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


def rewrite(path, arrays=(), **changes):
    header, old = contents(path)
    text = json.dumps(header | changes).encode()
    np.savez(path, header=np.frombuffer(text, np.uint8), **old | dict(arrays))


def test_train_resume_and_eval(capsys):
    assert main([*TRAIN, "--steps=200", "--eval-interval=80", "--set", "max_episode_steps=7"]) == 0
    assert "wrote a.npz and a-curve.png" in capsys.readouterr().out
    with Image.open("a-curve.png") as picture:
        assert len(picture.getcolors(10**6)) > 20
    first = Learner.load("a.npz")

    again = ["train", "CartPole-v1", "-o", "a.npz", "--resume", "--learning-rate=0.5"]
    assert main([*again, "--steps=400"]) == 0
    second = Learner.load("a.npz")
    assert 200 <= first.steps < 400 <= second.steps < 500
    assert second.curve[: len(first.curve)] == first.curve != second.curve
    header, arrays = contents("a.npz")
    assert arrays["optimizer.0.step"] == header["updates"] > 80
    assert header["optimizer"]["groups"][0]["lr"] == 0.5

    capsys.readouterr()
    assert main(["eval", "a.npz", "--episodes=5"]) == 0
    assert "return of 7.0 in 5 episodes (95% interval 7.0 to 7.0)" in capsys.readouterr().out
    assert main(["eval", "a.npz", "--episodes=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"mean": 7, "interval": None}.items()


def test_a_loaded_learner_goes_on_exactly_as_the_saved_one_does():
    learner = Learner("CartPole-v1", "n-step-q", envs_per_worker=2, target_sync_interval=3)
    learner.train(300, threads=1)
    learner.save("middle.npz")
    for name, one in ("saved.npz", learner), ("loaded.npz", Learner.load("middle.npz")):
        one.train(600, threads=1)
        one.save(name)
    np.testing.assert_equal(contents("saved.npz"), contents("loaded.npz"))


def test_training_stops_at_a_good_enough_evaluation():
    assert main([*TRAIN, "--until=1", "--eval-interval=8", "--resume", "--threads=1"]) == 0
    assert Learner.load("a.npz").steps == 8


@pytest.mark.parametrize("flags", [[], ["--resume"], ["--resume", "-o", "link.npz"]])
def test_a_second_run_on_the_same_file_is_refused(flags, monkeypatch, capsys):
    command, second, save = [*TRAIN, "--steps=0", "--no-curve"], [], Learner.save
    Path("link.npz").symlink_to("a.npz")

    def save_after_another_has_started(learner, path):
        monkeypatch.setattr(Learner, "save", save)
        second.append(main([*command, *flags, "--seed=2"]))
        save(learner, path)

    monkeypatch.setattr(Learner, "save", save_after_another_has_started)
    assert (main([*command, "--seed=1"]), second) == (0, [1])
    assert "another run is writing" in capsys.readouterr().err
    assert Learner.load("a.npz").seed == 1
    assert {path.name for path in Path().iterdir()} == {"a.npz", "link.npz"}


def test_record_plays_the_checkpoint():
    options = {"desc": ["SFFG"], "is_slippery": False}
    learner = Learner("FrozenLake-v1", "one-step-q", options=options)
    learner.network.last.bias.data[2] = 100  # always to the right
    learner.save("a.npz")
    assert main(["record", "--checkpoint", "a.npz"]) == 0
    with Image.open("FrozenLake-v1.gif") as gif:
        assert (gif.n_frames, gif.size) == (4, (256, 64))

    learner, env = Learner("Blackjack-v1", "n-step-q"), fpga_gym.make("Blackjack-v1")
    assert record.unbatched(env, learner.act)((15, 3, 0), None) == learner.act(([15], [3], [0]))[0]


def test_an_env_at_a_path_runs_only_if_the_user_names_it(capsys):
    Path("mine.py").write_text(MINE)
    Learner("CartPole-v1", "one-step-q").save("b.npz")
    rewrite("b.npz", learner=contents("b.npz")[0]["learner"] | {"env_id": "./mine.py"})
    assert main(["eval", "b.npz"]) == 1
    assert "not installed" in capsys.readouterr().err
    assert not Path("ran").exists()

    assert main(["train", "./mine.py", "--steps=20", *SMALL]) == 0
    assert main(["eval", "Mine-v0-actor-critic.npz", "--env=./mine.py"]) == 0
    assert "a mean return of 3.0" in capsys.readouterr().out


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (None, TRAIN, "a.npz exists. Add --resume"),
        (None, [*TRAIN, "--resume", "--algo=n-step-q"], "holds one-step-q, not n-step-q"),
        (None, [*TRAIN, "--resume", "--workers=0"], "workers must be an integer from 1"),
        (None, [*TRAIN, "-o", "missing/a.npz"], "missing/a.npz"),
        (None, [*TRAIN, "-o", "b.npz", "--runs-on=cpu:1"], "there is one cpu device"),
        (None, ["eval", "b.npz"], "b.npz"),
        (None, ["eval", "a.npz", "--episodes=0"], "episodes must be an integer from 1"),
        (None, ["record"], "needs ENV or --checkpoint"),
        (None, ["record", "Taxi-v3", "--checkpoint=a.npz"], "plays CartPole-v1, not Taxi-v3"),
        (lambda path: rewrite(path, version=3), ["eval", "a.npz"], "Upgrade fpga-gym"),
        (lambda path: rewrite(path, learner={}), ["eval", "a.npz"], "is damaged"),
        (lambda path: rewrite(path, {"x": np.array([Trap()])}), ["eval", "a.npz"], "is damaged"),
        (lambda path: os.truncate(path, 999), [*TRAIN, "--resume"], "is damaged"),
        (
            lambda path: fpga_gym.make("Taxi-v3").snapshot().save(path),
            ["eval", "a.npz"],
            "its format is 'fpga-gym snapshot'",
        ),
    ],
)
def test_bad_input_is_explained_and_changes_no_file(spoil, arguments, message, capsys):
    path = Path("a.npz")
    Learner("CartPole-v1", "one-step-q").save(path)
    if spoil:
        spoil(path)
    before = path.read_bytes()
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert ([*Path().iterdir()], path.read_bytes()) == ([path], before)


def test_pytorch_is_imported_only_when_needed_and_its_absence_is_explained():
    script = """
import sys, fpga_gym.cli
assert "torch" not in sys.modules
sys.modules["torch"] = None
sys.exit(fpga_gym.cli.main(["train", "CartPole-v1"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 1
    assert "[learners]" in result.stderr


def test_killing_training_at_any_moment_leaves_a_checkpoint_that_resumes():
    """It saves after every turn, and every other kill waits until a file is being written."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fpga_gym.cli", "torch._dynamo", "matplotlib.figure"])
    eager = ["--resume", "--eval-interval=1", "--save-every=0", "--set", "max_episode_steps=2"]
    rng, steps = random.Random(0), 0

    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert trainer.is_alive()
            assert time.monotonic() < deadline
            time.sleep(0.002)

    for turn, how in enumerate([signal.SIGKILL] * 6 + [signal.SIGTERM, signal.SIGINT]):
        trainer = context.Process(target=main, args=([*TRAIN, *eager],))
        trainer.start()
        try:
            wait_for(lambda n=steps: Path("a.npz").exists() and contents("a.npz")[0]["steps"] > n)
            time.sleep(rng.uniform(0, 0.05))
            if turn % 2 == 0:
                old = set(Path().glob(".*.partial"))
                wait_for(lambda old=old: set(Path().glob(".*.partial")) - old)
            os.kill(trainer.pid, how)
            trainer.join(60)
            assert trainer.exitcode == (0 if how == signal.SIGINT else -how)
        finally:
            trainer.kill()
        learner = Learner.load("a.npz")
        assert learner.steps > steps
        steps = learner.steps
    assert Path("a-curve.png").exists()  # Ctrl-C also draws the curve
