import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.high_card import HighCard

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_tools.commands.record import play, random_policy
from fpga_gym_tools.replay import recording

CATCH = str(Path(__file__).parents[2] / "examples" / "catch")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_gif(path):
    """Each frame, and the milliseconds for which it shows."""
    with Image.open(path) as gif:
        frames = ImageSequence.Iterator(gif)
        return [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in frames]


def test_the_gif_shows_one_episode_at_the_envs_own_speed(capsys):
    assert main(["record", "CartPole-v1", "--seed", "3"]) == 0
    assert capsys.readouterr().out == "wrote CartPole-v1.gif\n"

    env = fpga_gym.make("CartPole-v1", render_mode="rgb_array", seed=3)
    expected = [env.render() for _ in play(env, random_policy(env, 3), episodes=1)]
    shown = [frame for frame, time in read_gif("CartPole-v1.gif") for _ in range(time // 20)]
    assert len(shown) == len(expected) > 8
    for frame, picture in zip(shown, expected, strict=True):
        assert abs(frame.astype(int) - picture).mean() < 0.01


def test_play_follows_its_policy_through_each_episode():
    env = fpga_gym.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    seen = []
    frames = list(play(env, lambda position, _: seen.append(position) or 2, episodes=2))
    assert seen == [0, 1, 0, 1]
    assert [frame.observation for frame in frames] == [0, 1, 2] * 2
    assert [frame.step for frame in frames] == [None, (2, 0, False, False), (2, 1, True, False)] * 2


def test_the_command_is_quiet_without_a_sound_card_or_a_screen():
    bare = {name: value for name, value in os.environ.items() if not name.startswith("SDL_")}
    command = [sys.executable, "-m", "fpga_gym", "record", "FrozenLake-v1"]
    done = subprocess.run(command, env=bare, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("wrote FrozenLake-v1.gif\n", "")


def test_an_endless_episode_stops_at_the_frame_limit():
    assert main(["record", "CliffWalking-v1", "-o", "a.gif", "--max-frames=6", "--fps=10"]) == 0
    assert sum(time for _, time in read_gif("a.gif")) == 600


@pytest.mark.parametrize("output", ["a.gif", "a.html"])
@pytest.mark.parametrize(
    ("episodes", "frames", "when"),
    [
        (1, 2, "before the episode"),
        (3, 6, "when 2 of the 3 episodes"),
        (3, 8, "when 2 of the 3 episodes"),
        (3, 9, None),
    ],
)
def test_what_the_frame_limit_left_out_is_said(output, episodes, frames, when, capsys):
    limits = [f"--episodes={episodes}", f"--max-frames={frames}", "--set=max_episode_steps=2"]
    assert main(["record", "CartPole-v1", "-o", output, *limits]) == 0
    said = (
        f"The recording stopped at its frame limit of {frames}, {when} had ended. "
        "--max-frames allows up to 5,000.\n"
    )
    assert capsys.readouterr().err == (said if when else "")


def test_keywords_reach_the_env():
    settings = ["--set", "map_name=8x8", "--set", "max_episode_steps=1"]
    assert main(["record", "FrozenLake-v1", "--episodes=3", *settings]) == 0
    frames = read_gif("FrozenLake-v1.gif")
    assert frames[0][0].shape == (512, 512, 3)
    assert sum(time for _, time in frames) == 3 * 2 * 250


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Taxi-v5"], "Taxi-v5"),
        (["Taxi-v3", "--episodes=0"], "--episodes must be an integer from 1 to"),
        (["Taxi-v3", "--max-frames=5001"], "--max-frames must be an integer from 1 to 5,000"),
        (["Taxi-v3", "--fps=0"], "--fps must be a number from 0.1 to 50"),
        (["Taxi-v3", "--seed=-1"], "seed"),
        (["Taxi-v3", "--set", "render_mode=human"], "Taxi-v3 has no keyword 'render_mode'"),
        (["Taxi-v3", "-o", "missing/taxi.gif"], "missing/taxi.gif"),
    ],
)
def test_bad_arguments_are_explained_and_write_nothing(arguments, message, capsys, tmp_path):
    assert main(["record", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_without_pillow_an_older_file_survives(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    (tmp_path / "Taxi-v3.gif").write_text("older")
    assert main(["record", "Taxi-v3"]) == 1
    assert "[render]" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


def test_an_env_whose_speed_is_a_keyword():
    assert main(["record", "Seaquest-v0", "--max-frames=3", "--set", "display_time=200"]) == 0
    assert sum(time for _, time in read_gif("Seaquest-v0.gif")) == 600


def test_an_env_with_no_picture_has_only_a_page(capsys, tmp_path):
    assert main(["record", CATCH]) == 1
    assert "Catch-v0 has no picture. --html records its state." in capsys.readouterr().err
    assert main(["record", CATCH, "--html"]) == main(["record", CATCH, "-o", "a.HTML"]) == 0
    assert (tmp_path / "Catch-v0.html").read_text() == (tmp_path / "a.HTML").read_text()


def test_a_long_page_is_small(tmp_path):
    assert main(["record", "Seaquest-v0", "--html", "--episodes=99", "--max-frames=100"]) == 0
    assert (tmp_path / "Seaquest-v0.html").stat().st_size < 80_000  # of 33 MB of pixels


@pytest.mark.parametrize(("limit", "env"), [(10_000, CATCH), (300_000, "CartPole-v1")])
def test_past_the_limit_a_page_is_refused_with_a_length_that_fits(limit, env, monkeypatch, capsys):
    monkeypatch.setattr(recording, "MAX_BYTES", limit)
    arguments = ["record", env, "--html", "--episodes=900"]
    assert main(arguments) == 1
    assert not list(Path().iterdir())
    error = capsys.readouterr().err
    fits = int(re.search(r"would take more. Give --max-frames (\d+) or fewer", error)[1])
    assert [main([*arguments, f"--max-frames={n}"]) for n in (fits + 1, fits)] == [1, 0]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda state: np.zeros((4, 4, 3)), "not float64 of shape (4, 4, 3)"),
        (lambda state: np.zeros((4, 4), "u1"), "not uint8 of shape (4, 4)"),
        (lambda state: np.zeros((state["round"] + 1, 4, 3), "u1"), "(1, 4, 3) and then (2, 4, 3)"),
    ],
)
def test_a_page_needs_rgb_pictures_of_one_size(draw, message, add_plugin, monkeypatch, capsys):
    monkeypatch.setattr(HighCard, "draw", staticmethod(draw))
    add_plugin(envs=[HighCard])
    assert main(["record", "HighCard-v0", "--html"]) == 1
    assert message in capsys.readouterr().err
