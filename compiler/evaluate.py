"""What each operator means, on Python integers. The back ends must agree with this file."""

from collections.abc import Callable, Mapping, Sequence

from fpga_gym_compiler.netlist import Constant, Netlist, Node, Op, Signal, mask, to_signed

_MEANINGS: dict[Op, Callable[..., int]] = {
    Op.NOT: lambda a: ~a,
    Op.AND: lambda a, b: a & b,
    Op.OR: lambda a, b: a | b,
    Op.XOR: lambda a, b: a ^ b,
    Op.ADD: lambda a, b: a + b,
    Op.SUB: lambda a, b: a - b,
    Op.MUX: lambda select, if_true, if_false: if_true if select else if_false,
    Op.UMUL: lambda a, b: a * b,
    Op.SMUL: lambda a, b: a * b,
    Op.DIV: lambda a, b: a // b if b else 0,
    Op.EQ: lambda a, b: a == b,
    Op.ULT: lambda a, b: a < b,
    Op.SLT: lambda a, b: a < b,
    Op.SHR: lambda a, places: a >> places,
}


def evaluate_node(node: Node, args: Sequence[int]) -> int:
    """A node's value, given the unsigned values of its arguments."""
    if node.op is Op.TABLE:
        return node.table[args[0]]
    if node.op is Op.SHL:
        return args[0] << min(args[1], node.width) & mask(node.width)
    if node.op in (Op.SMUL, Op.SLT):
        args = [to_signed(value, arg.width) for value, arg in zip(args, node.args, strict=True)]
    return _MEANINGS[node.op](*args) & mask(node.width)


def evaluate_signal(signal: Signal, values: Mapping[Node, int]) -> int:
    result = 0
    for run in reversed(signal.runs):
        if isinstance(run, Constant):
            bits = run.value
        else:
            bits = values[run.node] >> run.start
            bits = -(bits & 1) if run.repeated else bits
        result = result << run.width | bits & mask(run.width)
    return result


def evaluate(netlist: Netlist, inputs: Mapping[str, int]) -> dict[str, int]:
    """The outputs of a netlist that keeps no modules."""
    values: dict[Node, int] = {}
    for node in netlist.nodes():
        if node.op is Op.INPUT:
            values[node] = inputs[node.name] & mask(node.width)
        else:
            values[node] = evaluate_node(node, [evaluate_signal(arg, values) for arg in node.args])
    return {name: evaluate_signal(signal, values) for name, signal in netlist.outputs.items()}
