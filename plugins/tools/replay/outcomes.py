"""Says who played an episode, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fpga_gym_core import EnvCore
from fpga_gym_tools.replay.frames import Step


@dataclass
class Episode:
    """`sides` has the legend's name for each of the design's players, or is empty."""

    core: EnvCore
    sides: Sequence[str]
    steps: list[Step] = field(default_factory=list)

    def names(self) -> list[str]:
        """A short name for each of the design's players."""
        count = self.core.design.players
        if self.sides:
            return [*self.sides]
        if self.core.signature.players > 1:
            return [f"player {n}" for n in range(count)]
        return ["agent", *["opponent"] * (count - 1)]

    def cast(self) -> str:
        if not self.sides:
            return ""
        if self.core.signature.players > 1:
            return " ".join(f"Player {n} is {side}." for n, side in enumerate(self.sides))
        agent, *others = self.sides
        return f"The agent is {agent}{', against ' * bool(others)}{' and '.join(others)}."

    def outcome(self) -> str:
        count = len(self.steps)
        after = f"after {count:,} step{'s' * (count != 1)}"
        if count and self.steps[-1].terminated:
            if self.core.has_winner:
                return f"{self._verdict()} {after}."
            return f"Terminated {after}, with {self._returns()}."
        why = "time limit" if count and self.steps[-1].truncated else "recording's frame limit"
        result = "no winner" if self.core.has_winner else self._returns()
        return f"Stopped by the {why} {after}, with {result}."

    def _verdict(self) -> str:
        rewards = np.ravel(self.steps[-1].reward)
        if not rewards.any():
            return "A draw"
        if len(rewards) == 1:
            return f"The agent {'won' if rewards[0] > 0 else 'lost'}"
        # A player may lose, as by an illegal move, without anyone's being rewarded.
        verb, chosen = ("won", rewards > 0) if rewards.max() > 0 else ("lost", rewards < 0)
        who = " and ".join(self.names()[player] for player in np.flatnonzero(chosen))
        return f"{who[:1].upper()}{who[1:]} {verb}"

    def _returns(self) -> str:
        start = np.zeros(self.core.signature.players)
        returns = [f"{total:,.7g}" for total in sum((step.reward for step in self.steps), start)]
        return f"{'returns' if len(returns) > 1 else 'a return'} of {' and '.join(returns)}"
