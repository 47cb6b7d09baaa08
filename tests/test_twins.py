"""Envs that a library runs side by side never play the same episodes unasked."""

import copy
import multiprocessing
from functools import partial

import gymnasium
import pytest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv
from torchrl.collectors import MultiSyncCollector
from torchrl.envs import ParallelEnv, SerialEnv

import fpga_gym

SAME = "would play the same episodes"

single = partial(fpga_gym.make, "CartPole-v1")
batch = partial(fpga_gym.make_vec, "CartPole-v1", 2, library="torchrl")

pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|ERROR)")


def differ(first, second):
    return bool((first != second).all())


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_gymnasiums_vectorisers_refuse_one_seed_for_all(mode):
    keywords = {"vector_kwargs": {"context": "fork"}} if mode == "async" else {}
    make = partial(gymnasium.make_vec, "FPGA/CartPole-v1", 2, mode, seed=0, **keywords)
    refused, seeded = make(), make()
    with pytest.raises(fpga_gym.Error, match=SAME):
        refused.reset()
    assert differ(*seeded.reset(seed=0)[0])
    for envs in refused, seeded:
        envs.close()


def test_copies_of_a_seeded_env_are_refused():
    with pytest.raises(fpga_gym.Error, match=SAME):
        DummyVecEnv([partial(copy.deepcopy, single(seed=0))] * 2).reset()


def test_sb3s_make_vec_env_seeds_each_env_itself():
    assert differ(*make_vec_env("FPGA/CartPole-v1", 2, env_kwargs={"seed": 0}).reset())


def test_one_seed_may_serve_other_options_and_other_vectorisers():
    makers = [partial(single, seed=0, length=length) for length in (0.5, 1.0)]
    first, second = (gymnasium.vector.SyncVectorEnv(makers) for _ in range(2))
    assert (first.reset()[0] == second.reset()[0]).all()


def start_of_seed_0(barrier, starts):
    try:
        starts.put(single(seed=0).reset()[0].tolist())
    except fpga_gym.Error as error:
        starts.put(str(error))
    barrier.wait(60)


def test_the_processes_of_a_sweep_may_share_a_seed():
    context = multiprocessing.get_context("fork")
    barrier, starts = context.Barrier(2), context.Queue()
    runs = [context.Process(target=start_of_seed_0, args=(barrier, starts)) for _ in range(2)]
    for run in runs:
        run.start()
    assert [starts.get(timeout=60) for _ in runs] == [single(seed=0).reset()[0].tolist()] * 2
    for run in runs:
        run.join()


def test_a_serial_env_refuses_one_seed_until_it_is_seeded():
    env = SerialEnv(2, partial(batch, seed=0))
    with pytest.raises(fpga_gym.Error, match=SAME):
        env.rollout(2)
    env.set_seed(0)
    assert differ(*env.rollout(2)["observation"])


def test_a_parallel_env_keeps_a_seed_for_each_worker():
    env = ParallelEnv(2, [partial(batch, seed=seed) for seed in (0, 1)], mp_start_method="fork")
    starts = env.rollout(2)["observation"][:, :, 0]
    env.close()
    assert starts[1].equal(batch(seed=1).reset()["observation"])


def test_a_parallel_env_refuses_copies_of_an_env_that_has_played(capfd):
    played = batch()
    played.rollout(2)
    env = ParallelEnv(2, lambda: played, mp_start_method="fork")
    with pytest.raises((RuntimeError, EOFError)):
        env.rollout(2)
    assert SAME in capfd.readouterr().err


def test_a_collector_refuses_one_seed_for_all_its_workers(capfd):
    collector = MultiSyncCollector([partial(batch, seed=0)] * 2, frames_per_batch=8)
    try:
        with pytest.raises(RuntimeError):
            collector.next()
    finally:
        collector.shutdown(raise_on_error=False)
    assert SAME in capfd.readouterr().err
