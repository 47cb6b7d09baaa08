"""What the runners for one agent and for several share."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Mask, seeds
from fpga_gym_kit.extras import require
from fpga_gym_rllib import backend

require("torch", extra="rllib")  # RLlib imports without it, and fails much later

_EVALUATION_SEED_OFFSET = 1_000_000  # what RLlib adds to its own seed


class Runner:
    """It goes before one of RLlib's runners."""

    config: Any
    env: Any
    num_envs: int
    worker_index: Any
    _done_episodes_for_metrics: list[Any]
    _owed: NDArray[np.int64] | None = None  # each env's episodes still to end, in `sample`

    def sample(self, *, num_episodes: Any = None, **keywords: Any) -> Any:
        """Each env plays a fixed share of `num_episodes`: the first to end are the shortest."""
        stock: Any = super()
        if not num_episodes or self.env is None or backend.KEY not in self.config.env_config:
            return stock.sample(num_episodes=num_episodes, **keywords)
        self._owed = np.bincount(np.arange(num_episodes) % self.num_envs, minlength=self.num_envs)
        try:
            episodes = stock.sample(num_episodes=num_episodes, **keywords)
        finally:
            self._owed = None
        # The metrics keep a window of the last to end, which would be the longest.
        random.Random(0).shuffle(self._done_episodes_for_metrics)
        return episodes

    def _counted(self, ended: Mask) -> Mask:
        """An env that has played its share seems never to end again, so RLlib drops the rest."""
        if self._owed is not None:
            ended = ended & (self._owed > 0)
            self._owed -= ended
        return ended

    def _make_env_under(self, settings: dict[str, Any]) -> None:
        """The config is the runner's own copy. Later calls must find the user's settings in it."""
        stock: Any = super()
        before = {name: getattr(self.config, name) for name in settings}
        vars(self.config).update(settings)
        try:
            stock.make_env()
        finally:
            vars(self.config).update(before)

    def _batch_keywords(self) -> dict[str, Any]:
        config = self.config
        keywords = {k: v for k, v in config.env_config.items() if k not in backend.OWN_KEYS}
        if keywords.get("seed") is not None:
            offset = (self.worker_index or 0) + _EVALUATION_SEED_OFFSET * config.in_evaluation
            keywords["seed"] = (int(keywords["seed"]) + offset) % (seeds.MAX_SEED + 1)
        if self.worker_index:  # remote, with only the cores that Ray set aside for it
            keywords.setdefault("threads", max(int(config.num_cpus_per_env_runner), 1))
        return keywords

    def _has_filters(self) -> bool:
        """Whether the user has chosen convolutions, in either of the places that take them."""
        own = getattr(self.config._rl_module_spec, "model_config", None) or {}
        own = own if isinstance(own, dict) else vars(own)
        return bool(own.get("conv_filters") or self.config.model_config.get("conv_filters"))
