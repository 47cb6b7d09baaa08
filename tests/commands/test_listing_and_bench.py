import json
import threading
import weakref

import pytest
from support.catalogue import ALL_IDS

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_tools import timing

QUICK = ["--num-envs", "8", "--seconds", "0.01"]


def printed(capsys, *arguments):
    assert main(arguments) == 0
    return capsys.readouterr().out


def test_envs(capsys):
    assert [row["id"] for row in json.loads(printed(capsys, "envs", "--json"))] == (
        fpga_gym.list_envs()
    )
    lines = [line.split() for line in printed(capsys, "envs").splitlines()]
    assert ["CartPole-v1", "Box(4,", "float32)", "Discrete(2)", "500"] in lines


def test_envs_are_grouped_by_family(capsys):
    rows = json.loads(printed(capsys, "envs", "--json"))
    families = {row["id"]: row["family"] for row in rows}
    assert families["Hanabi-v0"] == "Teams"
    assert "Others" not in {families[env_id] for env_id in ALL_IDS}
    shown = []
    header, _, *lines = printed(capsys, "envs").splitlines()
    for line in lines:
        start = header.index("id ")
        shown += [line[:start].strip()] if line[:start].strip() else []
        assert families[line[start:].split()[0]] == shown[-1]
    assert shown == sorted(set(families.values()))


def test_devices_say_what_is_missing(capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    rows = {row["runs_on"]: row for row in json.loads(printed(capsys, "devices", "--json"))}
    assert rows["cpu"]["ready"]
    assert not rows["sim"]["ready"]
    assert "needs Verilator" in printed(capsys, "devices")


def test_bench_as_json(capsys):
    peers = ["gymnasium-numpy", "gymnasium-sync"]
    report = json.loads(
        printed(capsys, "bench", "CartPole-v1", *QUICK, "--json", "--peers", *peers)
    )
    ours, *others = report["measured"]
    assert [row["name"] for row in report["measured"]] == ["fpga-gym (cpu)", *peers]
    for row in others:
        assert row["lower_quartile"] <= row["steps_per_second"] <= row["upper_quartile"]
        assert row["speedup"] == pytest.approx(ours["steps_per_second"] / row["steps_per_second"])


def test_bench_leaves_out_peers_that_lack_the_env(capsys):
    peers = ["gymnasium-numpy", "gymnasium-sync", "minatar"]  # JAX's take long to compile
    table = printed(capsys, "bench", "Seaquest-v0", *QUICK, "--peers", *peers)
    assert "minatar" in table
    assert "gymnasium" not in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["CartPol-v1"], "Did you mean 'CartPole-v1'"),
        (["CartPole-v1", "--num-envs", "0"], "num_envs must be"),
        (["CartPole-v1", "--seconds", "nan"], "--seconds must be"),
        (["CartPole-v1", "--runs-on", "tpu"], "no device 'tpu'"),
    ],
)
def test_an_error_is_one_line(capsys, arguments, message):
    assert main(["bench", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_race_reports_the_time_of_one_call(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])

    def costing(seconds):
        return lambda: now.__setitem__(0, now[0] + seconds)

    timings = timing.race({"quick": costing(0.001), "slow": costing(3)})
    assert [timing.median for timing in timings.values()] == pytest.approx([0.001, 3])


def test_a_race_holds_each_result_across_the_next_call_even_between_rounds():
    results, held = weakref.WeakSet(), []

    def call():
        held.append(len(results))
        results.add(result := threading.Event())
        return result

    timing.race({"one": call}, seconds=1e-9, rounds=3)
    assert held == [0, 1, 1, 1, 1]
