"""The learning curves of a run's seeds, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

from fpga_gym_learners.evaluation import Evaluation, summary


class Curves(NamedTuple):
    title: str
    interval: int  # between evaluations
    steps: int  # that each seed was to take
    of_seeds: dict[int, list[Evaluation]]

    def on_grid(self) -> Iterator[tuple[int, dict[int, Evaluation]]]:
        """Each point that all the seeds have, with their first evaluations from there on."""
        grids = {seed: self._grid(curve) for seed, curve in self.of_seeds.items()}
        for point in sorted(set.intersection(*map(set, grids.values())) - {0}):
            yield point, {seed: grid[point] for seed, grid in grids.items()}

    def across(self) -> list[Evaluation]:
        """At each point, the seeds' scores, as if each were one episode's."""
        return [
            summary(point, [result.score for result in results.values()])
            for point, results in self.on_grid()
        ]

    def _grid(self, curve: list[Evaluation]) -> dict[int, Evaluation]:
        grid = {it.steps - it.steps % self.interval: it for it in reversed(curve)}
        if curve and curve[-1].steps >= self.steps:
            return {at: it for at, it in grid.items() if at < self.steps} | {self.steps: curve[-1]}
        return grid
