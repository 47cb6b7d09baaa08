"""One lane of an env with several players, as PettingZoo's `AECEnv` or `ParallelEnv`."""

from fpga_gym_pettingzoo.plugin import env, parallel_env

__all__ = ["env", "parallel_env"]
