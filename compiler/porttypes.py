"""The declared types of top modules' ports, from slang's dump of its syntax tree."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

_INTEGERS = {"byte": 8, "shortint": 16, "int": 32, "integer": 32, "longint": 64}


class Number(NamedTuple):
    bits: int
    signed: bool


class Packed(NamedTuple):
    element: "Type"
    length: int
    ascending: bool


class Members(NamedTuple):
    members: dict[str, "Type"]


class Unpacked(NamedTuple):
    pass


Type = Number | Packed | Members | Unpacked | None
"""None is a type that says nothing of its contents, such as a union."""


def port_types(log: str) -> dict[str, dict[str, Type]]:
    """For each top module, the type of each port. `log` is that of `read_slang --dump-ast`."""
    aliases: dict[str, str] = {}

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("kind") in ("TypeAlias", "EnumType"):
            aliases[str(node["addr"])] = node.get("target") or node["baseType"]
        return node

    decoder = json.JSONDecoder(object_hook=note, strict=False)
    root, _ = decoder.raw_decode(log, log.index('\n{\n  "name": "$root"') + 1)
    return {
        top["name"]: {
            port["name"]: _Parser(port["type"], aliases).type()
            for port in top["body"].get("members", ())
            if port["kind"] == "Port"
        }
        for top in root["members"]
        if top["kind"] == "Instance"
    }


def width(declared: Type) -> int | None:
    match declared:
        case Number(bits):
            return bits
        case Packed(element, count):
            return (each := width(element)) and each * count
        case Members(members):
            widths = [width(member) for member in members.values()]
            return sum(filter(None, widths)) if all(widths) else None
    return None


class _Parser:
    """Reads such text as `struct packed{logic signed[3:0] x;9482 pkg::cell_t[7:0] row;}pkg::s`."""

    def __init__(self, text: str, aliases: Mapping[str, str]) -> None:
        self._text, self._aliases = text, aliases

    def type(self) -> Type:
        result: Type = None
        if alias := self._take(r"(\d+) [^\s\[]+?(?=\$\[|[\s\[]|$)"):
            result = _Parser(self._aliases.get(alias[1], ""), self._aliases).type()
        elif compound := self._take(r"(struct|union)( packed)?[^{]*\{"):
            members = self._members()
            result = Unpacked() if not compound[2] else members if compound[1] == "struct" else None
        elif vector := self._take(r"(?:logic|bit|reg)( signed)?((?:\[[^]]*\])*)"):
            *outer, (bits, ascending) = _dimensions(vector[2]) or [(1, False)]
            if outer or ascending:  # its sign, if any, is that of the whole
                result = _packed(Packed(Number(1, False), bits, ascending), outer)
            else:
                result = Number(bits, bool(vector[1]))
        elif integer := self._take(rf"({'|'.join(_INTEGERS)})\b( unsigned)?"):
            result = Number(_INTEGERS[integer[1]], not integer[2])
        else:
            self._take(r"enum\{[^}]*\}[^\s\[]*|\w+")
        packed = self._take(r"(\[[^]]*\])+")
        result = _packed(result, _dimensions(packed[0] if packed else ""))
        return Unpacked() if self._take(r"\$\[\S*") else result

    def _members(self) -> Members:
        members = {}
        while self._text and not self._take(r"\}[^\s\[]*"):
            declared, name = self.type(), self._take(r" ?([^;]*);?")
            members[name[1] if name else ""] = declared
        return Members(members)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.match(pattern, self._text):
            self._text = self._text[found.end() :]
        return found


def _dimensions(text: str) -> list[tuple[int, bool]]:
    ranges = [(int(left), int(right)) for left, right in re.findall(r"(-?\d+):(-?\d+)", text)]
    return [(abs(left - right) + 1, left < right) for left, right in ranges]


def _packed(element: Type, dimensions: list[tuple[int, bool]]) -> Type:
    for count, ascending in reversed(dimensions):
        element = Packed(element, count, ascending)
    return element
