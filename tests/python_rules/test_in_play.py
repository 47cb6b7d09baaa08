"""Rules that go wrong in play raise, with the line and the lane, wherever they run."""

import re
from pathlib import Path

import jax
import numpy as np
import pytest
from support.python_rules import compile_ticks, design_of

import fpga_gym
import fpga_gym_jax
from fpga_gym_compiler.python import translate
from fpga_gym_core import DesignError, Fixed, Float32, Struct
from fpga_gym_core.registry import registry

LEDGE = Path(__file__).with_name("envs") / "ledge.py"
LANES = 300  # more than a block of the kernel's

each_device = pytest.mark.parametrize("runs_on", ["cpu", "sim"])


def goes_wrong(function, where):
    lines = LEDGE.read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if text.endswith(f"# {function}"))
    return pytest.raises(DesignError, match=f"in {where}, at {re.escape(str(LEDGE))}:{line}: ")


def actions(**by_lane):
    chosen = np.ones(LANES, int)
    for lane, action in by_lane.items():
        chosen[int(lane[1:])] = action
    return chosen


def started(runs_on, **keywords):
    envs = fpga_gym.make_vec(LEDGE, LANES, runs_on=runs_on, **keywords)
    envs.reset(seed=0)
    return envs


@each_device
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_field_that_overflows_stops_its_lane_until_a_reset(runs_on, mode):
    with started(runs_on, autoreset_mode=mode) as envs:
        envs.step(actions(_277=3))
        for _ in range(2):
            with goes_wrong("tick", "lane 277"):
                envs.step(actions(_277=3))
        envs.reset()
        obs, rewards, *_ = envs.step(actions())
        assert set(obs) == {6}
        assert set(rewards) == {1}


@each_device
def test_a_fault_in_the_middle_of_a_frame_skip(runs_on):
    with started(runs_on, frame_skip=4) as envs, goes_wrong("tick", "lane 9"):
        envs.step(actions(_9=2))


@each_device
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_an_automatic_reset_raises_in_the_step_that_makes_it(runs_on, mode):
    with started(runs_on, autoreset_mode=mode) as envs:
        envs.configure(divisor=0)
        if mode == "NextStep":
            envs.step(actions(_31=0))
        with goes_wrong("reset", "lane 31"):
            envs.step(actions(_31=0))
        with goes_wrong("reset", "lane 0"):
            envs.reset()


@each_device
def test_the_last_observation_of_an_episode_is_watched(runs_on):
    keywords = {"autoreset_mode": "SameStep", "max_episode_steps": 1, "offset": 5}
    with started(runs_on, **keywords) as envs, goes_wrong("observe", "lane 4"):
        envs.step(actions(_4=3))


@each_device
def test_a_restored_state_is_watched(runs_on):
    with started(runs_on, offset=5) as envs:
        saved = envs.snapshot()
        saved.state["place"][8] = 4
        with goes_wrong("observe", "lane 8"):
            envs.restore(saved)


def test_lanes_that_run_in_groups_can_be_reset_after_a_fault():
    with started("cpu", frame_skip=fpga_gym.per_lane(1 + np.arange(LANES) % 2)) as envs:
        with goes_wrong("tick", "lane 5"):
            envs.step(actions(_5=3))
        assert set(envs.reset()[0]) == {5}


def test_in_doubles():
    envs = fpga_gym.make_vec(LEDGE, 3, library="sb3", frame_skip=2)
    envs.reset()
    with goes_wrong("tick", "lane 2"):
        envs.step(np.array([1, 1, 3]))


def test_in_the_pool():
    with fpga_gym.make_pool(LEDGE, 8, 4, frame_skip=2) as pool:

        def play():
            for _ in range(4):
                ids = pool.recv().env_ids
                pool.send(np.where(ids == 6, 3, 0), ids)

        with goes_wrong("tick", "the group whose lane 0 is env 4: .* in lane 2"):
            play()


def walker():
    """It always takes action 3."""
    return fpga_gym.Policy([(np.zeros((4, 13)), np.arange(4.0))])


@each_device
def test_in_evaluate(runs_on):
    with goes_wrong("tick", "episode 0"):
        fpga_gym.evaluate(LEDGE, walker(), 5, runs_on=runs_on)
    with goes_wrong("reset", "episode 0"):
        fpga_gym.evaluate(LEDGE, walker(), 5, runs_on=runs_on, divisor=0)


@pytest.mark.parametrize("runs_on", ["cpu", "sim"])
def test_in_a_search(runs_on):
    with started(runs_on) as envs, goes_wrong("tick", r"(a simulation|lane \d+)"):
        fpga_gym.search(envs, 20, seed=0)


@pytest.mark.parametrize("kernel", [True, False])
def test_in_jax_the_reward_is_nan_and_a_snapshot_raises(kernel):
    env, params = fpga_gym_jax.make(LEDGE, kernel=kernel, frame_skip=2)
    keys = jax.random.split(jax.random.key(0), 3)
    _, state = jax.vmap(env.reset)(keys)
    for chosen in ([1, 3, 0], [1, 0, 0]):
        _, state, rewards, done, _ = jax.vmap(env.step)(keys, state, np.array(chosen))
        np.testing.assert_array_equal(rewards, [2, np.nan, 1])
        assert done.tolist() == [False, False, True]
    with goes_wrong("tick", "lane 1"):
        env.snapshot(state, params)


def test_every_built_in_env_is_proved_safe():
    designs = {registry().envs[env_id][0].design for env_id in fpga_gym.list_envs()}
    faults = {design.name: translate(design).faults for design in designs if design.rules}
    assert len(faults) >= 10
    assert not any(faults.values())


# Each expression of x, the values at which it must raise, and some at which it must not.
REALS = [
    ("1 / x", [0, 2**-16], [2**-14, -3]),
    ("min(1 / abs(x), 5)", [0], [2**-16, 1]),
    ("max(0.0001 / abs(x), 5)", [0, 2**-16], [1]),
    ("math.exp(x)", [10.5], [10.25, -15]),
    ("1 / (1 + math.exp(-x))", [], [-15, 15]),
    ("math.sqrt(x)", [-0.001], [0, 2]),
    ("math.sqrt(1 - x * 0.1 * 10 * x)", [1.001], [1, -1]),
    ("math.log(x)", [0, -1], [2**-16]),
    ("math.acos(x)", [1.01], [1]),
    ("x**0.3", [-1], [0, 1]),
    ("x % x", [0], [0.5]),
    ("action[0]", [15], [0.5]),
    ("min(max(action[0], -1), 1)", [], [15, -15]),
]


def test_reals_raise_outside_their_domain_and_where_saturating_matters(tmp_path):
    designs = []
    for number, (expression, _, _) in enumerate(REALS):
        tick = f"def tick(state, action): x = state.x; state.y = {expression}; return 0, False"
        source = f"import math\n{tick}\ndef reset(): pass\ndef observe(): return 0"
        state = Struct(y=Fixed(40, frac=16), x=Fixed(32, frac=16))
        designs.append(design_of(source, tmp_path, f"r{number}", state=state, action=Float32()[1]))
    for compiled, (expression, wrong, right) in zip(
        compile_ticks(designs, tmp_path), REALS, strict=True
    ):
        values = np.array([*wrong, *right], np.float32)
        given = np.rint(values * 2**16).astype(int) % 2**32
        found = compiled.tick(state=given, action=(values * 1e4).view(np.uint32))
        stops = [fault != 0 for fault in found.get("fault", [0] * len(values))]
        assert stops == [True] * len(wrong) + [False] * len(right), expression
