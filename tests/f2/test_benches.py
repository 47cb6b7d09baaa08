"""The cocotb benches. They share one run, since starting takes longer than most of them."""

import pytest
from f2 import benches


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return benches.built(tmp_path_factory.mktemp("bench"))


def test_benches(runner):
    benches.run(runner, benches.QUICK)


@pytest.mark.large
def test_the_longest_command(runner):
    benches.run(runner, [benches.LONGEST])
