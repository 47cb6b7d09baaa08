"""`fpga-gym new`, `check` on what it writes, and the spaces that layouts imply."""

import contextlib
import re
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from support.python_rules import design_of

import fpga_gym
import fpga_gym_core as core
from fpga_gym.cli import main
from fpga_gym_tools.checking.rules import Comparison
from fpga_gym_tools.checking.stages import Check

GOAL = "    terminated = abs("


@pytest.fixture
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "Walk"]) == 0
    return tmp_path / "Walk/src/walk/__init__.py"


def findings(path, *edits):
    """Up to the stage `overflow`."""
    for old, new in edits:
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    found = {}
    for stage, finding in Check(str(path), "cpu", 800, {}).run():
        found[stage] = finding
        if stage == "overflow":
            break
    return found


def test_the_starter_is_clean_and_passes_its_own_test(walk):
    found = findings(walk)
    assert {finding.verdict for finding in found.values()} == {"ok"}
    assert found["overflow"].detail == "every value is proved to fit, and no operation can fail"
    runpy.run_path("Walk/tests/test_walk.py")["test_walking_towards_the_goal_reaches_it"]()


def test_an_edit_takes_effect_in_the_same_process(walk):
    for stride in (0.1, 0.2):
        env = fpga_gym.make(walk)
        env.reset(seed=0)
        assert env.step(1)[0][0] == pytest.approx(stride, abs=1e-4)
        walk.write_text(walk.read_text().replace("position + (", "position + 2 * ("))


def test_the_verilog_has_the_python_lines(walk, capsys):
    assert main(["check", "Walk", "--verilog"]) == 0
    assert (
        "// In __init__.py:20: state.position = min(max(moved, -1), 1)\n" in capsys.readouterr().out
    )
    assert main(["check", "CartPole-v1", "--verilog"]) == 1
    assert "is for rules in Python" in capsys.readouterr().err


def test_a_refusal_fails_lint(walk):
    (lint,) = findings(walk, (GOAL, f"    del action\n{GOAL}")).values()
    assert lint.verdict == "failed"
    assert lint.detail.startswith(f"{walk}:21: `del` takes only")


def test_lines_that_play_never_reaches(walk):
    unreached = "    if state.goal > 1.5:\n        state.goal = 0\n        state.position = 0\n"
    coverage = findings(walk, (GOAL, unreached + GOAL))["coverage"]
    assert coverage == ("warning", f"never reached: {walk}:22: state.goal = 0")


def test_a_field_that_overflows(walk):
    overflow = findings(walk, ("min(max(moved, -1), 1)", "moved * 1.5"))["overflow"]
    assert overflow.verdict == "failed"
    assert f"at {walk}:20: state.position holds -2 to 1.99998" in overflow.detail
    assert re.search(r"on action \d from the state position = -?1\.[2-9]", overflow.detail)


def test_a_field_too_coarse_to_change(walk):
    coarse = (
        ("goal=NUMBER", "goal=core.Fixed(8, frac=5)"),
        (GOAL, f"    state.goal *= 0.999\n{GOAL}"),
    )
    verdict, detail = findings(walk, *coarse)["overflow"]
    assert verdict == "warning"
    assert detail.startswith("state.goal moves in steps of 0.0312, which lost 9")


def test_variants_that_lack_their_comma(walk):
    walk.write_text(walk.read_text().replace("=0.85),)", "=0.85))"))
    with pytest.raises(core.DesignError, match=r"WalkEnv\.variants must be a tuple"):
        fpga_gym.make(walk)


def test_what_cpython_raises(walk):
    reference = findings(walk, (GOAL, f"    assert moved < 0.25, 'far'\n{GOAL}"))["reference"]
    assert reference.verdict == "failed"
    assert reference.detail.startswith(f"{walk}:21: AssertionError: far, at step")


def test_a_real_that_saturates(walk):
    saturating = ("[state.position, state.goal]", "[1 / (state.goal * 1e-6 + 1e-9), state.goal]")
    *_, last = findings(walk, saturating).values()
    assert last.verdict == "failed"
    assert "the rules went wrong in lane 0" in last.detail


def test_a_difference_from_cpython(walk):
    exact = ("import fpga_gym_core as core", "import fpga_gym_core as core\nTOLERANCE = 1e-12")
    reference = findings(walk, exact)["reference"]
    assert reference.verdict == "failed"
    assert "the core and CPython first differ at step 0" in reference.detail


def test_a_tie_at_a_threshold_is_no_difference(walk):
    lattice = ("abs(state.position - state.goal) < 0.125", "state.position * 0.7 >= 0.21")
    assert findings(walk, lattice)["reference"].verdict == "ok"


def test_the_first_releases_reference_compiles_unchanged(tmp_path, add_plugin):
    source = Path(__file__).with_name("envs") / "released_reference.py"
    number = core.Fixed(32, frac=16)

    @dataclass(frozen=True)
    class Lander(core.EnvCore):
        gravity: float = 1.6
        variants = (core.Variant("Lander-v0", max_episode_steps=200),)
        design = design_of(
            source.read_text(),
            tmp_path,
            state=core.Struct(height=number, speed=number),
            options=core.Struct(gravity=number),
            action=core.Float32()[1],
            obs=core.Float32()[2],
            reward=number,
        )

        def action_space(self):
            return spaces.Box(0, 1, (1,))

    add_plugin(envs=[Lander])
    with contextlib.closing(core.Batch("Lander-v0", 16, seed=0)) as batch:
        (comparison := Comparison(batch)).run(120)
    assert (comparison.tolerance, comparison.coverage.missed()) == (1e-3, [])


def env_with(tmp_path, **layouts):
    design = design_of("", tmp_path, state=core.Struct(x=core.Bool()), **layouts)
    return type("Env", (core.EnvCore,), {"design": design})()


@pytest.mark.parametrize(
    ("layout", "space"),
    [
        (core.Discrete(3), spaces.Discrete(3)),
        (core.Bool(), spaces.Discrete(2)),
        (core.Discrete(3)[2], spaces.MultiDiscrete([3, 3])),
        (core.Bool()[4], spaces.MultiBinary(4)),
    ],
)
def test_action_spaces_follow_from_layouts(layout, space, tmp_path):
    assert env_with(tmp_path, action=layout).action_space() == space


@pytest.mark.parametrize("layout", [core.UInt(2), core.Float32()[1]])
def test_an_action_space_that_does_not(layout, tmp_path):
    with pytest.raises(core.DesignError, match=r"Discrete\(n\), or define action_space"):
        env_with(tmp_path, action=layout).action_space()


def test_observation_spaces_follow_from_layouts(tmp_path):
    obs = core.Struct(room=core.Discrete(5), map=core.Bits(2, 3), wind=core.Int(3, np.int8)[2])
    expected = {
        "room": spaces.Discrete(5),
        "map": spaces.Box(0, 1, (2, 3), bool),
        "wind": spaces.Box(-4, 3, (2,), np.int8),
    }
    found = env_with(tmp_path, obs=obs).observation_space()
    assert [*found.items()] == [*expected.items()]


def test_restore_refuses_what_a_discrete_field_cannot_be():
    envs = fpga_gym.make_vec(Path(__file__).with_name("envs") / "taxi.py", 2)
    envs.reset(seed=0)
    snapshot = envs.snapshot()
    snapshot.state["row"][1] = 5
    with pytest.raises(core.InvalidValueError, match="from 0 to 4"):
        envs.restore(snapshot)
