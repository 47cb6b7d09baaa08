"""Every env beside its peers, through the public `step` with default settings."""

import fpga_gym
from fpga_gym.commands.bench import measure
from fpga_gym_core.terminal import print_table

# Ids that are another's core under other options, and so step at its speed.
REPEATS = {"CartPole-v0", "CliffWalking-v0", "MinAtar/Seaquest-v0", "Taxi-v3"}
TARGETS = {"gymnasium-numpy": 6, "envpool": 25, "gymnax": 3, "minatar": 25}


def row(env_id: str, num_envs: int, targets: dict[str, int]) -> list[str]:
    ours, *peers = measure(env_id, num_envs, targets, seconds=1)
    ratios = {
        peer.name: f"{peer.speedup:,.1f}x{'' if peer.speedup >= targets[peer.name] else ' MISSED'}"
        for peer in peers
    }
    rate = f"{ours.steps_per_second / 1e6:.1f}"
    return [env_id, f"{num_envs:,}", rate, *(ratios.get(name, "") for name in TARGETS)]


def main() -> None:
    rows = [row("CartPole-v1", 64, {"gymnasium-numpy": 8})]
    rows += [row(env_id, 4096, TARGETS) for env_id in fpga_gym.list_envs() if env_id not in REPEATS]
    headers = ["measured", "envs", "M steps/s", *TARGETS]
    print_table(headers, rows, numbers=headers[1:])


if __name__ == "__main__":
    main()
