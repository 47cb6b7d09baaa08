"""Asynchronous learners on a pool of envs. They need the `learners` extra."""

from typing import TYPE_CHECKING, Any

from fpga_gym_core.extras import require

if TYPE_CHECKING:
    from fpga_gym_learners.learner import Learner

__all__ = ["Learner"]


def __getattr__(name: str) -> Any:
    """Imports PyTorch on first use, since this package is imported along with `fpga_gym`."""
    if name in __all__:
        return getattr(require(f"{__name__}.learner", extra="learners"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
