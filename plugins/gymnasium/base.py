"""What the single env and the vector env share: seeds, metadata and a spec that stay true."""

import copy
import dataclasses
from typing import Any, Self

import numpy as np
from gymnasium.envs.registration import EnvSpec

from fpga_gym_core import NO_LIMIT, Batch, Configuration, InvalidTypeError, Results, Snapshot
from fpga_gym_kit.attributes import Attributes
from fpga_gym_kit.window import Screen

UNKNOWN_SEED = -1  # Gymnasium's mark


class Base(Attributes):
    spec: EnvSpec | None
    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._screen = Screen(batch)
        self.metadata = self._screen.metadata()

    def __copy__(self) -> Self:
        """A shallow copy would step the same lanes."""
        return copy.deepcopy(self)

    @property
    def metadata(self) -> dict[str, Any]:
        return self._screen.env_metadata

    @metadata.setter
    def metadata(self, metadata: dict[str, Any]) -> None:
        self._screen.env_metadata = metadata

    @property
    def np_random_seed(self) -> int:
        """The seed with which `reset` repeats this run."""
        if self._np_random_seed is None:
            self._note_seed(self._batch.first_seed())
        assert self._np_random_seed is not None
        return self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        """For wrappers to draw from. The lanes have their own streams, which setting it seeds."""
        if self._np_random is None:
            seed = self.np_random_seed
            self._np_random = np.random.default_rng(None if seed == UNKNOWN_SEED else seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise InvalidTypeError(f"np_random must be a numpy.random.Generator, not {generator!r}")
        self._batch.reseed(int(generator.integers(2**63)))
        self._np_random, self._np_random_seed = generator, UNKNOWN_SEED

    @property
    def _max_episode_steps(self) -> int:
        """Scripts set this, to change the limit of the TimeLimit wrapper that they expect."""
        return self._batch.configuration.max_episode_steps

    @_max_episode_steps.setter
    def _max_episode_steps(self, limit: int) -> None:
        self.configure(max_episode_steps=limit)

    def configure(self, **options: Any) -> None:
        """Changes the env's keywords, `max_episode_steps` or `frame_skip`, in mid-run."""
        before = self._batch.configuration
        super().configure(**options)
        self._follow(before)

    def _restore(self, saved: Snapshot) -> Results | None:
        before = self._batch.configuration
        results = self._batch.restore(saved)
        self._follow(before)
        self._np_random_seed = UNKNOWN_SEED
        return results

    def _note_seed(self, seed: Any) -> None:
        known = isinstance(seed, int | np.integer)
        self._np_random_seed = int(seed) if known else UNKNOWN_SEED
        if known:
            self._np_random = np.random.default_rng(seed)

    def _note_reset(self, seed: Any) -> None:
        if seed is not None or self._np_random_seed is None:
            self._note_seed(self._batch.first_seed() if seed is None else seed)

    def _follow(self, before: Configuration) -> None:
        """Brings what describes the env up to its options."""
        now, old = self._batch.configuration, before.options
        if now.core.render_fps != before.core.render_fps:
            self.metadata["render_fps"] = now.core.render_fps
        changes = {
            name: value
            for name, value in now.options.items()
            if value is not old[name] and (name in now.per_lane or value != old[name])
        }
        if self.spec is not None and changes:
            self.spec = dataclasses.replace(self.spec, kwargs=self.spec.kwargs | changes)
            if "max_episode_steps" in changes:
                self.spec = with_limit(self.spec, now)


def with_limit(spec: EnvSpec, configuration: Configuration) -> EnvSpec:
    limit, kwargs = configuration.max_episode_steps, dict(spec.kwargs)
    kwargs.pop("max_episode_steps", None)
    if "max_episode_steps" in configuration.per_lane:
        limit, kwargs["max_episode_steps"] = NO_LIMIT, configuration.per_lane["max_episode_steps"]
    elif limit == NO_LIMIT and configuration.variant.max_episode_steps:
        kwargs["max_episode_steps"] = NO_LIMIT  # to `make_vec`, a spec's None means the usual one
    return dataclasses.replace(
        spec, max_episode_steps=None if limit == NO_LIMIT else limit, kwargs=kwargs
    )
