"""The manual's links lead somewhere, its snippets run, and it names what is public."""

import importlib
import re
import shlex
from collections import defaultdict

import pytest
from support import manual
from support.manual import PAGES, ROOT

from fpga_gym.cli import parser

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{path.name} has no #{anchor}"


def test_every_page_and_picture_is_linked_to():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}
    linked = {path for page in PAGES for path, _ in links(page)}
    assert {path for path in ROOT.glob("docs/images/*.*") if path.suffix != ".py"} <= linked


@pytest.mark.parametrize("name", manual.scripts())
def test_snippet(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.run(manual.scripts()[name])


@each_page
def test_commands_parse(page):
    shell = "".join(text for kind, text in manual.blocks(page) if kind == "sh")
    for arguments in re.findall(r"(?m)(?:^|bin/)fpga-gym (.*)", shell.replace("\\\n", " ")):
        parser().parse_args(shlex.split(arguments, comments=True))


def test_the_public_names_are_those_that_the_manual_lists():
    section = (ROOT / "docs/run/usage.md").read_text().partition("## What is public")[2]
    rows = re.findall(r"^\| `(fpga_gym[\w.]*)` \|(.*)", section, flags=re.MULTILINE)
    listed = defaultdict(set)
    for module, row in rows:
        listed[module].update(re.findall(r"`(\w+)`", row))
    assert "make_vec" in listed["fpga_gym"]
    del listed["fpga_gym_rllib"]  # only RLlib's tests have Ray
    assert listed == {module: set(importlib.import_module(module).__all__) for module in listed}


def test_ci_runs_the_readmes_test_command():
    command = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
    assert f"```sh\n{command}\n```" in (ROOT / "README.md").read_text()
