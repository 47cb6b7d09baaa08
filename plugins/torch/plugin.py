"""Registers the library. torch is imported on first use."""

from typing import Any

from fpga_gym_core import Library, hookimpl
from fpga_gym_kit.extras import require


class Torch(Library):
    name = "torch"

    def make_vec(self, env_id: str, num_envs: int, /, **keywords: Any) -> Any:
        return require("fpga_gym_torch.env", extra="torch").make_vec(env_id, num_envs, **keywords)


@hookimpl
def fpga_gym_libraries() -> list[Library]:
    return [Torch()]
