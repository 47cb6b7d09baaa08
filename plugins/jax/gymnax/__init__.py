"""Our envs under gymnax's ids and classes: `from fpga_gym_jax import gymnax`.

Any name that is not here is the installed gymnax's own.
"""

from typing import TYPE_CHECKING, Any

from fpga_gym_kit.extras import require

if TYPE_CHECKING:
    from fpga_gym_jax.gymnax.making import make, make_craftax_env_from_name, registered_envs

__all__ = ["make", "make_craftax_env_from_name", "registered_envs"]


def __getattr__(name: str) -> Any:
    return getattr(
        require(f"{__name__}.making" if name in __all__ else "gymnax", extra="jax"), name
    )
