"""The built-in envs, for tests that hold for every one."""

import fpga_gym
from fpga_gym_core.registry import registry

IDS = [
    env_id
    for env_id in fpga_gym.list_envs()
    if registry().envs[env_id].env.__module__.startswith("fpga_gym_hardware.")
]

# One id for each design: the last, which tends to use the most of it.
DESIGN_IDS = list({registry().envs[env_id].env.design: env_id for env_id in IDS}.values())


def design_of(env_id):
    return registry().envs[env_id].env.design
