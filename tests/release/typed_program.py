"""A user's program. `nox -s release` runs it, and checks it against the wheel with mypy."""

from pathlib import Path
from typing import assert_type

import gymnasium

import fpga_gym
import fpga_gym_core


def plain(envs: gymnasium.vector.VectorEnv[object, object, object]) -> int:
    return envs.num_envs


envs = fpga_gym.make_vec("CartPole-v1", 8, seed=0)
obs, infos = envs.reset()
obs, rewards, terminated, truncated, infos = envs.step(obs[:, 2] > 0)
envs.configure(frame_skip=2)
plain(envs)
assert_type(envs.runs_on, str)
assert_type(envs.snapshot(), fpga_gym.Snapshot).save(Path("saved.npz"))
envs.restore(fpga_gym.Snapshot.load("saved.npz"))
assert_type(fpga_gym.list_envs(), list[str])

with fpga_gym.make("Taxi-v4") as env:
    env.reset(seed=0)
    assert_type(env.step(0)[2], bool)

with fpga_gym.make_pool("CartPole-v1", num_envs=8, batch_size=4) as pool:
    batch = pool.recv()
    pool.send(batch.obs[:, 2] > 0, batch.env_ids)

assert_type(fpga_gym_core.Fixed(32, frac=16).bits, int)

# Under --strict, an ignore that hides no error is itself an error.
try:
    fpga_gym.make_vec("CartPole-v1", "many")  # type: ignore[call-overload]
except fpga_gym.Error as error:
    print(error)
