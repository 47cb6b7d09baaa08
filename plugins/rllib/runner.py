"""The env runner: the part that runs wherever Ray puts it."""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium import VectorizeMode
from numpy.typing import NDArray
from ray.rllib.connectors.env_to_module import AddObservationsFromEpisodesToBatch
from ray.rllib.env.env_runner import ENV_STEP_FAILURE
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.env.single_agent_episode import SingleAgentEpisode

from fpga_gym_core import seeds
from fpga_gym_kit.extras import require
from fpga_gym_rllib import backend, bulk, observations
from fpga_gym_rllib.masks import MaskedObservations

require("torch", extra="rllib")  # RLlib imports without it, and fails much later

_log = logging.getLogger("fpga_gym")

_EVALUATION_SEED_OFFSET = 1_000_000  # what RLlib adds to its own seed


class EnvRunner(SingleAgentEnvRunner):
    """RLlib's runner, which under `backend="fpga"` holds one batched env and samples in bulk."""

    _batched = False
    _bulk: bulk.BulkSampler | None = None
    _logged_obstacle: str | None = None
    _owed: NDArray[np.int64] | None = None  # each env's episodes still to end, in `sample`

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
        with _overridden(self.config, settings):
            super().make_env()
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

    def sample(self, *, num_episodes: Any = None, **keywords: Any) -> list[SingleAgentEpisode]:
        """Each env plays a fixed share of `num_episodes`: the first to end are the shortest."""
        if not num_episodes or self.env is None or backend.KEY not in self.config.env_config:
            return super().sample(num_episodes=num_episodes, **keywords)
        self._owed = np.bincount(np.arange(num_episodes) % self.num_envs, minlength=self.num_envs)
        try:
            episodes = super().sample(num_episodes=num_episodes, **keywords)
        finally:
            self._owed = None
        # The metrics keep a window of the last to end, which would be the longest.
        random.Random(0).shuffle(self._done_episodes_for_metrics)
        return episodes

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
        """An env that has played its share seems never to end again, so RLlib drops the rest."""
        results = super()._try_env_step(actions)  # type: ignore[no-untyped-call]
        if self._owed is None or results == ENV_STEP_FAILURE:
            return results
        seen, rewards, terminated, truncated, infos = results
        terminated, truncated = terminated & (self._owed > 0), truncated & (self._owed > 0)
        self._owed -= terminated | truncated
        return seen, rewards, terminated, truncated, infos

    def _log_once(self, obstacle: str | None) -> None:
        if obstacle not in (None, self._logged_obstacle):
            _log.warning("sampling with RLlib's slower stock loop, since %s", obstacle)
            self._logged_obstacle = obstacle

    def _batched_settings(self) -> dict[str, Any]:
        config = self.config
        env_id = backend.checked_id(config.env, config.env_config)
        keywords = {k: v for k, v in config.env_config.items() if k not in backend.OWN_KEYS}
        if keywords.get("seed") is not None:
            offset = (self.worker_index or 0) + _EVALUATION_SEED_OFFSET * config.in_evaluation
            keywords["seed"] = (int(keywords["seed"]) + offset) % (seeds.MAX_SEED + 1)
        if self.worker_index:  # remote, with only the cores that Ray set aside for it
            keywords.setdefault("threads", max(int(config.num_cpus_per_env_runner), 1))
        return {
            "env": env_id,
            "env_config": keywords,
            "gym_env_vectorize_mode": VectorizeMode.VECTOR_ENTRY_POINT,
        }

    def _has_filters(self) -> bool:
        """Whether the user has chosen convolutions, in either of the places that take them."""
        own = getattr(self.config._rl_module_spec, "model_config", None) or {}
        own = own if isinstance(own, dict) else vars(own)
        return bool(own.get("conv_filters") or self.config.model_config.get("conv_filters"))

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


@contextmanager
def _overridden(config: object, settings: dict[str, Any]) -> Iterator[None]:
    """The config is the runner's own copy. Later calls must find the user's settings in it."""
    before = {name: getattr(config, name) for name in settings}
    vars(config).update(settings)
    try:
        yield
    finally:
        vars(config).update(before)
