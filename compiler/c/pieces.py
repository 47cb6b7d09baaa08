"""Cuts a long function into pieces.

A processor fetches straight-line code from its second-level cache more slowly than it can run it.
A piece fits the cache of decoded instructions, so a caller that runs each piece on several vectors
fetches it only once. The C compiler is also quicker on short functions.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fpga_gym_compiler.words.order import scheduled
from fpga_gym_compiler.words.word import Word

MOST_WORDS = 1200  # in one piece


class Pieces(NamedTuple):
    words: list[list[Word]]
    places: dict[Word, int]
    """Where in a scratch array each word that a later piece needs is kept."""


def cut(results: Sequence[Word], kept: Sequence[Word] = (), early: Sequence[Word] = ()) -> Pieces:
    """The results count as needed by the last piece, and those to be `kept` as needed after it.
    The `early` ones are stored by whichever piece computes them.

    Words without arguments are in no piece.
    """
    order = scheduled([*early, *results])
    # A very large state makes most words a store, and gcc weighs each against all before it.
    most = MOST_WORDS // 4 if len(kept) > MOST_WORDS else MOST_WORDS
    count = max(-(-len(order) // max(most, 1)), 1)
    pieces = [order[i * len(order) // count : (i + 1) * len(order) // count] for i in range(count)]
    last_use = {arg: i for i, piece in enumerate(pieces) for word in piece for arg in word.args}
    last_use |= dict.fromkeys(results, count - 1) | dict.fromkeys(kept, count)

    places: dict[Word, int] = {}
    vacant: list[int] = []
    vacated_after: dict[int, list[int]] = defaultdict(list)
    size = 0
    for number, piece in enumerate(pieces):
        for word in piece:
            if last_use.get(word, 0) > number:
                if not vacant:
                    vacant, size = [size], size + 1
                places[word] = vacant.pop()
                vacated_after[last_use[word]].append(places[word])
        vacant = sorted(vacant + vacated_after[number], reverse=True)
    return Pieces(pieces, places)
