"""Gymnasium's render modes over a batch's pictures."""

from typing import Any

import gymnasium
import numpy as np

from fpga_gym_core import Batch, BatchOwner
from fpga_gym_kit.extras import require

__all__ = ["OneLane", "Screen"]


class Screen:
    """Call `refresh` after every reset and step.

    In "human" mode, a window then shows lane 0. In a "*_list" mode, each lane keeps its frames
    since its last reset, until they are rendered.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._clock: Any = None
        self._actions: Any = None
        self._films: list[list[Any]] | None = None
        self.env_metadata: dict[str, Any] = {}  # where users may edit render_fps

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_clock": None}

    def metadata(self) -> dict[str, Any]:
        modes = [*self._batch.render_modes, *([self._batch.render_mode] if self._films_on else [])]
        return {"render_modes": modes, "render_fps": self._batch.core.render_fps}

    def render(self) -> list[Any] | None:
        """What each lane renders, or None in a mode that returns nothing."""
        if self._films_on:
            films, self._films = self._films, None
            return films or [[] for _ in range(self._batch.num_envs)]
        if self._batch.render_mode in ("rgb_array", "ansi"):
            return self._frames()
        if self._batch.render_mode is None:
            gymnasium.logger.warn('render() needs an env made with render_mode="rgb_array"')
        self.refresh()
        return None

    def refresh(self, actions: Any = None, mask: Any = None) -> None:
        """`actions` are those of a step, which text shows. Lanes outside `mask` held still."""
        if self._batch.render_mode is None or self._batch.render_mode == "rgb_array":
            return
        if self._batch.render_mode.startswith("ansi"):
            self._note(actions, mask)
        if self._batch.render_mode == "human":
            self._show()
        elif self._films_on:
            self._film(mask)

    def _note(self, actions: Any, mask: Any) -> None:
        before = self._actions
        if actions is not None:
            self._actions = self._batch.check_actions(actions, self._batch.num_envs).copy()
            if mask is not None and before is not None:
                held = ~np.asarray(mask)
                self._actions[held] = before[held]
        elif mask is None:
            self._actions = None

    @property
    def _films_on(self) -> bool:
        return str(self._batch.render_mode).endswith("_list")

    def _frames(self) -> list[Any]:
        lanes = range(self._batch.num_envs)
        if str(self._batch.render_mode).startswith("rgb_array"):
            return self._batch.draw(lanes)
        self._batch.observe()  # refuses lanes that have no episode
        saved = self._batch.snapshot()
        acted = (saved.lanes["elapsed"] > 0) & (self._actions is not None)
        return [
            self._batch.configuration.lane(lane).core.text(
                {name: column[lane] for name, column in saved.state.items()},
                self._actions[lane] if acted[lane] else None,
            )
            for lane in lanes
        ]

    def _film(self, mask: Any) -> None:
        frames, elapsed = self._frames(), self._batch.snapshot().lanes["elapsed"]
        self._films = self._films or [[] for _ in frames]
        for lane, film in enumerate(self._films):
            if mask is None or mask[lane]:
                if elapsed[lane] == 0:
                    film.clear()
                film.append(frames[lane])

    def _show(self) -> None:
        pygame = require("pygame", extra="render")
        picture = pygame.surfarray.make_surface(self._batch.draw([0])[0].swapaxes(0, 1))
        if self._clock is None or pygame.display.get_surface() is None:
            pygame.display.init()
            pygame.display.set_caption(self._batch.env_id)
            pygame.display.set_mode(picture.get_size())
            self._clock = pygame.time.Clock()
        pygame.display.get_surface().blit(picture, (0, 0))
        pygame.event.pump()
        self._clock.tick(self.env_metadata.get("render_fps", self._batch.core.render_fps))
        pygame.display.flip()

    def close(self) -> None:
        if self._clock is not None:
            require("pygame", extra="render").display.quit()
            self._clock = None


class OneLane(BatchOwner):
    """`render` and `close` of a library's env that is a single lane."""

    _screen: Screen

    def render(self) -> Any:
        frames = self._screen.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        self._batch.close()
        self._screen.close()
