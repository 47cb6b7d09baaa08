"""The README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKTHROUGHS = ["new-env.md", "verilog.md", "plugins.md"]  # authoring/test_pages.py follows these


def blocks(page):
    """The language and the text of each block of code."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def needs(snippet):
    """Which tests run a snippet: those with "ray", a "card" or an "f2", or else test_docs.py."""
    if re.search(r"^(from|import) ray\b", snippet, flags=re.MULTILINE):
        return "ray"
    if 'runs_on="f2"' in snippet:
        return "f2"
    return "card" if 'runs_on="xdma"' in snippet else None


def scripts(need=None):
    """The Python that has that need. A snippet goes on from the last unless it imports us."""
    found = {}
    for page in (page for page in PAGES if page.name not in WALKTHROUGHS):
        snippets = [text for kind, text in blocks(page) if kind == "python"]
        for number, text in enumerate(snippets, start=1):
            if number == 1 or "import fpga_gym" in text or "from fpga_gym" in text:
                name = f"{page.name}-{number}"
            found[name] = found.get(name, "") + text
    return {name: text for name, text in found.items() if needs(text) == need}


def run(script):
    exec(script, {"__name__": "__main__"})
