"""TorchRL's transforms and collectors around the env."""

from functools import partial

import pytest
import torch
from support.catalogue import DESIGN_IDS, design_of
from torchrl import envs
from torchrl.collectors import Collector, MultiSyncCollector

import fpga_gym

LANES = 6

make = partial(fpga_gym.make_vec, num_envs=LANES, library="torchrl")


def rollout(env, steps=30):
    torch.manual_seed(0)
    return env.rollout(steps, break_when_any_done=False)


# Overcooked's cooks see the time limit come.
@pytest.mark.parametrize("env_id", [it for it in DESIGN_IDS if it != "Overcooked-v0"])
def test_a_step_counter_resets_lanes_as_the_time_limit_does(env_id):
    transforms = envs.Compose(envs.StepCounter(11), envs.RewardSum(), envs.InitTracker())
    ticking = partial(make, env_id, seed=1, frame_skip=1)
    counted = envs.TransformedEnv(ticking(max_episode_steps=-1), transforms)
    expected = rollout(ticking(max_episode_steps=11))
    found = rollout(counted)
    if design_of(env_id).reads_time_limit:  # Craftax's infos tell of an end that it knows of
        infos = [field.name for field in design_of(env_id).info.fields()]
        expected = expected.exclude(*infos, *(("next", name) for name in infos))
    assert (found.select(*expected.keys(True, True)) == expected).all()
    assert found["is_init"][:, 1:].equal(found["next", "done"][:, :-1])
    envs.check_env_specs(counted)


def test_torchrls_frame_skip_equals_the_keyword():
    skipping = make("CartPole-v1", seed=1).append_transform(envs.FrameSkipTransform(3))
    assert (rollout(skipping) == rollout(make("CartPole-v1", seed=1, frame_skip=3))).all()


@pytest.mark.parametrize("categorical", [False, True])
def test_action_mask_keeps_taxi_from_illegal_moves(categorical):
    taxi = partial(make, "Taxi-v3", seed=1, categorical_action_encoding=categorical)
    masked = taxi(max_episode_steps=7).append_transform(envs.ActionMask())
    assert rollout(masked)["next", "reward"].min() == -1
    assert rollout(taxi())["next", "reward"].min() == -10


@pytest.mark.parametrize("env_id", DESIGN_IDS)
def test_a_collector_gives_whole_trajectories(env_id):
    env = make(env_id, max_episode_steps=7)
    collector = Collector(env, frames_per_batch=10 * LANES, total_frames=20 * LANES)
    steps = torch.cat([batch.clone() for batch in collector], dim=1)
    collector.load_state_dict(collector.state_dict(), strict=False)
    collector.shutdown()
    going_on, ids = ~steps["next", "done"][:, :-1, 0], steps["collector", "traj_ids"]
    assert going_on.equal(ids[:, 1:] == ids[:, :-1])
    assert not going_on.all()
    for key in env.observation_keys:
        assert steps[key][:, 1:][going_on].equal(steps["next"][key][:, :-1][going_on])


def test_envs_from_one_creator_have_streams_of_their_own():
    creator = envs.EnvCreator(partial(make, "CartPole-v1"))
    assert (creator().reset()["observation"] != creator().reset()["observation"]).all()


def test_a_collector_in_two_processes():
    makers = [partial(make, "CartPole-v1", seed=0)] * 2  # which set_seed overrides
    collector = MultiSyncCollector(makers, frames_per_batch=60 * LANES, cat_results="stack")
    try:
        collector.set_seed(5)
        batch = collector.next()
    finally:
        collector.shutdown()
    assert batch.shape == (2, LANES, 30)
    assert batch["next", "done"].any()
    starts = batch["observation"][:, :, 0]
    assert starts[0].equal(make("CartPole-v1", seed=5).reset()["observation"])
    assert (starts[0] != starts[1]).all()
