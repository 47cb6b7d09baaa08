"""What scripts that were written for TorchRL's `GymEnv` do."""

import pytest
import torch
from support.catalogue import DESIGN_IDS
from torchrl.collectors import Collector
from torchrl.envs import GymEnv, StepCounter, check_env_specs

import fpga_gym


def make(env_id="CartPole-v1", num_envs=1, **keywords):
    return fpga_gym.make_vec(env_id, num_envs, library="torchrl", **{"seed": 3} | keywords)


def rollout(env, steps=12):
    torch.manual_seed(0)
    return env.rollout(steps, break_when_any_done=False)


def assert_equal(found, expected):
    torch.testing.assert_close(found.to_dict(), expected.to_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("frame_skip", [1, 3])
def test_gym_env_takes_our_ids(frame_skip):
    env = GymEnv("fpga_gym:FPGA/Pendulum-v1", frame_skip=frame_skip, g=3.0)
    native = make("Pendulum-v1", batch_size=[], frame_skip=frame_skip, g=3.0)
    env.set_seed(3)
    native.reset()  # as GymEnv does to take a seed
    torch.testing.assert_close(rollout(env).to_dict(), rollout(native).to_dict())


@pytest.mark.parametrize("frame_skip", [1, 4])
def test_gym_env_has_the_usual_time_limit(frame_skip):
    ours, stock = (
        GymEnv(f"{prefix}Pendulum-v1", frame_skip=frame_skip) for prefix in ("FPGA/", "")
    )
    assert len(ours.rollout(300)) == len(stock.rollout(300)) == 200 // frame_skip


def test_gym_env_counts_a_given_limit_in_ticks():
    assert len(GymEnv("FPGA/Pendulum-v1", frame_skip=4, max_episode_steps=240).rollout(99)) == 60


def test_a_collector_goes_on_after_an_evaluation_on_its_gym_env():
    env = GymEnv("FPGA/CartPole-v1")
    collector = Collector(env, env.rand_action, frames_per_batch=4, total_frames=4)
    last = env.rollout(500)["next"][-1]
    (steps,) = [steps["next"] for steps in collector]
    assert_equal(steps[0], last.set("reward", torch.zeros(1)))
    assert steps["reward"][1:].all()


def test_gym_env_from_pixels():
    steps = rollout(GymEnv("FPGA/CartPole-v1", from_pixels=True), 2)
    assert steps["next", "pixels"].shape == (2, 400, 600, 3)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_an_unbatched_env_is_one_lane(env_id, categorical):
    keywords = {"max_episode_steps": 5, "categorical_action_encoding": categorical}
    env = make(env_id, batch_size=[], **keywords)
    assert_equal(rollout(env), rollout(make(env_id, **keywords))[0])
    check_env_specs(env.append_transform(StepCounter()))


def test_an_unbatched_env_has_the_shapes_of_gym_env():
    ours = make(batch_size=torch.Size(), render_mode="rgb_array")
    assert ours.specs == GymEnv("CartPole-v1").specs
    ours.reset()
    assert ours.render().shape == (400, 600, 3)


@pytest.mark.parametrize("batch_size", [[], [2, 2], 4, "4"])
def test_other_batch_sizes_are_refused(batch_size):
    with pytest.raises(fpga_gym.Error, match=r"batch_size must be \[num_envs\]"):
        make(num_envs=4, batch_size=batch_size)


def test_an_env_goes_on_after_a_collector_has_closed_it():
    env = make(num_envs=2).append_transform(StepCounter())
    for _ in range(2):
        collector = Collector(env, env.rand_action, frames_per_batch=8, total_frames=8)
        assert [steps.numel() for steps in collector] == [8]
        collector.shutdown()
        assert env.is_closed
    env.set_seed(3)
    assert_equal(rollout(env), rollout(make(num_envs=2).append_transform(StepCounter())))


@pytest.mark.parametrize("method", ["step", "step_and_maybe_reset"])
def test_under_torch_compile(method):
    def play(wrap):
        env = make(num_envs=2, max_episode_steps=2)
        env.set_seed(4)
        taken = wrap(env.reset)().set("action", torch.tensor([[0, 1]] * 2))
        step = wrap(lambda: getattr(env, method)(taken))
        step()
        step()
        return taken

    assert_equal(play(lambda call: torch.compile(call, backend="eager")), play(lambda call: call))
