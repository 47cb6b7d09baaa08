"""`fpga-gym play`, through its standard input."""

import io
import re
import subprocess
import sys

import numpy as np
import pytest
from support.tic_tac_toe import FOLDER, TicTacToe

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_learners import Learner

IN_ORDER = b"0\n1\n2\n3\n4\n5\n6\n7\n8\n"


@pytest.fixture
def play(monkeypatch, capsys):
    def run(typed, *arguments, status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        assert main(["play", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def replies(printed):
    return [int(move) for move in re.findall(r"The computer plays (\d+)", printed)]


def saved(path, biases):
    """A policy for tic-tac-toe that looks at nothing."""
    fpga_gym.Policy([(np.zeros((len(biases), 18)), biases)]).save(path)
    return path


def test_the_search_sees_hidden_state_only_on_request(play, add_plugin):
    class Blind(TicTacToe):
        def hidden_state(self):
            return ("marks",)

    add_plugin(envs=[Blind])
    assert "hides from its players (marks)" in play(b"0\n", "TicTacToe-v0", status=1)
    assert len(replies(play(b"0\n", "TicTacToe-v0", "--see-hidden"))) == 1


def test_the_search_blocks_and_wins(play):
    printed = play(b"0\n1\n3\n", FOLDER, "--seed", 0)
    assert replies(printed) == [4, 2, 6]
    assert printed.endswith("XXO\nXO.\nO..\nYou lose.\n")


def test_a_policy_plays_its_best_legal_move(play, tmp_path):
    path = saved(tmp_path / "last.npz", np.arange(9))
    printed = play(b"8\n4\n0\n", FOLDER, "--checkpoint", path)
    assert (replies(printed), printed.splitlines()[-1]) == ([7, 6], "You win.")
    printed = play(b"6\n4\n2\n", FOLDER, "--checkpoint", path, "--second")
    assert (replies(printed), printed.splitlines()[-1]) == ([8, 7, 5], "You win.")


def test_a_policy_with_a_value_guides_a_search(play, tmp_path):
    path = saved(tmp_path / "guide.npz", [*np.arange(9) / 10, 0])
    assert replies(play(b"0\n1\n", FOLDER, "--checkpoint", path, "--simulations", 1)) == [8, 7]
    assert replies(play(b"0\n1\n", FOLDER, "--checkpoint", path))[1] == 2


def test_a_learners_checkpoint_plays(play, tmp_path):
    learner = Learner(FOLDER, "actor-critic", seed=0)
    learner.save(tmp_path / "agent.npz")
    printed = play(IN_ORDER, FOLDER, "--checkpoint", tmp_path / "agent.npz", "--second")
    assert replies(printed)[0] == learner.act(np.zeros((1, 3, 3, 2), bool))
    assert printed.splitlines()[-1] in ("You win.", "You lose.", "It is a draw.")


def test_hints_lead_to_a_draw(play):
    typed = b""
    for _ in range(5):
        *_, hint = re.findall(r"would play (\d)", play(typed + b"hint\n", FOLDER, "--seed", 1))
        typed += f"hint\n{hint}\n".encode()
    assert play(typed, FOLDER, "--seed", 1).endswith("It is a draw.\n")


def test_bad_input_is_asked_for_again(play):
    printed = play(b"4\n4\n9\n-1\n\nx\n1.0\n\xff\n" + b"1" * 5000 + b"\n QUIT \n0\n", FOLDER)
    (reply,) = replies(printed)
    legal = ", ".join(str(cell) for cell in range(9) if cell not in (4, reply))
    assert printed.count(f"one of the legal moves: {legal}.\n") == 8
    assert printed.endswith("You left the game.\n")


def test_a_game_for_one_is_scored(play):
    assert play(b"1\n0\n" + b"1\n" * 11 + b"2\n", "CliffWalking-v1").endswith("You scored -113.\n")


def test_moves_go_by_their_names(play):
    assert play(b"UP\n" + b"right\n" * 11 + b"2\n", "CliffWalking-v1").endswith("scored -13.\n")
    printed = play(b"a1\nD3\nhint\n", "Othello-v0", "--simulations", 1)
    assert "legal moves: 19 (d3), 26 (c4), 37 (f5), 44 (e6).\n" in printed
    assert re.search(r"computer plays (18 \(c3\)|20 \(e3\)|34 \(c5\))\.", printed)
    assert re.search(r"would play \d+ \([a-h]\d\)\.", printed)


def test_the_command_ends_with_its_input():
    command = [sys.executable, "-m", "fpga_gym", "play", FOLDER]
    printed = subprocess.check_output(command, input="4", text=True)
    assert len(replies(printed)) == 1
    assert printed.endswith("Your move: \nYou left the game.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["CartPole-v1"], "it has no text()"),
        (["Taxi-v3", "--second"], "--second is for a game with two players"),
        ([FOLDER, "--simulations", 0], "--simulations must be"),
        ([FOLDER, "--seed", -1], "seed must be"),
        ([FOLDER, "--set", "seed=1"], "has no option 'seed'"),
        ([FOLDER, "--checkpoint", "absent.npz"], "No such file"),
        ([FOLDER, "--checkpoint", __file__], "is not a policy"),
        ([FOLDER, "--checkpoint", "small.npz"], "with 18 inputs and 9 outputs, or 10"),
    ],
)
def test_refusals(play, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("small.npz", np.zeros(7))
    assert message in play(b"", *arguments, status=1)
