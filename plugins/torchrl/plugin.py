"""Registers the library. TorchRL is imported on first use."""

from typing import Any

from fpga_gym_core import Library, hookimpl
from fpga_gym_kit.extras import require


class TorchRL(Library):
    name = "torchrl"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> Any:
        require("torchrl", extra="torchrl")
        from fpga_gym_torchrl.making import make_env

        return make_env(env_id, num_envs, **keywords)


@hookimpl
def fpga_gym_libraries() -> list[Library]:
    return [TorchRL()]
