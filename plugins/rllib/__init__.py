"""RLlib on batched envs: set `env_config={"backend": "fpga"}`, then call `adapt(config)`."""

from typing import TYPE_CHECKING

from fpga_gym_kit.extras import on_first_use

if TYPE_CHECKING:
    from fpga_gym_rllib.config import adapt
    from fpga_gym_rllib.runner import EnvRunner
    from fpga_gym_rllib.teams import MultiAgentRunner

__all__ = ["EnvRunner", "MultiAgentRunner", "adapt"]
__getattr__ = on_first_use(
    __name__, "rllib", EnvRunner="runner", MultiAgentRunner="teams", adapt="config"
)
