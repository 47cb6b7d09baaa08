"""What the benchmarks share."""

import gymnasium
import platformdirs

CACHE = platformdirs.user_cache_path("fpga-gym-benchmarks")  # of what peers compile

# One id for each core that Gymnasium has a version of.
GYMNASIUM_IDS = [
    "CartPole-v1",
    "Acrobot-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
    "Pendulum-v1",
    "Blackjack-v1",
    "CliffWalking-v1",
    "FrozenLake-v1",
    "Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3",
]
MINATAR_IDS = ["Asterix-v1", "Breakout-v1", "Freeway-v1", "Seaquest-v0", "SpaceInvaders-v1"]
BOARD_IDS = ["ConnectFour-v0", "Othello-v0", "Go9x9-v0", "2048-v0"]
STRATEGY_IDS = ["MiniRTS-v0", "CaptureTheFlag-v0", "TowerDefense-v0"]
GRIDS = ["DoorKey-8x8", "FourRooms", "Dynamic-Obstacles-8x8", "MultiRoom-N6"]
# The last release cannot be asked for these.
UNRELEASED_IDS = ["Craftax-Classic-Symbolic-v1", "Overcooked-v0", "Hanabi-v0"]
UNRELEASED_IDS += [f"MiniGrid-{name}-v0" for name in GRIDS]
# One for each set of rules.
EVERY_ID = [*GYMNASIUM_IDS, *MINATAR_IDS, *BOARD_IDS, *STRATEGY_IDS, *UNRELEASED_IDS]
