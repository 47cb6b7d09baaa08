"""Legends, and the outcomes that are worded with them. None of this needs a browser."""

import dataclasses
import re

import numpy as np
import pytest
from support import high_card

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import Configuration, Legend
from fpga_gym_core.batch.actions import ActionCheck
from fpga_gym_core.registry import registry
from fpga_gym_hardware.rts import CELL
from fpga_gym_hardware.rts.picture import COLOURS, GOLD, ZOOM
from fpga_gym_learners import Learner
from fpga_gym_tools.commands.record import play, random_policy
from fpga_gym_tools.replay import Step, legends
from fpga_gym_tools.replay.outcomes import Episode


def core_of(env_id, **keywords):
    return Configuration(*registry().envs[env_id], keywords).core


def zeros(core):
    return {field.name: np.zeros(field.shape, field.dtype) for field in core.design.state.fields()}


def test_every_built_in_env_has_a_sound_legend():
    for env_id in registry().envs.names():
        core = core_of(env_id)
        ActionCheck(core)
        assert core.legend().actions, env_id
        assert legends.shown(core.legend(), zeros(core), core.design.players, None)
        sides = legends.sides(core.legend(), zeros(core), core.design.players)
        assert bool(sides) == (core.has_winner or env_id == "Overcooked-v0"), env_id


@pytest.mark.parametrize(
    ("env_id", "allowed"),
    [
        ("CartPole-v1", "0 push left, 1 push right"),
        ("Breakout-v1", "0 wait, 1 left, 2 right"),
        ("Breakout-v0", "0 wait, 1 left, 2 up, 3 right, 4 down, 5 fire"),
        ("Go9x9-v0", "0 A9, 1 B9, ..., 80 J1, 81 pass"),
        ("MountainCarContinuous-v0", "force"),
    ],
)
def test_the_error_for_a_bad_action_names_the_actions(env_id, allowed):
    core = core_of(env_id)
    with pytest.raises(fpga_gym.Error, match=re.escape(f"not 999. The actions are: {allowed}")):
        ActionCheck(core)(np.full((1, *core.action_space().shape), 999), 1)


def test_packed_fields_are_unpacked_to_what_is_observed():
    env, legend = fpga_gym.make("SpaceInvaders-v0"), core_of("SpaceInvaders-v0").legend()
    env.reset(seed=0)
    for _ in range(14):
        obs = env.step(5)[0]
    shown = legend.unpack({name: column[0] for name, column in env.snapshot().state.items()})
    assert np.array_equal(shown["ranks"], obs[shown["top"] :][:4, :, 1])


def test_the_agents_colour_is_that_of_who_moved_first():
    for first, colours in ("agent", ("red", "yellow")), ("opponent", ("yellow", "red")):
        env = fpga_gym.make("ConnectFour-v0", first=first)
        env.reset(seed=0)
        assert core_of("ConnectFour-v0").legend().sides(env.snapshot().state) == colours


def state_of(env):
    return {name: column[0] for name, column in env.snapshot().state.items()}


@pytest.mark.parametrize(
    ("env_id", "episodes"), [("ConnectFour-v0", 8), ("Othello-v0", 12), ("Go9x9-v0", 2)]
)
def test_the_named_replies_make_the_same_game_between_two_players(env_id, episodes):
    env, twin = fpga_gym.make(env_id, seed=0), fpga_gym.make(env_id, players=2)
    legend, before, replies = core_of(env_id).legend(), None, set()
    for frame in play(env, random_policy(env, 0), episodes):
        after = state_of(env)
        if frame.step:
            twin.step(frame.step.action)
            reply = legend.reply(before, frame.step.action, after)
        else:
            twin.reset()
            reply = legend.reply(None, None, after)
        if reply:
            assert not state_of(twin)["over"]
            twin.step(legend.actions.index(reply))
        ours, theirs = legend.unpack(after), legend.unpack(state_of(twin))
        for name in ("over", *legend.sides(after)):
            assert np.array_equal(ours[name], theirs[name])
        before = after
        replies.add(reply)
    assert replies & {"", "pass"} == {"", *legend.actions} & {"", "pass"}


@pytest.mark.parametrize("env_id", ["ConnectFour-v0", "Othello-v0", "Go9x9-v0"])
def test_an_illegal_move_has_no_reply(env_id):
    env, legend = fpga_gym.make(env_id, seed=0), core_of(env_id).legend()
    frames = play(env, random_policy(env, 0), 9)
    mask = next(mask for frame in frames if not (mask := frame.info["action_mask"]).all())
    before = state_of(env)
    env.step(mask.argmin())
    assert legend.reply(before, mask.argmin(), state_of(env)) == ""


def test_a_reply_must_be_words():
    with pytest.raises(fpga_gym.Error, match="reply must give a string, not 3"):
        legends.reply(Legend(reply=lambda *_: 3), None, None, {})


def test_mini_rts_lists_both_sides_places_as_they_are_pictured():
    env = fpga_gym.make("MiniRTS-v0", seed=0, render_mode="rgb_array")
    env.reset()
    shown, picture = core_of("MiniRTS-v0").legend().unpack(state_of(env)), env.render()

    def pixels(place):
        return picture[shown[f"sides.{place}.y"] * ZOOM, shown[f"sides.{place}.x"] * ZOOM]

    assert np.array_equal(pixels("units.at")[:, 0], COLOURS)  # the bases
    assert np.array_equal(pixels("resource"), [GOLD, GOLD])
    base, site, *_ = np.stack([shown[f"sides.units.at.{axis}"][1] for axis in "xy"], -1)
    assert abs(base.astype(int) - site).sum() == 2 * CELL  # where red's barracks will be
    assert np.array_equal(shown["sides.units.at.x"] == 0, state_of(env)["sides.units.at.x"] == 0)


@pytest.mark.parametrize(
    ("env_id", "orders"), [("MiniRTS-v0", "build melee"), ("CaptureTheFlag-v0", "get")]
)
def test_a_scripts_reply_is_its_orders(env_id, orders):
    env, legend = fpga_gym.make(env_id, seed=0), core_of(env_id).legend()
    env.reset()
    before = state_of(env)
    env.step(0)
    assert legend.reply(None, None, before) == ""
    assert orders in legend.reply(before, 0, state_of(env)).split(", ")


@pytest.mark.parametrize(("algo", "forbidden"), [("n-step-q", -np.inf), ("actor-critic", 0)])
def test_an_agents_scores_keep_to_the_mask(algo, forbidden):
    learner, mask = Learner("Taxi-v4", algo, seed=0), np.array([[0, 1, 1, 0, 1, 0]], bool)
    scores = learner.scores([7], mask)
    assert np.array_equal(scores == forbidden, ~mask)
    assert scores.argmax() == learner.act([7], mask)[0]


@pytest.mark.parametrize(
    ("env_id", "rewards", "outcome"),
    [
        ("Othello-v0", 1, "The agent won after 2 steps."),
        ("Othello-v0", -1, "The agent lost after 2 steps."),
        ("Othello-v0", 0, "A draw after 2 steps."),
        ("Othello-v0", [-1, 1], "White won after 2 steps."),
        ("Othello-v0", [-1, 0], "Black lost after 2 steps."),
        ("Taxi-v4", -1000.5, "Terminated after 2 steps, with a return of -2,001."),
        (high_card.PATH, [1, -2], "Terminated after 2 steps, with returns of 2 and -4."),
    ],
)
def test_outcomes(env_id, rewards, outcome):
    core = core_of(env_id, **{"players": np.size(rewards)} if env_id == "Othello-v0" else {})
    steps = [Step(0, np.array(rewards), is_last, False) for is_last in (False, True)]
    assert Episode(core, ("black", "white"), steps).outcome() == outcome


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"actions": "abcde"}, "actions must be a list or tuple of names, not 'abcde'"),
        ({"actions": {"a"}}, "actions must be a list or tuple of names"),
        ({"actions": ["a", 1]}, "actions must be printable strings"),
        ({"actions": ["a\n"]}, "actions must be printable strings"),
        ({"actions": ["up", "Up"]}, "actions must differ, but two are 'up'"),
        ({"actions": ["-1"]}, "must be words, to tell them from the actions' numbers, not '-1'"),
        ({"actions": ["a"]}, "the legend names 1 actions, and MultiDiscrete"),
        ({"actions": [*"abcde"], "board": (2, 3)}, "no more cells than its 5 actions, not (2, 3)"),
        ({"board": 0}, "board must be (rows, columns)"),
        ({"values": ["a"]}, "values must be a dict"),
        ({"values": {"luck": [""]}}, "values['luck'] must be printable strings"),
        ({"values": {"lock": ["a"]}}, "'lock', which is not among the fields of integers: round,"),
        ({"ignored_ticks": "rounds.won"}, "not among the fields of one integer: round, luck"),
        ({"tally": "luck"}, "'luck', which is not among the fields with a number for each player"),
        ({"reply": "pass"}, "reply must be a function of the state"),
        ({"unpack": {}}, "unpack must be a function of the state"),
        ({"unpack": lambda state: None}, "unpack must give a dict of fields by name, not None"),
        ({"unpack": lambda state: {"a": "b"}}, "unpack must give numbers, but a is"),
        ({"unpack": lambda state: {"a": [0] * (state["round"] + 1)}}, "and then {'a': (2,)}"),
        ({"sides": ("a", "b")}, "sides must be a function of the state"),
        ({"sides": lambda state: ["a"]}, "sides must give 2 names, not ['a']"),
    ],
)
def test_a_faulty_legend_is_explained(given, message, add_plugin, tmp_path, capsys):
    @dataclasses.dataclass(frozen=True)
    class Faulty(high_card.HighCard):
        def legend(self):
            return Legend(**given)

    add_plugin(envs=[Faulty])
    assert main(["record", "HighCard-v0", "-o", str(tmp_path / "page.html")]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
