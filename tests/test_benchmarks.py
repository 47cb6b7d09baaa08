"""The speed benchmark's own parts. Its helpers' package has the name of ours, so they run apart."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def run(script):
    return subprocess.check_output([sys.executable, "-c", script], cwd=BENCHMARKS, text=True)


def test_the_hand_written_limit_is_gymnasiums_cartpole():
    run("from support import limit; limit.check()")


def test_the_manuals_tables_are_those_of_the_stored_results():
    tables = run(
        "import publish; results = publish.Results.load(publish.DOCS / 'run/speed.json');"
        "print(*dict(publish.sections(results)).values(), sep='\\n\\n')"
    )
    page = (BENCHMARKS.parent / "docs/run/performance.md").read_text()
    assert [table for table in tables.split("\n\n") if table not in page] == []
