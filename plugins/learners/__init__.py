"""Learners for any env. All but `es` and `q-table` need the `learners` extra."""

from typing import TYPE_CHECKING

from fpga_gym_kit.extras import on_first_use

if TYPE_CHECKING:
    from fpga_gym_learners.learner import Learner

__all__ = ["Learner"]
__getattr__ = on_first_use(__name__, "learners", Learner="learner")
