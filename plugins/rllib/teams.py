"""The env runner for multi-agent configs."""

from typing import Any

import numpy as np
from ray.rllib.callbacks.utils import make_callback
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from fpga_gym_core import Batch
from fpga_gym_kit import players
from fpga_gym_rllib import backend, observations
from fpga_gym_rllib.base import Runner
from fpga_gym_rllib.games import Encode, Games


class MultiAgentRunner(Runner, MultiAgentEnvRunner):
    """RLlib's runner, which under `backend="fpga"` holds one batch of games."""

    def make_env(self) -> None:
        config, env_config = self.config, self.config.env_config
        if not backend.is_fpga(env_config):
            self._make_env_under({"env_config": backend.stock_keywords(env_config)})
            return
        if self.env is not None:
            self.env.close()
        env_id = backend.checked_id(config.env, env_config, several=True)
        keywords = players.for_several(env_id, self._batch_keywords())
        batch = Batch(env_id, config.num_envs_per_env_runner, **keywords)
        encode = env_config.get(backend.ENCODE) or self._as_floats(batch)
        self.env = Games(batch, encode, backend.wants_masks(env_config), self._counted)
        self.num_envs, self._needs_initial_reset = batch.num_envs, True
        context = EnvContext(env_config, self.worker_index, num_workers=config.num_env_runners)
        make_callback(
            "on_environment_created",
            callbacks_objects=self._callbacks,
            callbacks_functions=config.callbacks_on_environment_created,
            kwargs={
                "env_runner": self,
                "metrics_logger": self.metrics,
                "env": self.env,
                "env_context": context,
            },
        )

    def _as_floats(self, batch: Batch) -> Encode:
        seen, _ = players.spaces_of(batch.core, 0)
        encode: Any = np.asarray
        if connector := observations.connector_for(seen, self._has_filters()):
            connector.input_observation_space = seen
            encode = observations.batched(connector)
        return encode  # type: ignore[no-any-return]
