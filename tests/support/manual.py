"""The manual's pages, and the examples in them."""

import re

from harness import ROOT

PATHS = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {path.stem: path for path in PATHS}
assert len(PAGES) == len(PATHS), "two pages of the manual have the same name"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)


def prose(page):
    return FENCE.sub("", PAGES[page].read_text())


def commands(*pages):
    """The indented blocks."""
    return [block for page in pages for block in re.findall(r"(?:^    .*\n)+", prose(page), re.M)]


def listings(page, language):
    return [code for kind, code in FENCE.findall(PAGES[page].read_text()) if kind == language]
