"""Each stage of `fpga-gym check` finds the fault that it is for."""

import json
import re

import pytest

from fpga_gym.cli import main
from fpga_gym_core import Batch
from fpga_gym_cpu.device import CpuDevice, CpuLanes
from fpga_gym_hardware.netlists import reviewed
from fpga_gym_tools.checking.overflow import find_overflows

REWARD = "reward = terminated ? number(1) : number(-0.01);"


@pytest.fixture
def check(project, capsys):
    """Gives each stage that did not pass, as "verdict: detail"."""

    def run(*flags, runs_on="cpu"):
        device = ["--runs-on", runs_on] if runs_on else []
        status = main(["check", "Walk", "--json", "--steps", "400", *device, *flags])
        stages = json.loads(capsys.readouterr().out)["stages"]
        assert status == any(stage["verdict"] == "failed" for stage in stages.values())
        if runs_on == "cpu":
            stages.pop("device", None)
        return {
            n: "{verdict}: {detail}".format(**s) for n, s in stages.items() if s["verdict"] != "ok"
        }

    return run


def test_a_new_env_passes_and_lacking_verilator_is_no_failure(check, monkeypatch):
    assert check() == {}
    monkeypatch.setattr(
        "fpga_gym_fpga.verilate.shutil.which", lambda name: name != "verilator" or None
    )
    assert check(runs_on=None)["device"].startswith("skipped: sim needs Verilator")
    assert check(runs_on="sim")["device"].startswith("failed: sim needs Verilator")


def test_a_default_frame_skip_is_no_fault(project, check):
    project.edit("__init__.py", ("reward_threshold=0.85", "keywords={'frame_skip': 2}"))
    assert check() == {}


def test_the_verilog_and_its_reference_may_tell_the_time(project, check):
    ports = "input logic [30:0] elapsed, time_limit,\n    output"
    project.edit(
        "walk.sv",
        ("output fixed_t   reward", f"{ports} fixed_t reward"),
        (REWARD, "reward = 32'(signed'({1'b0, time_limit - elapsed})) * 50_000_000 >>> 16;"),
        ("output logic [1:0][31:0] obs", f"{ports} logic [1:0][31:0] obs"),
        (".value(state.goal)", ".value(32'(elapsed) * 32'(time_limit))"),
    )
    project.edit(
        "reference.py",
        ("options, action)", "options, action, elapsed, time_limit)"),
        ("(1 if terminated else -0.01)", "(time_limit - elapsed) * 50_000_000 / 2**32"),
        ("observe(state)", "observe(state, elapsed, time_limit)"),
        ("state.goal]", "elapsed * time_limit / 2**16]"),
    )
    assert check("--set", "max_episode_steps=9") == {}
    assert "overflows on the way to reward" in check()["overflow"]


def test_a_fault_in_the_verilog_ends_the_check(project, check):
    project.edit("walk.sv", (REWARD, ""))
    assert list(check()) == ["lint"]


def test_dropped_bits_are_a_warning(project, check):
    project.edit("walk.sv", ("uniform(random,", "uniform({8'd0, random},"))
    assert re.match(r"warning: .*walk.sv:30: .*truncates from 32 to 24 bits$", check()["lint"])


def test_a_reference_that_disagrees(project, check):
    project.edit("reference.py", ("options.speed if action", "2 * options.speed if action"))
    assert re.match(
        r"failed: the core and the reference first differ at step 1, in lane \d+, on action 1 from "
        r"the state position = 0, goal = \S+\n  next.position: 0.25 from the core, 0.5 from",
        check("--set", "speed=0.25")["reference"],
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("uniform(-1, 1)", "uniform(0, 1)"), "step 0, in lane 0, on a reset .*\n  next.goal: "),
        (("-0.01", "-0.02"), r"\n  reward: -0.0099\d+ from the core, -0.02 from"),
        (("[state.position, state.goal]", "[state.goal, state.position]"), r"\n  obs: \[0, "),
        (("state.position = 0.0", "state.place = 0.0"), "next.place: None from the core"),
        (("options.speed if", "options.pace if"), "reference.py:12: AttributeError.*at step 1"),
    ],
)
def test_other_faults_of_a_reference(project, check, edit, message):
    project.edit("reference.py", edit)
    assert re.search(message, check()["reference"])


def test_an_observation_that_leaves_its_space_late(project, check):
    project.edit("__init__.py", ("Box(-1, 1, (2,))", "Box(*np.float32([[-0.45, -1], [1, 1]]))"))
    project.edit("__init__.py", ("from gymnasium", "import numpy as np\nfrom gymnasium"))
    assert re.match(r"failed: the observation \[-0.5.* is outside Box", check()["gymnasium"])


def test_a_device_that_disagrees(check, add_plugin):
    class Drifting(CpuLanes):
        runs_on, calls = "drifting", 0

        def run(self, *arguments):
            results, records = super().run(*arguments), self.read()
            self.calls += 1
            records[-1, 5] += self.calls == 4  # the last place of `goal`
            self.write(records)
            return results

        def try_run(self, *arguments):
            return None

    class Device(CpuDevice):
        name, auto_rank = "drifting", None

        def open(self, request):
            return Drifting(request, "baseline")

    add_plugin(devices=[Device()])
    first, second = check(runs_on="drifting")["device"].splitlines()
    assert first.startswith("failed: cpu and drifting first differ at step 3, in lane 15, on ")
    ours, theirs = re.fullmatch(
        r"  next.goal: (\S+) from cpu, (\S+) from drifting", second
    ).groups()
    assert float(theirs) - float(ours) == pytest.approx(2**-16, rel=1e-3)


def test_overflow_is_named_only_where_it_reaches_an_output(project):
    arithmetic = """
    big = fixed_mul(number(30000), state.position * 4, FRAC);
    narrow = 17'(state.position + state.goal);
    guarded = state.position == 0 ? state.position * 100000 : 0;
    turn = state.position * 100000;
    reward = big ^ 32'(narrow) ^ guarded ^ turn ^ ratio;"""
    declarations = """fixed_t moved, distance, big, guarded, ratio;
  angle_t turn;
  logic signed [16:0] narrow;
  fixed_div #(.SHIFT(FRAC)) per (.a(state.goal), .b(state.position), .quotient(ratio));"""
    project.edit("walk.sv", (REWARD, arithmetic), ("fixed_t moved, distance;", declarations))
    batch = Batch("./Walk", 256, seed=0)
    design = batch.core.design
    found = find_overflows(batch, reviewed(design), calls=50)
    assert sorted(re.sub(r".*walk.sv:|, first at step \d+, .*", "", line) for line in found) == [
        "33: the fixed_div per saturates",
        "43: a product overflows on the way to big",
        "56: a sum of 17 bits overflows on the way to narrow",
    ]


def overflows(project, *edits):
    """With a count of 3 unsigned bits in the state, which starts at 0."""
    project.edit("__init__.py", ("goal=NUMBER)", "goal=NUMBER, count=core.UInt(3))"))
    project.edit(
        "walk.sv",
        ("fixed_t goal;", "fixed_t goal; logic [2:0] count;"),
        ("assign next.position = 0;", "assign next.position = 0, next.count = 0;"),
        *edits,
    )
    batch = Batch("./Walk", 64, seed=0)
    found = find_overflows(batch, reviewed(batch.core.design), calls=20)
    return [re.sub(r".*walk.sv:\d+: |, first at step \d+, .*", "", line) for line in found]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("if (state.count < 7) next.count = 3'(int'(state.count) + 1);", []),
        ("next.count = 3'(int'(state.count) + 1);", ["3 bits overflows on the way to next.count"]),
        ("next.count = 3'(int'(state.count) - 1);", ["3 bits overflows on the way to next.count"]),
        ("next.count = state.count + 3'($unsigned(8'(200 - int'(action))) > 8'd9);", []),
        ("next.count = state.count + 3'(8'(200 - int'(action)) > 8'sd9);", ["8 bits overflows"]),
    ],
)
def test_overflow_is_judged_by_the_sign_that_a_result_is_read_with(project, statement, expected):
    found = overflows(project, ("next = state;", f"next = state; {statement}"))
    assert len(found) == len(expected)
    assert all(part in line for part, line in zip(expected, found, strict=True))


def test_the_librarys_own_arithmetic_is_no_overflow_but_saturating_is(project):
    instances = """fixed_t moved, distance, a, b, c, d, e, f;
  fixed_atan2 heading (.y(state.goal), .x(state.goal), .result(a));
  fixed_exp #(.FRAC(FRAC), .RESULT_FRAC(29)) fits (.value(state.goal), .result(b));
  fixed_exp #(.FRAC(FRAC - 4)) grows (.value(state.goal), .result(c));
  fixed_log logarithm (.value(state.goal), .result(d));
  fixed_tanh #(.FRAC(FRAC - 4)) squash (.value(state.goal), .result(e));
  random_normal noise (.draw(state.goal), .result(f));"""
    edits = ("fixed_t moved, distance;", instances), (REWARD, "reward = a ^ b ^ c ^ d ^ e ^ f;")
    assert overflows(project, *edits) == ["the fixed_exp grows saturates"]


def test_an_angle_may_wrap_inside_a_struct_but_its_neighbour_may_not(project):
    pose = "struct packed {angle_t turn; fixed_t way;} pose;\n  fixed_t moved, distance;"
    products = "pose = {state.goal * 100001, state.goal * 100003}; reward = pose.turn ^ pose.way;"
    edits = ("fixed_t moved, distance;", pose), (REWARD, products)
    assert overflows(project, *edits) == ["a product overflows on the way to pose"]
    project.edit("walk.sv", ("state.goal * 100003", "state.goal"))
    batch = Batch("./Walk", 64, seed=0)
    assert find_overflows(batch, reviewed(batch.core.design), calls=20) == []
