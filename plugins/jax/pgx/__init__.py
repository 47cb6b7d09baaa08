"""Our games under Pgx's ids and classes: `from fpga_gym_jax import pgx`.

Any name that is not here is the installed Pgx's own.
"""

from typing import TYPE_CHECKING, Any

from fpga_gym_kit.extras import require

if TYPE_CHECKING:
    from fpga_gym_jax.pgx.env import available_envs, make

__all__ = ["available_envs", "make"]


def __getattr__(name: str) -> Any:
    return getattr(require(f"{__name__}.env" if name in __all__ else "pgx", extra="pgx"), name)
