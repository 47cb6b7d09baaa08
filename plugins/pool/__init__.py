"""Groups of envs that step while their caller thinks. `fpga_gym.make_pool` makes a `Pool`."""

from fpga_gym_pool.arrival import Arrival, History
from fpga_gym_pool.pool import Pool

__all__ = ["Arrival", "History", "Pool"]
