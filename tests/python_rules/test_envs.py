"""CartPole, Pendulum and Taxi in Python: as Gymnasium has them, and the same on every device."""

import contextlib
import hashlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import fpga_gym
from fpga_gym_core import Batch
from fpga_gym_tools.checking.play import compare_devices, play
from fpga_gym_tools.checking.rules import Comparison

FOLDER = Path(__file__).with_name("envs")
OPTIONS = {"cartpole": {}, "pendulum": {}, "taxi": {"is_rainy": True, "fickle_passenger": True}}
# Of 100 seeded steps. They change only if the compiler chooses other formats, which it must not.
EPISODES = {
    "cartpole": "7f7c284a66a730e3",
    "pendulum": "4dc81946ea98a139",
    "taxi": "d70a61d32e43b214",
}

each_env = pytest.mark.parametrize("name", OPTIONS)


def batch(name, runs_on="cpu"):
    made = Batch(FOLDER / f"{name}.py", 16, runs_on=runs_on, seed=0, **OPTIONS[name])
    return contextlib.closing(made)


@each_env
def test_it_agrees_with_cpython(name):
    with batch(name) as envs:
        (comparison := Comparison(envs)).run(100)
    assert comparison.tolerance < 1e-4


@each_env
def test_sim_equals_cpu(name):
    with batch(name) as cpu, batch(name, "sim") as sim:
        compare_devices(cpu, sim, 250)


@each_env
def test_seeded_episodes_stay_the_same(name):
    envs = fpga_gym.make_vec(FOLDER / f"{name}.py", 16, **OPTIONS[name])
    digest = hashlib.sha256(envs.reset(seed=0)[0].tobytes())
    space, rng = envs.single_action_space, np.random.RandomState(0)
    for _ in range(100):
        actions = rng.uniform(-3, 3, (16, 1)) if space.shape else rng.randint(space.n, size=16)
        digest.update(b"".join(part.tobytes() for part in envs.step(actions)[:3]))
    assert digest.hexdigest()[:16] == EPISODES[name]


def taxi_state(state):
    return ((state["row"] * 5 + state["column"]) * 5 + state["passenger"]) * 4 + state[
        "destination"
    ]


@pytest.mark.parametrize(
    ("name", "env_id", "attribute", "value"),
    [
        ("cartpole", "CartPole-v1", "state", lambda state: np.array([*state.values()])),
        ("pendulum", "Pendulum-v1", "state", lambda state: np.array([*state.values()][:2])),
        ("taxi", "Taxi-v4", "s", taxi_state),
    ],
)
def test_a_step_is_gymnasiums(name, env_id, attribute, value):
    reference = gymnasium.make(env_id).unwrapped
    with contextlib.closing(Batch(FOLDER / f"{name}.py", 16, seed=0)) as envs:
        for step in play(envs, 60):
            for lane in np.flatnonzero(~step.resets):
                reference.reset()
                state = {field: values[lane] for field, values in step.before.state.items()}
                setattr(reference, attribute, value(state))
                expected = reference.step(step.actions[lane])[:3]
                found = [step.outcome[key][lane] for key in ("obs", "reward", "terminated")]
                np.testing.assert_allclose(np.hstack(found), np.hstack(expected), atol=3e-5)
