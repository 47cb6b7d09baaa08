"""Registers the engine. ale-py is imported on first use."""

import re
from typing import Any, ClassVar

from gymnasium.vector import VectorEnv

from fpga_gym_core import Engine, hookimpl
from fpga_gym_kit.extras import require


class Ale(Engine):
    name = "ale-py"
    scoring: ClassVar[dict[str, Any]] = {"reward_clipping": False, "episodic_life": False}

    def claims(self, env_id: str) -> bool:
        return re.fullmatch(r"ALE/\w+-v\d+", env_id) is not None

    def open(self, env_id: str, num_envs: int, /, **keywords: Any) -> VectorEnv[Any, Any, Any]:
        require("ale_py", extra="atari")
        from fpga_gym_atari.games import open_games

        return open_games(env_id, num_envs, keywords)


@hookimpl
def fpga_gym_engines() -> list[Engine]:
    return [Ale()]
