"""Under `gymnasium.make`, whose wrapper has a time limit that the env cannot see."""

import gymnasium
import pytest

import fpga_gym
from fpga_gym_gymnasium import registered

PENDULUM = "FPGA/Pendulum-v1"


@pytest.fixture(autouse=True)
def nothing_said_yet():
    registered._warn_once.cache_clear()


def steps(env):
    env.reset(seed=0)
    return next(step for step in range(1, 999) if env.step([0.0])[3])


def test_the_usual_limit_counts_ticks():
    assert steps(gymnasium.make(PENDULUM, frame_skip=4)) == 50
    assert gymnasium.make("FPGA/MiniRTS-v0").unwrapped.max_episode_steps == 30_000
    env = gymnasium.make(PENDULUM)
    for skip in (4, 2, 1):
        env.unwrapped.frame_skip = skip
        assert steps(env) == 200 // skip


def test_a_given_limit_counts_steps_and_a_frame_skip_says_so_once(caplog):
    assert steps(gymnasium.make(PENDULUM, 300)) == 300
    assert not caplog.text
    assert [steps(gymnasium.make(PENDULUM, n, frame_skip=4)) for n in (30, 300)] == [30, 50]
    assert caplog.text.count("counts steps, and can only end episodes sooner") == 1


def test_configure_cannot_outlast_the_wrapper():
    env = gymnasium.make(PENDULUM)
    for limit in (201, -1):
        with pytest.raises(ValueError, match="would still end episodes after 200 steps"):
            env.unwrapped.configure(max_episode_steps=limit)
    env.unwrapped.configure(frame_skip=2, max_episode_steps=300)
    assert steps(env) == 150
    with pytest.raises(ValueError, match="would still end episodes after 200 steps"):
        env.unwrapped.configure(frame_skip=1)


def test_a_snapshot_has_the_usual_limit_and_shortens_no_other(caplog):
    wrapped, plain = (
        gymnasium.make(PENDULUM, 300),
        fpga_gym.make("Pendulum-v1", max_episode_steps=9),
    )
    saved = wrapped.unwrapped.snapshot()
    assert "has the usual time limit, 200" in caplog.text
    for env in wrapped, plain:
        env.unwrapped.restore(saved)
    assert (steps(wrapped), steps(plain)) == (300, 200)


def test_a_step_after_the_end_repeats_it_with_a_warning():
    env = gymnasium.make("FPGA/FrozenLake-v1", is_slippery=False)
    env.reset()
    env.unwrapped.s = 14
    assert env.step(2)[:4] == (15, 1, True, False)
    with pytest.warns(UserWarning, match="the episode has ended"):
        assert env.step(0)[:4] == (15, 0, True, False)
    env.close()
    with pytest.raises(fpga_gym.Error, match="closed"):
        env.step(0)
