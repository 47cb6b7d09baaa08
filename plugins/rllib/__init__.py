"""RLlib on batched envs: set `env_config={"backend": "fpga"}`, then call `adapt(config)`."""

from fpga_gym_core.extras import require as _require

# Before the imports below, which would fail with a traceback from inside Ray.
_require("torch", extra="rllib")
_require("ray.rllib", extra="rllib")

from fpga_gym_rllib.config import adapt  # noqa: E402
from fpga_gym_rllib.runner import EnvRunner  # noqa: E402

__all__ = ["EnvRunner", "adapt"]
