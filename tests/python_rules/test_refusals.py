"""What is not compiled is refused with its file, its line, and a way out."""

import re
import textwrap
import types

import pytest
from support.python_rules import design_of

from fpga_gym_compiler import python
from fpga_gym_core import Bool, Design, DesignError, Fixed, Float32, Int, Struct, UInt

HEAD = """\
import heapq, itertools, math, random as system_random, numpy as np
TABLE, GRID, WALLS = [1, 2, 3], np.eye(2, dtype=int), np.eye(2, dtype=bool)
def reset(): pass
def observe(): return 0
def countdown(n):
    return 0 if n == 0 else countdown(n - 1)  # recursion
def tick(state, options, action, random):
"""
STATE = Struct(
    n=UInt(4), big=UInt(32), x=Fixed(16, frac=8), a=UInt(2)[3], b=UInt(2)[3], f=Float32()
)
# The line marked # is the one to blame. Then the cause, and the way out.
REFUSED = [
    ("for i in range(state.big): pass #", "1,000,000 times in all", "min()"),
    ("for i in range(10**9): pass #", "1,000,000 times in all", "Shorten"),
    ("[j for i in range(400) for j in range(400)] #", "100,000 iterations", "Shorten"),
    ("for i in range(0, 9, state.n): pass #", "step of a range", "Multiply"),
    ("countdown(state.n)", "recursion has no bound", "`for` loop"),
    ("countdown(20)", "20 calls deep", "top of the file"),
    ("c = []\nif state.n: c.append(1)\nsum(c) #", "whether line 9 changes", "keep a count"),
    ("c = [1]\nfor v in c: c.extend([v] * 999) #", "20,000 at most", "constant bound"),
    ("state.a.pop() #", "leaves state.a with 2 entries", "mark the unused"),
    ("state.a += [1] #", "leaves state.a with 4 entries", "Keep that length"),
    ("del state.a[0] #", "leaves state.a with 2 entries", "mark the unused"),
    ("state.a[:1] = [1, 2] #", "leaves state.a with 4 entries", "Keep that length"),
    ("del action #", "`del` takes only an element", "Leave the rest"),
    ("TABLE.append(1) #", "constant of the module", "list()"),
    ("sorted(v for v in state.a if v) #", "how many items", "x if wanted else 0"),
    ("sorted([state.n] * 129) #", "128 items at most", "min()"),
    ("min((0, state), (state.n, options)) #", "Structs are not compared", "`key=`"),
    ("('a', 'b')[state.n % 2] < 'b' #", "in order only as a number", "IntEnum"),
    ("seen = set()\nseen.add(1) #", "set cannot be changed", "list of flags"),
    ("{0: 1}.pop(0) #", "dict's pop() is not compiled", "Write it whole"),
    ("np.zeros(2)[0] = 1 #", "array cannot be changed", "tolist()"),
    ("heapq.heappush([1], 0) #", "changes what it is given", "Assign the elements"),
    ("list(itertools.count()) #", "20,000 at most", "constant bound"),
    ("np.empty(2) #", "NumPy's empty() is not compiled.", "function of your own"),
    ("cells = [0] * state.n #", "length cannot depend on the state", "its greatest"),
    ("cells = [0] * 10**9 #", "20,000 at most", "constant bound"),
    ("cells = [v for v in state.a if v] #", "how many items", "x if wanted else 0"),
    ("cells = [0] if state.n else [0, 1]\nlen(cells) #", "length of this depends", "Pad"),
    ("state.a = state.b #", "two names for one list", "copy of its own"),
    ("c = [0]\n(c if state.n else [1])[0] = []\nlen(c[0]) #", "line 9, a whole list", "a loop"),
    ("rows = [[0], [1]]\nrows[state.n % 2] = [2] #", "whole list", "in a loop"),
    ("[[0], [1, 2]][state.n % 2][action] #", "rows of one length", "Pad"),
    ("state.a[state.n : 2] #", "constant bounds", "range(n)"),
    ("state.a[:, 0] #", "NumPy's slices", "row[j] for row"),
    ("state.a.sum() #", "has no sum() that is compiled", "loop"),
    ("TABLE[0] = 1 #", "constant of the module", "`state`"),
    ("options.g = 1 #", "options cannot be changed", "`state`"),
    ("global TABLE #", "`global`", "`state`"),
    ("def inner():\n    nonlocal state #\ninner()", "`nonlocal`", "Return the new value"),
    ("try: pass #\nexcept Exception: pass", "exceptions", "`if`"),
    ("raise ValueError #", "exceptions", "`assert`"),
    ("import os #", "import inside", "top of the file"),
    ("class Ball: pass #", "class inside", "top of the file"),
    ("with state: pass #", "With is not compiled", "Use assignments"),
    ("def items(): yield 1 #\nitems()", "`yield`", "Return a list"),
    ("len(f'{state.n}') #", "strings are not built", "number"),
    ("seen = {state.n} #", "only constants", "tuple"),
    ("seen = {v for v in state.a} #", "only constants", "list of flags"),
    ("seen = {v: 1 for v in state.a} #", "keys must be constants", "list"),
    ("seen = {state.n: 1} #", "keys must be constants", "index it"),
    ("seen = {0: 1}\nseen[0] = 2 #", "dict cannot be changed", "Write it whole"),
    ("pairs = zip(state.a, state.b)\nlist(pairs)\nlist(pairs) #", "used already", "list()"),
    ("for step in {-1, 1}: pass #", "no one order", "sorted()"),
    ("TABLE = TABLE[:] #", "'TABLE' is not defined", "Assign it first"),
    ("int(state.big / (action + 7) * 100) #", "how floats round", "state.big * 100 // n"),
    ("state.big * 0.1 + state.n / 3 < 2.5 #", "in integers", "state.big * 3 + state.n * 10) * 2 <"),
    ("2 ** 10**9 #", "over 524,288 bits", "smaller"),
    ("cells = [0]\nfor _ in range(40): cells = cells + cells #", "20,000 at most", "bound"),
    ("any(random.chance(0.5) for _ in range(3)) #", "stops early", "Make a list"),
    ("match state.n:\n    case int(): pass #", "`case` takes values", "`if`"),
    ("match state.n > 0:\n    case True: pass #", "tells True from 1", "Write 1"),
    ("state.n is state.big #", "`is` works only", "=="),
    ("v = None if state.n else 1\nv + 1 #", "None on some paths", "is not None"),
    ("v = 'a' if state.n else 1\nv + 1 #", "a str or a number", "one kind of value"),
    ("system_random.random() #", "would not follow the env's seed", "parameter `random`"),
    ("np.random.rand() #", "would not follow the env's seed", "parameter `random`"),
    ("random.randint(0, 3) #", "has no randint()", "below"),
    ("random.pick(~state.n) #", "could be negative", "& ALL"),
    ("c = []\nwhile state.n: c.append(1) #", "loop at line 9 is not unrolled", "its length"),
    ("while state.n: c = [1]\nc[0] #", "loop at line 8 is not unrolled", "before the loop"),
    ("np.clip(state.x, 0, 1) #", "NumPy's clip() is not compiled", "abs, all"),
    ("math.erf(state.x) #", "math.erf() is not compiled", "atan2"),
    ("np.array(state.a) #", "array() is not compiled, except on constants", "of your own"),
    ("GRID[state.n % 2] * 2 #", "NumPy's operations", "Loop"),
    ("GRID[state.n % 2] == [1, 0] #", "NumPy's operations", "Loop"),
    ("~WALLS[state.n % 2, 0] #", "NumPy's bool does not add or invert", "tolist()"),
    ("state.a == (0, 1, 2) #", "list never equals a tuple", "tuple()"),
    ("state.a - state.b #", "needs a number, and has a list", "one element at a time"),
    ("return True, -1.5 #", "terminated is a real", "reward first"),
    ("if state.n:\n    return 1, False, False #", "two values here", "return reward, terminated"),
    ("state.n = 16 #\ncountdown(0)", "never fits", "more bits"),
    ("round(state.x, 2) #", "only in its plain form", "yourself"),
    ("state.a @ state.b #", "matrices", "sum()"),
    ("state.n ** action #", "exponent must be a constant", "table"),
    ("(-2) ** state.x #", "positive base", "`if`"),
    ("1 << state.big #", "over 1,024 bits", "min()"),
    ("state.x ** 20 #", "could exceed", "min()"),
    ("state.x + math.inf #", "no inf", "large number"),
    ("state.x = math.log(state.big**4 + 1) #", "log() would need 128 bits", "min()"),
    ("state.x & 1 #", "works on integers", "int()"),
    ("state.a[state.x] #", "needs an integer", "int()"),
    ("state.f + 1 #", "can only be passed along", "Fixed"),
    ("state.f = state.x * 2 #", "can only be passed along", "Fixed"),
    ("state.n = state.x * 2 #", "state.n holds integers", "round()"),
    ("state.n = 16 + action #", "never fits", "more bits"),
    ("state.a = [0, 0] #", "2 entries here, but the shape (3,)", "Change one"),
    ("state.bug = 1 #", "no field 'bug'", "Did you mean 'big'"),
    ("state.n = acton #", "'acton' is not defined", "Did you mean 'action'"),
    ("return 0 #", "two values", "return reward, terminated"),
    ("state.a[3] #", "IndexError: the index 3", "range for 3 elements"),
    ("state.n // 0 #", "ZeroDivisionError", "by zero"),
]


def refusal(source, folder, **layouts):
    layouts = {"state": STATE, "options": Struct(g=UInt(2))} | layouts
    with pytest.raises(DesignError) as caught:
        python.translate(design_of(source, folder, **layouts))
    return str(caught.value)


@pytest.mark.parametrize(("body", "cause", "way_out"), REFUSED, ids=[row[0] for row in REFUSED])
def test_refused(body, cause, way_out, tmp_path):
    source = HEAD + textwrap.indent(f"{body}\nreturn 0, False\n", "    ")
    mark = " #\n" if " #" in body else "# recursion"
    line = source[: source.index(mark)].count("\n") + 1
    said, _, quoted = refusal(source, tmp_path).partition("\n")
    assert said.startswith(f"{tmp_path}/rules.py:{line}: ")
    assert re.search(f"{re.escape(cause)}.*{re.escape(way_out)}", said)
    assert quoted.strip() == source.splitlines()[line - 1].strip()


RULES = "def reset(): pass\ndef tick(): return 0, False\n"


@pytest.mark.parametrize(
    ("source", "layouts", "message"),
    [
        (RULES, {}, r"rules.py: there is no function observe\."),
        (RULES + "def observe(random): pass", {}, ":3: .* For noise, draw it in reset and tick"),
        (RULES + "def observe(stat): pass", {}, r":3: observe is given no 'stat'\. Did you mean"),
        (RULES + "def observe(state):\n state.n = 0", {}, ":4: observe cannot change the state"),
        (RULES + "def observe(): return 0", {"info": Struct(a=Bool())}, ":3: .*return obs, info"),
        (RULES + "def observe(): return 0", {"obs": Float32()[2]}, ":3: .*needs a list for obs"),
        (RULES + "def observe(): return {'b': 0}", {"obs": Struct(a=Bool())}, r"\['b'\] .*\['a'\]"),
    ],
)
def test_functions_that_do_not_fit_the_design(source, layouts, message, tmp_path):
    assert re.search(message, refusal(source, tmp_path, **layouts))


def test_too_many_operators_names_the_line_that_makes_most(tmp_path, monkeypatch):
    monkeypatch.setattr(python, "MAX_OPERATORS", 50)
    body = "    for _ in range(40):\n        state.big = (state.big * 3 + 1) & 255\n    return 0, 0"
    assert re.search(
        r":9: .* 80 operators.* This line handles 2,5\d\d\.", refusal(HEAD + body, tmp_path)
    )


def test_only_so_many_writes_are_passed_on_to_what_a_list_was_chosen_from(tmp_path, monkeypatch):
    monkeypatch.setattr(python.memory, "_MOST_PASSED_ON", 1)
    body = "    (state.a if state.n else state.b).reverse()\n    return state.b[0], False"
    assert re.search(r":9: there are two names .* list\(\)", refusal(HEAD + body, tmp_path))


def test_rules_with_no_source():
    rules = types.ModuleType("typed_in")
    exec(RULES + "def observe(): return 0", vars(rules))
    design = Design(name="a", rules=rules, state=STATE, action=Bool(), obs=Bool(), reward=Int(2))
    with pytest.raises(DesignError, match=r"source of reset is not at .* Define it in a file"):
        python.translate(design)


@pytest.mark.parametrize("extra", [{"sources": [__file__]}, {"tick_random_bits": 32}])
def test_rules_stand_alone(extra, tmp_path):
    with pytest.raises(DesignError, match="rules take the place of sources"):
        design_of(RULES, tmp_path, state=STATE, **extra)
