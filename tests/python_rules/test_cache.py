"""A translation is kept on disk, and is used only while all that the rules reach is the same."""

import dataclasses
import os
import subprocess
import sys
import textwrap

import pytest
from support.python_rules import design_of

import fpga_gym
from fpga_gym_compiler import python
from fpga_gym_compiler.python.reach import reach
from fpga_gym_core import Discrete, Int, Struct
from fpga_gym_core.registry import registry
from fpga_gym_hardware import translated

HEAD = """
import collections, dataclasses, enum, functools, math, operator, os, types, typing
import numpy as np
V = int(os.environ["KNOB"])
def reset(): pass
def observe(): return 0
"""
# Each defines `f` with one text, whatever V is. What it returns depends on V.
HASHED = {
    "a global": "def f(): return V",
    "a float": "X = V / 3\ndef f(): return int(X * 30)",
    "a bool or an int": "X = (1, True)[V - 1]\ndef f(): return len(str(X))",
    "deep in a table": "T = {'a': [(0, [V])]}\ndef f(): return T['a'][0][1][0]",
    "the order of a dict": "T = dict.fromkeys([V, 3 - V])\ndef f(): return [*T][0]",
    "the order of a set": "T = set([8 * V, 24 - 8 * V])\ndef f(): return [*T][0]",
    "a set of strings": "T = {'a', 'bc'[V - 1]}\ndef f(): return 'b' in T",
    "an array": "T = np.arange(4) * V\ndef f(): return T[3]",
    "an array's shape": "T = np.zeros((V, 2 // V), int)\ndef f(): return len(T)",
    "NumPy's scalar": "X = np.int64(V)\ndef f(): return X",
    "a default": "def f(x=V): return x",
    "a keyword's default": "def f(*, x=V): return x",
    "a closure": "def make(x):\n def f(): return x\n return f\nf = make(V)",
    "a nested function": "def f():\n def g(): return sum(V for _ in 'a')\n return g()",
    "which function": "def a(): return 1\ndef b(): return 2\nf = (a, b)[V - 1]",
    "which built-in": "g = (min, max)[V - 1]\ndef f(): return g(1, 2)",
    "a hidden built-in": "if V == 2: min = max\ndef f(): return min(1, 2)",
    "a bound built-in": "g = {0: V}.get\ndef f(): return g(0)",
    "a getter": "g = operator.itemgetter(V)\ndef f(): return g((4, 5, 6))",
    "a cached function": "@functools.cache\ndef f(): return V",
    "a function's attribute": "def f(): return f.x\nf.x = V",
    "a module's attribute": "m = types.ModuleType('m'); m.n = m; m.x = V\ndef f(): return m.n.x",
    "a library's attribute": "math.knob = V\ndef f(): return math.knob",
    "a namespace": "C = types.SimpleNamespace(x=V)\ndef f(): return C.x",
    "a base's attribute": "class A: x = V\nclass B(A): pass\nC = B()\ndef f(): return C.x",
    "a metaclass's": "class M(type): x = V\nclass C(metaclass=M): pass\ndef f(): return C.x",
    "a slot": "class A: __slots__ = ('x', 'y')\nC = A(); C.x = V\ndef f(): return C.x",
    "a dataclass": "@dataclasses.dataclass\nclass A: x: int\nC = A(V)\ndef f(): return C.x",
    "a method": "class A:\n def get(self): return V\nf = A().get",
    "a class method": "class A:\n @classmethod\n def get(cls): return V\ndef f(): return A.get()",
    "an enum": "class E(enum.Enum): A = V\ndef f(): return E.A.value",
    "an IntEnum": "E = enum.IntEnum('E', 'A', start=V)\ndef f(): return E.A",
    "a named tuple": "class P(typing.NamedTuple): x: int\nC = P(V)\ndef f(): return C.x",
    "a field's default": "class P(typing.NamedTuple): x: int = V\ndef f(): return P().x",
    "the order of fields": """
        P = collections.namedtuple('P', ('x y', 'y x')[V - 1])
        def f(): return P(1, 2).x""",
    "a name in a pattern": """
        C = types.SimpleNamespace(x=V)
        def f():
            match 1:
                case C.x: return 5
            return 6""",
}
UNHASHED = {
    "a module passed on": "m = types.ModuleType('m'); m.x = V\ndef f(it=m): return it.x",
    "a module that computes": """
        m = types.ModuleType('m'); m.__getattr__ = lambda name: V
        def f(): return m.x""",
    "a special attribute": "class A: pass\nA.__doc__ = 'a' * V\ndef f(): return len(A.__doc__)",
    "an enum's own text": """
        class E(enum.Enum):
            A = 1
            def __str__(self): return os.environ['KNOB']
        def f(): return int(str(E.A))""",
    "a function in disguise": """
        @functools.wraps(math.erf)
        def g(): return V
        def f(): return g()""",
    "a library's object": "C = functools.partial(int, V)\ndef f(): return C.args[0]",
    "a library's class": "collections.UserList.x = V\ndef f(): return collections.UserList.x",
}


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Imports the rules afresh, and gives their Verilog and whether that took a translation."""
    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("math.knob", 0, raising=False)
    monkeypatch.setattr("collections.UserList.x", 0, raising=False)
    translate, calls = python.translate, []
    monkeypatch.setattr(python, "translate", lambda it: calls.append(it) or translate(it))

    def make(text, knob, **changes):
        monkeypatch.setenv("KNOB", str(knob))
        source = f"{HEAD}def tick(): return f(), False\n{textwrap.dedent(text)}\n"
        design = design_of(source, tmp_path, state=Struct(a=Int(2)))
        design = dataclasses.replace(design, **changes)
        verilog = translated.in_verilog(design).sources[0].read_text()
        assert verilog == translate(design).verilog
        assert translated.faults_of(design) == translate(design).faults
        return verilog, design in calls

    return make


@pytest.mark.parametrize("case", HASHED | UNHASHED)
def test_no_change_is_missed(case, made):
    results = [made((HASHED | UNHASHED)[case], knob) for knob in (1, 2, 1)]
    texts, were_translated = zip(*results, strict=True)
    assert texts[0] == texts[2] != texts[1]
    assert were_translated == (True, True, case in UNHASHED)


def test_nor_one_in_the_text_or_the_design(made):
    text = "def f(): return V"
    made(text, 1)
    assert made(f"{text} + 1", 1)[1]
    for change in ({"reward": Int(9)}, {"action": Discrete(5)}, {"name": "other"}):
        assert made(text, 1, **change)[1]


def test_a_cache_that_is_damaged_or_cannot_be_written(made, tmp_path, monkeypatch):
    made(HASHED["a global"], 1)
    (stored,) = (tmp_path / "cache").glob("*.json")
    stored.write_text("[")
    assert made(HASHED["a global"], 1)[1]
    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", str(stored / "below a file"))
    source = f"{HEAD}def tick(action): return 6 // action, False"
    (fault,) = translated.faults_of(design_of(source, tmp_path, "other", state=Struct(a=Int(2))))
    assert "ZeroDivisionError" in fault


def test_the_built_in_envs_have_a_hash():
    designs = {registry().envs[env_id][0].design for env_id in fpga_gym.list_envs()}
    rules = [design.rules for design in designs if design.rules]
    assert len(rules) >= 10
    assert [it for it in rules if not reach([it.reset, it.tick, it.observe])] == []


def test_the_hash_is_the_same_in_another_process(tmp_path):
    cases = ("a set of strings", "an enum", "a dataclass", "a named tuple", "a cached function")
    text = "".join(f"{HASHED[case]}\nALL.append(f)\n" for case in cases)
    show = "from fpga_gym_compiler.python.reach import reach\nprint(reach(ALL))"
    (script := tmp_path / "rules.py").write_text(f"{HEAD}ALL = []\n{text}{show}")
    environments = (os.environ | {"KNOB": "1", "PYTHONHASHSEED": seed} for seed in "12")
    (found,) = {subprocess.check_output([sys.executable, script], env=it) for it in environments}
    assert len(found.strip()) == 64
