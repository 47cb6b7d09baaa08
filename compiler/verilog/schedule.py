"""Gives each node a stage: as few stages as the clock allows, then fewer bits carried."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fpga_gym_compiler.netlist import Netlist, Node, Op
from fpga_gym_compiler.verilog.targets import Timing
from fpga_gym_compiler.verilog.tidy import bits_read


@dataclass(frozen=True)
class Schedule:
    """Stage `n` works on the inputs of `n` clocks ago. The outputs are read in stage `latency`."""

    netlist: Netlist
    stages: Mapping[Node, int]  # each node comes after its arguments
    ready: Mapping[Node, int]  # the first stage that may read a node
    static: Collection[Node]  # once ready, these hold their value
    latency: int


def schedule(netlist: Netlist, timing: Timing, static_inputs: Collection[str]) -> Schedule:
    reads = {node: bits_read(node.args) for node in netlist.nodes()}
    static = {netlist.inputs[name] for name in static_inputs}
    waits = {node: 0 if node in static else timing.registers_after(node) for node in reads}
    for node, sources in reads.items():
        if node.op is not Op.INPUT and static.issuperset(sources):
            static.add(node)
    stages = _earliest(reads, waits, timing)
    outputs = bits_read(netlist.outputs.values())
    latency = max((stages[node] + max(waits[node], 1) for node in outputs), default=1)

    carried = _Carried(stages, static)
    carried.read(outputs, latency)
    for node, sources in reads.items():
        carried.read(sources, stages[node])
    # The last moment at which each node may finish: a stage, and the time left in it.
    deadlines = dict.fromkeys(reads, (latency - 1, timing.budget))
    for node in reversed(reads):
        last, time = deadlines[node]
        if time < timing.delay(node) or waits[node]:
            last, time = last - max(waits[node], 1), timing.budget
        if node not in static and node.op is not Op.INPUT:
            stages[node] = carried.postpone(node, reads[node], last)
        start = (time if stages[node] == last else timing.budget) - timing.delay(node)
        for source in reads[node]:
            deadlines[source] = min(deadlines[source], (stages[node], start))
    ready = {node: stage + waits[node] for node, stage in stages.items()}
    return Schedule(netlist, stages, ready, static, latency)


def _earliest(
    reads: Mapping[Node, Collection[Node]], waits: Mapping[Node, int], timing: Timing
) -> dict[Node, int]:
    stages: dict[Node, int] = {}
    finishes: dict[Node, tuple[int, int]] = {}
    for node, sources in reads.items():
        stage, time = max((finishes[source] for source in sources), default=(0, 0))
        delay = timing.delay(node)
        if time + delay > timing.budget:
            stage, time = stage + 1, 0
        stages[node] = stage
        finishes[node] = (stage + waits[node], 0) if waits[node] else (stage, time + delay)
    return stages


class _Carried:
    """Which bits of each node must reach each stage."""

    def __init__(self, stages: Mapping[Node, int], static: Collection[Node]) -> None:
        self._stages = stages
        self._static = static
        self._bits: dict[Node, dict[int, int]] = defaultdict(lambda: defaultdict(int))

    def read(self, sources: Mapping[Node, int], stage: int) -> None:
        for source, bits in sources.items():
            reaching = self._bits[source]
            for earlier in range(stage, self._stages[source], -1):
                if reaching[earlier] & bits == bits:
                    break
                reaching[earlier] |= bits

    def postpone(self, node: Node, sources: Mapping[Node, int], last: int) -> int:
        """The stage, up to `last`, beyond which its arguments cost more to carry than it does."""
        moving = {source: bits for source, bits in sources.items() if source not in self._static}
        stage = self._stages[node]
        while stage < last:
            extra = sum(
                (bits & ~self._bits[s][stage + 1]).bit_count() for s, bits in moving.items()
            )
            if extra > self._bits[node][stage + 1].bit_count():
                break
            stage += 1
        self.read(moving, stage)
        return stage
