"""An order for a program's words in which few are alive at once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fpga_gym_compiler.words.word import Word, in_order


def scheduled(results: Sequence[Word]) -> list[Word]:
    """All that they depend on, but for loads and constants, which belong at their first use."""
    order = in_order([*_fetched_together(results), *_widely_used(results), *results])
    return _hastened([word for word in order if word.args])


def _fetched_together(results: Sequence[Word]) -> Iterator[Word]:
    """Addresses, and then their fetches in a row, so that the waits for memory overlap."""
    waits: dict[Word, int] = {}
    rounds = defaultdict(list)
    for word in in_order(results):
        waits[word] = max((waits[arg] for arg in word.args), default=0) + (word.op == "fetch")
        if word.op == "fetch":
            rounds[waits[word]].append(word)
    for _, fetches in sorted(rounds.items()):
        yield from (*(word.args[0] for word in fetches), *fetches)


def _widely_used(results: Sequence[Word]) -> list[Word]:
    """Words near the inputs that many others need. With those made first, more can be hastened."""
    depths: dict[Word, int] = {}
    for word in in_order(results):
        depths[word] = 1 + max((depths[arg] for arg in word.args), default=0)
    uses = Counter(arg for word in depths for arg in word.args)
    return [word for word, depth in depths.items() if depth <= 12 and uses[word] >= 14]


def _hastened(order: Sequence[Word]) -> list[Word]:
    """Moves a word up as soon as it is ready and is a value's last use, which frees a register."""
    users: dict[Word, dict[Word, None]] = defaultdict(dict)
    for word in order:
        for arg in word.args:
            users[arg][word] = None
    done: dict[Word, None] = {}

    def pays(word: Word) -> bool:
        if any(each.op == "fetch" for each in (word, *word.args)):
            return False
        args = [arg for arg in word.args if arg.args]
        return all(arg in done for arg in args) and any(len(users[arg]) == 1 for arg in args)

    for first in order:
        stack = [first]
        while stack:
            word = stack.pop()
            if word in done:
                continue
            done[word] = None
            for arg in word.args:
                users[arg].pop(word, None)
            last_uses = [user for arg in word.args if len(users[arg]) == 1 for user in users[arg]]
            stack += filter(pays, [*last_uses, *users[word]])
    return list(done)
