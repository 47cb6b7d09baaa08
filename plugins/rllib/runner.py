"""The env runner: the part that runs wherever Ray puts it."""

import logging
from typing import Any

from gymnasium import VectorizeMode
from ray.rllib.connectors.env_to_module import AddObservationsFromEpisodesToBatch
from ray.rllib.env.env_runner import ENV_STEP_FAILURE
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

from fpga_gym_rllib import backend, bulk, observations
from fpga_gym_rllib.base import Runner
from fpga_gym_rllib.masks import MaskedObservations

_log = logging.getLogger("fpga_gym")


class EnvRunner(Runner, SingleAgentEnvRunner):
    """RLlib's runner, which under `backend="fpga"` holds one batched env and samples in bulk."""

    _batched = False
    _bulk: bulk.BulkSampler | None = None
    _logged_obstacle: str | None = None

    @property
    def samples_in_bulk(self) -> bool:
        """False under another backend, or if the config needs the stock runner's loop."""
        return self._batched and bulk.obstacle(self) is None

    def make_env(self) -> None:
        env_config = self.config.env_config
        self._batched = backend.is_fpga(env_config)
        settings = {}
        if self._batched:
            settings = self._batched_settings()
            self._log_once(bulk.untested_ray())  # here, since that Ray may never call `_sample`
        elif backend.KEY in env_config:
            settings = {"env_config": backend.stock_keywords(env_config)}
        self._make_env_under(settings)
        if backend.wants_masks(env_config):
            listed: Any = self.env  # RLlib's own wrapper, which must stay outermost
            listed.env = MaskedObservations(listed.env, self._has_filters())
        if self._batched and self.num_envs == 1 and not self.config.in_evaluation:
            _log.warning(
                "this env runner has only one env, so batching gains nothing. "
                "Try config.env_runners(num_envs_per_env_runner=256)."
            )

    def make_module(self) -> None:
        # Under either backend, so that the two train and evaluate one and the same model.
        if self._wants_plain_floats():
            pipeline: Any = self._env_to_module
            space = pipeline.observation_space
            if connector := observations.connector_for(space, self._has_filters()):
                pipeline.insert_before(AddObservationsFromEpisodesToBatch, connector)
        super().make_module()  # type: ignore[no-untyped-call]

    def get_metrics(self) -> dict[str, Any]:
        if self._batched and not bulk.untested_ray():
            # Logging an episode costs more than sampling it, and these would leave the window.
            done = self._done_episodes_for_metrics
            unseen = slice(-max(self.config.metrics_num_episodes_for_smoothing, 1))
            for episode in done[unseen]:
                self._ongoing_episodes_for_metrics.pop(episode.id_, None)
            del done[unseen]
        return super().get_metrics()

    def _sample(self, *arguments: Any, **keywords: Any) -> list[SingleAgentEpisode]:
        # Asked each time, since connectors and callbacks can be added to a live runner.
        if self.samples_in_bulk:
            return self._sample_in_bulk(*arguments, **keywords)
        if self._batched:
            self._log_once(bulk.obstacle(self))
        if self._bulk is not None:
            self._bulk, keywords["force_reset"] = None, True
        return super()._sample(*arguments, **keywords)

    def _sample_in_bulk(
        self,
        *,
        num_timesteps: int | None = None,
        num_episodes: int | None = None,
        explore: bool,
        random_actions: bool = False,
        force_reset: bool = False,
    ) -> list[SingleAgentEpisode]:
        restart = force_reset or num_episodes is not None or self._needs_initial_reset
        if restart or self._bulk is None:
            self._bulk = bulk.BulkSampler(self)
        return self._bulk.sample(num_timesteps, num_episodes, explore, random_actions)

    def _try_env_step(self, actions: Any) -> Any:
        results = super()._try_env_step(actions)  # type: ignore[no-untyped-call]
        if self._owed is None or results == ENV_STEP_FAILURE:
            return results
        seen, rewards, terminated, truncated, infos = results
        counted = self._counted(terminated | truncated)
        return seen, rewards, terminated & counted, truncated & counted, infos

    def _log_once(self, obstacle: str | None) -> None:
        if obstacle not in (None, self._logged_obstacle):
            _log.warning("sampling with RLlib's slower stock loop, since %s", obstacle)
            self._logged_obstacle = obstacle

    def _batched_settings(self) -> dict[str, Any]:
        env_id = backend.checked_id(self.config.env, self.config.env_config, several=False)
        return {
            "env": f"FPGA/{env_id.replace('/', '-')}",
            "env_config": self._batch_keywords(),
            "gym_env_vectorize_mode": VectorizeMode.VECTOR_ENTRY_POINT,
        }

    def _wants_plain_floats(self) -> bool:
        """A module or a catalog of the user's own gets the observations as they are."""
        config, spec = self.config, self.config._rl_module_spec
        return bool(
            backend.KEY in config.env_config
            and config.add_default_connectors_to_env_to_module_pipeline
            and self._env_to_module.observation_space is not None
            and not any(
                getattr(spec, name, None)
                for name in ("module_class", "catalog_class", "rl_module_specs")
            )
        )
