"""One lane of an env with several players, as a `pettingzoo.ParallelEnv`."""

from fpga_gym_pettingzoo.plugin import parallel_env

__all__ = ["parallel_env"]
