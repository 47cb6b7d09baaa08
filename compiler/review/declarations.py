"""What the sources declare. Yosys keeps only the widths."""

from collections import defaultdict
from typing import Any

from fpga_gym_compiler.front.tree import Tree


def port_types(tree: Tree, top: str) -> dict[str, Any]:
    return {port.name: port.type for port in tree.tops[top].portList}


def angles(tree: Tree) -> dict[str, int]:
    """For each signal's name, a mask of the bits declared as `angle_t`, which wrap by design."""
    masks = defaultdict[str, int](int)
    for signal in tree.find("Symbol.Variable", "Symbol.Net"):
        masks[signal.name] |= _angle_bits(signal.type)
    return dict(masks)


def _angle_bits(declared: Any) -> int:
    plain, bits = declared.canonicalType, 0
    if declared.name == "angle_t":
        return int((1 << plain.bitWidth) - 1)
    if plain.isArray and (element := _angle_bits(plain.elementType)):
        starts = range(0, plain.bitstreamWidth, plain.elementType.bitstreamWidth)
        return sum(element << start for start in starts)
    for member in plain if plain.isStruct else ():
        bits = bits << member.type.bitstreamWidth | _angle_bits(member.type)
    return bits
