"""Reading and writing through a chain of indices and attributes, as in `state.cars[i].x`.

An index that is known only at run time stands for every element that it might reach.
"""

import operator
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, EnumType
from types import BuiltinMethodType, MethodType
from typing import Any, NamedTuple

import numpy as np

from fpga_gym_compiler.python import constants, integers, numpy_scalars, packing
from fpga_gym_compiler.python.graph import Graph, Node, Number, Refusal
from fpga_gym_compiler.python.memory import CONSTANT, WHOLE_LIST, Memory, christen
from fpga_gym_compiler.python.values import (
    Box,
    Choice,
    List,
    Maybe,
    Method,
    Mixed,
    NumpyScalar,
    Record,
    Row,
    Stored,
    Token,
    Unknown,
    clock,
    integer,
    is_constant,
    is_list,
    is_number,
    is_sequence,
    misfit,
    number,
)
from fpga_gym_core import checks

_NO_KEY = "KeyError: the dict has no such key"
_MOST_SLOTS = 2**18  # as many as the largest state has bits


class Attribute(NamedTuple):
    name: str


Step = Any
"""An `Attribute`, an index, a slice or a dict's key."""


class _Reach(NamedTuple):
    """The slots that a chain might end at, each a holder and a step, and which of them it does."""

    slots: list[tuple[Any, Step]]
    index: Number
    axes: Sequence[
        tuple[Number, int]
    ] = ()  # each index that varies and its count, if none is a key


def load(memory: Memory, root: Any, steps: Sequence[Step]) -> Any:
    g = memory.graph
    root, steps = _settled(memory, root, steps)
    if _is_stored(root, steps[0]):
        return memory.storage.get(root, steps[0])
    if not _varies(steps[0]):
        return _member(memory, root, _checked(memory, [root], 0, steps[0]))
    if constants.is_dict(root):
        found = by_key(memory, root, steps[0])
        return load(memory, found, steps[1:]) if steps[1:] else found
    if isinstance(steps[-1], slice):
        return _member(memory, load(memory, root, steps[:-1]), steps[-1])
    reach = _reach(memory, root, steps)
    options = [_member(memory, *slot) for slot in reach.slots]
    if not is_constant(tuple(options)) and packing.suits(g, options):
        return packing.read(g, options, reach.index)
    if isinstance(steps[-1], Attribute) and all(map(_is_method, options)):
        return Method(load(memory, root, steps[:-1]), steps[-1].name)
    if memory.is_staged and reach.axes and any(isinstance(x, Node) for x in options):
        # A row at a time, since an inner loop often leaves the row as it is.
        for position, count in reach.axes:
            size = len(options) // count
            options = [memory.choose(position, options[i::size]) for i in range(size)]
        return options[0]
    return memory.choose(reach.index, options)


def store(memory: Memory, root: Any, steps: Sequence[Step], value: Any) -> None:
    g = memory.graph
    root, steps = _settled(memory, root, steps)
    if _is_stored(root, steps[0]):
        memory.storage.set(root, steps[0], value)
        return
    if not _varies(steps[0]):
        _replace(memory, [(root, _checked(memory, [root], 0, steps[0]))], [value])
        return
    if isinstance(value, Box) or isinstance(steps[-1], slice):
        raise Refusal(WHOLE_LIST)
    # Taking constant indices as varying too keeps the elements in the order of their bits.
    reach = _reach(memory, root, steps, every_index=True)
    old = [_member(memory, *slot) for slot in reach.slots]
    overlaps = _may_overlap(memory, reach)
    if not overlaps and packing.suits(g, old, value) and len(_positions(reach)) == len(old):
        _replace(memory, reach.slots, memory.packer.written(old, reach.index, value))
        return
    reach = _reach(memory, root, steps)
    slots, new = [], []
    for positions in _positions(reach):
        hit = g.any([g.equal(reach.index, position) for position in positions])
        slots.append(reach.slots[positions[0]])
        new.append(memory.select(hit, value, _member(memory, *slots[-1])))
        if overlaps:  # this may change what the next slot holds
            _replace(memory, [slots.pop()], [new.pop()])
    _replace(memory, slots, new)


def _may_overlap(memory: Memory, reach: _Reach) -> bool:
    """Whether two of its holders could be names for one list."""
    holders = {id(holder): holder for holder, _ in reach.slots}.values()
    origins = [id(origin) for holder in holders for origin in memory.origins(holder)[1]]
    return len(set(origins)) < len(origins)


def _positions(reach: _Reach) -> list[list[int]]:
    """Where each slot is among them, which is several places if a list holds one row twice."""
    found: dict[tuple[int, Step], list[int]] = {}
    for position, (holder, step) in enumerate(reach.slots):
        found.setdefault((id(holder), step), []).append(position)
    return [*found.values()]


def _is_stored(holder: Any, step: Step) -> bool:
    return isinstance(holder, Stored) and not isinstance(step, Attribute | slice)


def _is_method(value: Any) -> bool:
    return isinstance(value, Method | MethodType | BuiltinMethodType)


def _varies(step: Step) -> bool:
    return not isinstance(step, Attribute) and not is_constant(step)


def _settled(memory: Memory, root: Any, steps: Sequence[Step]) -> tuple[Any, list[Step]]:
    """Takes the steps that are known, but for the last, and spreads `a[i, j]` into two."""
    waiting = list(steps)
    while True:
        is_whole = isinstance(waiting[0], Attribute) and isinstance(root, Token)
        if not is_whole and (among := memory.among(root)):
            index, root = among
            waiting.insert(0, index)
        if type(waiting[0]) is tuple and not isinstance(root, dict):
            waiting[:1] = waiting[0]
        if isinstance(waiting[0], Node | NumpyScalar) and not isinstance(root, dict):
            waiting[0] = memory.graph.known(integer(waiting[0]))
        if _is_stored(root, waiting[0]) and len(waiting) > 1:
            root = memory.storage.get(root, waiting.pop(0))
            continue
        if _varies(waiting[0]) or len(waiting) == 1:
            return root, waiting
        root = _member(memory, root, _checked(memory, [root], 0, waiting.pop(0)))


def _reach(memory: Memory, root: Any, steps: Sequence[Step], every_index: bool = False) -> _Reach:
    g = memory.graph
    holders, index, waiting = [root], 0, list(steps)
    axes, has_keys = [], False
    while waiting:
        if type(waiting[0]) is tuple and not isinstance(holders[0], dict):
            waiting[:1] = waiting[0]
        if _may_miss(holders, step := waiting.pop(0)):
            (slots, index, _), has_keys = _keyed(memory, holders, index, step), True
        elif _varies(step) or (every_index and _is_index(holders[0], step)):
            count, position = _length(memory, holders), integer(step)
            is_inside = g.both(g.negation(g.less(position, -count)), g.less(position, count))
            g.require(is_inside, f"IndexError: an index is out of range for {count} elements")
            position = g.select(g.less(position, 0), g.add(position, count), position)
            index = integers.add(g, integers.multiply(g, index, count), position)
            slots = [(holder, i) for holder in holders for i in range(count)]
            axes.append((_inside(g, position, count), count))
        else:
            step = _checked(memory, holders, index, step)
            slots = [(holder, step) for holder in holders]
        if waiting:
            holders = [_member(memory, *slot) for slot in slots]
    return _Reach(slots, _inside(g, index, len(slots)), () if has_keys else axes)


def _inside(g: Graph, index: Number, count: int) -> Number:
    """A lane whose index is out of range stops, so it can be taken not to be."""
    return integers.part(g, index, 0, 0, min(max(g.bounds(index)[1], 0), count - 1))


def _may_miss(holders: Sequence[Any], step: Step) -> bool:
    """Whether the step is a key that some of these dicts may lack."""
    if isinstance(step, Attribute) or not all(map(constants.is_dict, holders)):
        return False
    return _varies(step) or (constants.is_data(step) and any(step not in it for it in holders))


def _keyed(memory: Memory, tables: Sequence[Any], which: Number, key: Any) -> _Reach:
    """The key, in the dict that `which` numbers."""
    g, slots, indices, found = memory.graph, list[tuple[Any, Step]](), [], []
    for table in tables:
        index, is_found = _position(memory, table, key, 0)
        indices.append(g.add(index, len(slots)))
        found.append(is_found)
        slots += [(table, known) for known in table]
        constants.check_length(len(slots))
    g.require(g.choose(which, found), _NO_KEY)
    return _Reach(slots, g.choose(which, indices))


def _length(memory: Memory, rows: Sequence[Any]) -> int:
    lengths = {len(memory.items(row)) for row in rows}
    if len(lengths) > 1 or 0 in lengths:
        raise Refusal(
            "an index that depends on the state needs rows of one length, and none empty. Pad them."
        )
    if len(rows) * max(lengths) > _MOST_SLOTS:
        raise Refusal(
            f"an index can reach {_MOST_SLOTS:,} elements at most. Make the table smaller."
        )
    return lengths.pop()


def by_key(memory: Memory, table: dict[Any, Any], key: Any, *default: Any) -> Any:
    index, is_found = _position(memory, table, key, len(table) if default else 0)
    if not default:
        memory.graph.require(is_found, _NO_KEY)
    options = [*table.values(), *default]
    if default and default[0] is None and is_found == 1:
        options.pop()
    return memory.choose(index, options) if isinstance(index, Node) else options[index]


def _position(memory: Memory, table: Any, key: Any, otherwise: int) -> tuple[Number, Number]:
    """Of a key among a dict's, and whether it is there."""
    constants.check_length(len(table))
    hits = [equal(memory, key, known) for known in table]
    index: Number = otherwise
    for position, hit in enumerate(hits):
        index = memory.graph.select(hit, position, index)
    return index, any_hit(memory, key, table, hits)


def any_hit(memory: Memory, x: Any, values: Any, hits: Sequence[Number]) -> Number:
    """Of `x` against each of the values. There is one for sure if they take in all its range."""
    if isinstance(x, Node) and not x.real and type(values) in (dict, tuple, list):
        low, high = memory.graph.bounds(x)
        whole = {int(value) for value in values if isinstance(value, int)}
        if high - low < len(whole) and whole.issuperset(range(low, high + 1)):
            return 1
    return memory.graph.any(hits)


def _member(memory: Memory, holder: Any, step: Step) -> Any:
    if isinstance(holder, Unknown):
        raise Refusal(holder.why)
    if isinstance(holder, Choice) and not isinstance(step, slice):
        return load(memory, holder, [step])
    if isinstance(step, Attribute):
        return _attribute(memory, holder, step.name)
    if _is_index(holder, step) and not _has_index(memory, holder, step):
        return (*memory.items(holder), 0)[0]  # only a lane that has stopped is given this
    if isinstance(holder, List) or (type(holder) is list and isinstance(step, slice)):
        found = memory.items(holder)[step]
        if not isinstance(step, slice):
            return found
        if isinstance(holder, Row | Mixed):  # its slice may be a view, or a tuple
            return type(holder)(tuple(found), CONSTANT)
        return List(tuple(found))
    if not (is_sequence(holder) or constants.is_dict(holder) or isinstance(holder, EnumType)):
        misfit(holder, "a list or tuple")
    if not constants.is_data(step):
        misfit(step, "an index or a key")
    return holder[step]


def _attribute(memory: Memory, holder: Any, name: str) -> Any:
    if isinstance(holder, Record):
        found = memory.read(holder)[_field(memory, holder, name)]
        return replace(found, born=clock()) if isinstance(found, Stored) else found
    if isinstance(holder, Token):
        return memory.each_meaning(holder, lambda meaning: constants.attribute(meaning, name))
    if isinstance(holder, tuple) or is_constant(holder):
        return constants.attribute(holder, name)
    return Method(holder, name)


def _is_index(holder: Any, step: Step) -> bool:
    return isinstance(step, int | np.int64) and is_sequence(holder)


def _count(memory: Memory, sequence: Any) -> int:
    is_boxed = isinstance(sequence, List) and not isinstance(sequence, Stored)
    return len(memory.read(sequence) if is_boxed else sequence)


def _has_index(memory: Memory, sequence: Any, index: int) -> bool:
    count = _count(memory, sequence)
    return bool(-count <= index < count)


def _checked(memory: Memory, holders: Sequence[Any], which: Number, step: Step) -> Step:
    """A known step, for the holder that `which` numbers. Play may never reach one that is wrong."""
    fits = [int(not _is_index(it, step) or _has_index(memory, it, step)) for it in holders]
    if not all(fits):
        count = _count(memory, holders[fits.index(0)])
        why = f"IndexError: the index {step} is out of range for {count} elements"
        memory.graph.require(memory.graph.choose(which, fits), why)
    return step


def _field(memory: Memory, record: Box, name: str) -> str:
    names = memory.read(record)
    if name not in names:
        raise Refusal(
            f"there is no field {name!r}.{checks.hint(name, names)} Add it to the Design, "
            f"which has: {', '.join(names) or 'none'}."
        )
    return name


def _replace(memory: Memory, slots: Sequence[tuple[Any, Step]], values: Sequence[Any]) -> None:
    old: dict[Box, Any] = {}
    changed: dict[Box, Any] = {}
    for (holder, step), value in zip(slots, values, strict=True):
        if not isinstance(holder, Record if isinstance(step, Attribute) else List):
            if isinstance(holder, dict):
                raise Refusal("a dict cannot be changed. Write it whole, as {key: value, ...}.")
            if isinstance(holder, np.ndarray):
                raise Refusal("a NumPy array cannot be changed. Use a list, as .tolist() gives.")
            if is_constant(holder):
                raise Refusal(CONSTANT)
            misfit(holder, "a list, or a field of the state")
        if isinstance(step, Attribute) and isinstance(
            array := _member(memory, holder, step), Stored
        ):
            memory.storage.assign(array, value)
            continue
        if holder not in changed:
            old[holder] = memory.read(holder)
            changed[holder] = (dict if isinstance(holder, Record) else list)(old[holder])
        if isinstance(step, Attribute):
            changed[holder][_field(memory, holder, step.name)] = value
            christen(value, step.name)
            memory.assigned[step.name] = memory.graph.place
        elif isinstance(step, slice):
            changed[holder][step] = memory.items(value)
        elif _has_index(memory, holder, integer(step)):
            changed[holder][step] = value
    for box, contents in changed.items():
        if len(contents) != len(old[box]):
            memory.resize(box, contents)
        else:
            memory.write(box, contents if isinstance(box, Record) else tuple(contents), old[box])


def equal(memory: Memory, a: Any, b: Any) -> Number:
    """Python's `==`, for numbers and for what holds them."""
    g = memory.graph
    if is_number(a) and is_number(b):
        return number(memory.operators.apply(operator.eq, a, b))
    if isinstance(a, Token) or isinstance(b, Token):
        tokens = [memory.token(x) for x in (a, b)]
        if None in tokens:
            misfit(a if isinstance(a, Token) else b, "a number")
        return matches(memory, *tokens)
    for x, other in ((a, b), (b, a)):
        if isinstance(x, Record):
            raise Refusal(
                "two Structs are not compared. Compare their fields, or choose one with `key=`."
            )
        is_plain = is_number(x) or _kind(x) or constants.is_data(x)
        spreads = isinstance(x, NumpyScalar | np.number | np.bool_) and is_sequence(other)
        if not is_plain or spreads or isinstance(x, np.ndarray):
            misfit(x, "a number, or a list or tuple of them")
    if {_kind(a), _kind(b)} == {"list", "tuple"} and not is_constant((a, b)):
        raise Refusal(
            "a list never equals a tuple, and an array field is a list. Convert one side, with "
            "tuple() or list()."
        )
    if _kind(a) == _kind(b) != "":
        pairs = [memory.items(x) for x in (a, b)]
        result: Number = int(len(pairs[0]) == len(pairs[1]))
        for x, y in zip(*pairs, strict=False):
            result = g.both(result, equal(memory, x, y))
        return result
    return int(constants.is_data(a) and constants.is_data(b) and a == b)


def ordered(memory: Memory, test: Any, a: Any, b: Any) -> Any:
    """Python's `<`, `<=`, `>` or `>=`. Of lists or tuples, the first pair that differs decides."""
    if type(a) is type(b) is str:
        return test(a, b)
    if isinstance(a, str | Token) and isinstance(b, str | Token):
        raise Refusal("what depends on the state is in order only as a number. Use an IntEnum.")
    if not (_kind(a) and _kind(b)):
        return memory.operators.apply(test, a, b)
    if _kind(a) != _kind(b):
        raise TypeError("a list and a tuple are in no order. Convert one of them.")
    g, xs, ys = memory.graph, memory.items(a), memory.items(b)
    result, is_tied, answers = 0, 1, []
    for x, y in zip(xs, ys, strict=False):
        if (ties := 1 if x is y and not isinstance(x, float) else equal(memory, x, y)) != 1:
            answers.append(ordered(memory, test, x, y))
            decides = g.both(is_tied, g.negation(ties))
            result = g.either(result, g.both(decides, number(answers[-1])))
        if (is_tied := g.both(is_tied, ties)) == 0:
            break
    result = g.either(result, g.both(is_tied, int(test(len(xs), len(ys)))))
    return numpy_scalars.typed(test, answers, result)


def is_same(memory: Memory, a: Any, b: Any) -> Number:
    """Python's `is`. An int or a string that equals a member cannot be told from it here."""
    if isinstance(a, Maybe) and b is None:
        return memory.graph.known(memory.graph.negation(a.is_there))
    if isinstance(a, Unknown):
        raise Refusal(a.why)
    if not (b is None or isinstance(b, Enum)):
        raise Refusal("`is` works only with None or an Enum's member. Use ==.")
    if b is not None and isinstance(b, int | str) and not isinstance(a, Enum):
        raise Refusal(f"`is` cannot tell {b.name} from its value here. Use ==.")
    if isinstance(a, Choice):
        index, options = memory.origins(a)
        return memory.graph.choose(index, [int(option is b) for option in options])
    return equal(memory, a, b) if isinstance(a, Token) and b is not None else int(a is b)


def _kind(value: Any) -> str:
    return "list" if is_list(value) else "tuple" if constants.is_tuple(value) else ""


def matches(memory: Memory, a: Number, b: Number) -> Number:
    """A lookup among constants that is compared with one becomes a lookup among flags."""
    a, b = (a, b) if isinstance(a, Node) else (b, a)
    if isinstance(a, Node) and a.op == "choose" and is_constant((*a.args[1:], b)):
        return memory.graph.choose(a.args[0], [int(option == b) for option in a.args[1:]])
    return memory.graph.equal(a, b)
