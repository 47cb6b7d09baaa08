"""What a card says that it holds, and the command that builds the same from today's sources."""

from typing import NamedTuple

from fpga_gym_core import Design
from fpga_gym_core.registry import registry
from fpga_gym_fpga.network.plan import shape_text


class Identity(NamedTuple):
    """A card's constant registers."""

    env: str  # the name of its design
    fingerprint: bytes
    lanes: int
    units: int
    bus_bits: int
    latency: int
    clock_khz: int
    version: int
    network: tuple[int, ...] = ()  # the width of each layer, if it has any
    own_words: int = 0  # of each lane's settings, if it was built with --per-lane
    fold: int = 0  # of its network, if it has one and says
    members: int = 0

    def installed(self) -> tuple[str, Design] | None:
        """The shortest id of its env, and that env's design, if a plugin has it."""
        envs = reversed(registry().envs.values())  # of CartPole-v0 and -v1, the later
        found = {v.id: env.design for env, v in envs if env.design.name == self.env}
        return min(found.items(), key=lambda item: len(item[0]), default=None)

    def extras(self) -> list[str]:
        """What it was built with beside the env, as `fpga-gym build` takes it."""
        policy = [f"--policy {shape_text(self.network)}"] if self.network else []
        policy += [f"--fold {self.fold} --members {self.members}"] * bool(self.fold)
        return policy + ["--per-lane"] * bool(self.own_words)

    def build_command(self, pci_ids: str | None, design: Design | None) -> str:
        """With ENV for an env that is named by its path, and BOARD for a board of the user's."""
        installed = self.installed()
        env = installed[0] if installed and design in (None, installed[1]) else "ENV"
        size = f"--units {self.units} --lanes {self.lanes}"
        return " ".join(["fpga-gym build", env, self._board(pci_ids), size, *self.extras()])

    def _board(self, pci_ids: str | None) -> str:
        """No register names the board, but each built-in one has PCI ids of its own."""
        from fpga_gym_fpga.project.board import board_names, load_board  # slow to import

        for board in map(load_board, board_names()):
            if board.pci_ids == pci_ids:
                mhz = self.clock_khz / 1000
                return f"--board {board.name}" + f" --clock-mhz {mhz:g}" * (mhz != board.clock_mhz)
        return "--board BOARD"
