"""The manual's pages, and the examples in them."""

import re

from harness import ROOT

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)


def prose(page):
    return FENCE.sub("", PAGES[page].read_text())


def commands(*pages):
    """The indented blocks."""
    return [block for page in pages for block in re.findall(r"(?:^    .*\n)+", prose(page), re.M)]


def listings(page, language):
    return [code for kind, code in FENCE.findall(PAGES[page].read_text()) if kind == language]
