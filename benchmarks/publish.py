"""Turns docs/run/speed.json into the tables of performance.md and the chart in docs/images."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from support import BOARD_IDS, MINATAR_IDS
from support.results import (
    CARTPOLE,
    HUGE,
    LARGE,
    LIMIT,
    MEDIUM,
    OURS,
    SMALL,
    Entry,
    Results,
    short,
    times,
)

DOCS = Path(__file__).parents[1] / "docs"
BLUE = "#0b5cad"
# Each peer's heading, its contenders, and its colour and marker in the chart.
PEERS = {
    "SyncVectorEnv": (("gymnasium-sync", "minatar"), "#7a7a7a", "s"),
    "NumPy CartPole": (("gymnasium-numpy",), "#b0508f", "P"),
    "PufferLib": (("pufferlib",), "#56b4e9", "X"),
    "EnvPool": (("envpool",), "#d55e00", "D"),
    "gymnax": (("gymnax",), "#00916a", "^"),
    "gymnax in lax.scan": (("gymnax-scan",), "#7cc9b0", "v"),
    "Pgx": (("pgx",), "#b8860b", "<"),
    "Pgx in lax.scan": (("pgx-scan",), "#e6c15c", ">"),
    "OpenSpiel": (("openspiel",), "#222222", "*"),
}


def table(headers: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (headers, *rows)]
    return "\n".join([lines[0], "|---" * len(headers) + "|", *lines[1:]])


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def millions(entry: Entry) -> str:
    return rounded(entry.rate / 1e6)


def comparison(results: Results, envs: list[str]) -> str:
    """With a column for each peer that has any of them."""
    leads = {
        heading: {env: results.lead(env, MEDIUM, *names) for env in envs}
        for heading, (names, *_) in PEERS.items()
    }
    leads = {heading: column for heading, column in leads.items() if any(column.values())}

    def row(env: str) -> list[str]:
        ours = results.ours(env, MEDIUM)
        cells = (times(column[env]) if column[env] else "" for column in leads.values())
        return [short(env), f"{millions(ours)} ±{ours.spread:.0%}", *cells]

    return table(["Env", "M steps/s", *leads], map(row, envs))


def scaling(results: Results) -> str:
    peers = [name for names, *_ in PEERS.values() for name in names]

    def row(env: str) -> list[str]:
        small = f"{millions(results.ours(env, SMALL))} ({times(results.lead(env, SMALL, *peers))})"
        large, huge = (results.ours(env, num_envs, 1) for num_envs in (LARGE, HUGE))
        gain, size = times(results.thread_gain(env)), rounded(huge.resident_bytes / HUGE)
        return [short(env), small, millions(large), millions(huge), gain, size]

    sizes = (f"{num_envs:,} envs" for num_envs in (SMALL, LARGE, HUGE))
    return table(["Env", *sizes, "Two threads", "Bytes an env"], map(row, results.envs(LARGE)))


def limit(results: Results) -> str:
    def row(num_envs: int) -> list[str]:
        ours = results.ours(CARTPOLE, num_envs, 1 if num_envs >= LARGE else None)
        hand = results.best(CARTPOLE, num_envs, LIMIT)
        return [f"{num_envs:,}", f"{ours.rate / hand.rate:.0%}"]

    headers = ["Envs", "fpga-gym's share of its speed, on one thread"]
    return table(headers, map(row, (SMALL, MEDIUM, LARGE, HUGE)))


def sections(results: Results) -> Iterator[tuple[str, str]]:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    yield "machine", table(["Machine", results.machine], [["Versions", versions]])
    envs = results.envs(MEDIUM)
    classic = [env for env in envs if env not in MINATAR_IDS + BOARD_IDS]
    for name, ids in ("classic", classic), ("minatar", MINATAR_IDS), ("boards", BOARD_IDS):
        yield name, comparison(results, [env for env in ids if env in envs])
    yield "scaling", scaling(results)
    yield "limit", limit(results)


def chart(results: Results) -> Figure:
    figure = Figure(figsize=(8.6, 6.8), layout="constrained")
    axes = figure.subplots()
    envs = sorted(results.envs(MEDIUM), key=lambda env: results.ours(env, MEDIUM).rate)
    for label, (names, colour, marker) in {OURS: ((OURS,), BLUE, "o"), **PEERS}.items():
        entries = enumerate(results.best(env, MEDIUM, *names) for env in envs)
        points = [(entry.rate, row) for row, entry in entries if entry]
        size = 80 if label == OURS else 40
        if points:
            rates, rows = zip(*points, strict=True)
            axes.scatter(rates, rows, size, colour, marker=marker, label=label, zorder=2)
    for row, env in enumerate(envs):
        rate = results.ours(env, MEDIUM).rate
        axes.text(
            rate * 1.25,
            row,
            f"{rate / 1e6:.{0 if rate > 1e7 else 1}f} M",
            color=BLUE,
            weight="bold",
            va="center",
        )
    axes.set_xscale("log")
    axes.set_xlim(right=results.ours(envs[-1], MEDIUM).rate * 3.5)
    axes.xaxis.set_major_formatter(mpl.ticker.EngFormatter())
    axes.set_xlabel(f"env steps per second, log scale (measured: {results.machine})")
    axes.set_yticks(range(len(envs)), map(short, envs))
    axes.tick_params(which="both", length=0)
    axes.grid(color="#e6e6e6")
    axes.spines[:].set_visible(False)
    axes.set_title(f"Stepping {MEDIUM:,} envs on a CPU", loc="left", weight="bold")
    figure.legend(
        loc="outside lower center", ncols=5, frameon=False, handletextpad=0, columnspacing=1
    )
    return figure


def main() -> None:
    results, page = Results.load(DOCS / "run/speed.json"), DOCS / "run/performance.md"
    text = page.read_text()
    for name, section in sections(results):
        text, found = re.subn(rf"(<!-- {name} -->\n\n)(\|.*\n)+", rf"\g<1>{section}\n", text)
        if not found:
            raise SystemExit(f"{page} has no table after <!-- {name} -->")
    page.write_text(text)
    with mpl.rc_context({"svg.hashsalt": "speed"}):  # the same figures make the same file
        chart(results).savefig(DOCS / "images" / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
