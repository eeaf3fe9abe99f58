"""Fails if an #include goes against the layout in docs/architecture.md. tests/lint runs it."""

import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A file includes only from its own layer and those before it. Its layer is the one with the longest
# beginning of its path, so a folder that is not named here is part of its parent.
LAYERS = [
    ["kernels/"],
    ["merkle/"],
    ["common/"],
    ["proto/"],
    ["db/"],
    ["server/pool/", "server/pool/ecm/"],
    ["server/net/"],
    ["server/upstream/"],
    ["server/"],
    ["server/http/", "server/stratum/", "server/getwork/"],
    ["server/main.", "server/serve.", "server/options.", "server/tools."],
    ["cli/"],
    ["worker/device/"],
    ["worker/"],
]

SOCKETS = r"(sys/socket|netdb|poll|uv|microhttpd)\.h|(arpa|netinet|curl|ngtcp2)/|server/net/"
SQL = r"sqlite3\.h|db/(?!(ecm/)?records\.h)"
FILES = r"(stdio|fcntl|unistd|sys/stat|sys/mman)\.h|cstdio|[a-z]*stream$"

# What some files must not reach, even through other headers: whose, what, and the rule.
BANS = [
    (r"kernels/", f"{SOCKETS}|{FILES}|cjson/", "kernels do no I/O and no JSON"),
    (r"server/(pool|ecm)/", f"{SOCKETS}|{SQL}", "the rules use no sockets and no SQL"),
    (r"worker/|cli/", r"db/|server/", "clients reach a server only over HTTP"),
    (r"server/(http|stratum|header)/", r".*_private\.h", "doors use no private header"),
    (r"(?!kernels/|server/upstream/)", r"kernels/table\.h", "only upstreams name an algorithm"),
    (r"worker/", r"kernels/(?!ecm/)\w+/", "a worker hashes through kernels/algo.h"),
]


def layer_of(path):
    """None for a system's header."""
    matches = [
        (len(start), layer)
        for layer, starts in enumerate(LAYERS)
        for start in starts
        if path.startswith(start)
    ]
    return max(matches)[1] if matches else None


def read_includes():
    """For each source file, the headers that it names, as paths from the root if they are ours."""
    includes = {}
    for folder in sorted({start.split("/")[0] for starts in LAYERS for start in starts}):
        for file in sorted((ROOT / folder).rglob("*")):
            if file.suffix in (".c", ".h", ".cu", ".cuh"):
                names = re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', file.read_text(), re.M)
                includes[str(file.relative_to(ROOT))] = [resolve(file, name) for name in names]
    return includes


def resolve(file, name):
    for folder in (file.parent, ROOT / "merkle/include"):
        if (folder / name).exists():
            return os.path.relpath(folder / name, ROOT)
    return name


def reached(includes, path):
    """Every header that a file includes, with the chain that leads to it."""
    chains, queue = {path: [path]}, [path]
    for file in queue:
        for header in includes.get(file, []):
            if header not in chains:
                chains[header] = [*chains[file], header]
                queue.append(header)
    del chains[path]
    return chains


def breaches(includes):
    for path, headers in includes.items():
        for header in headers:
            if header.startswith("tests/") or (layer_of(header) or 0) > layer_of(path):
                yield f"{path} -> {header}: that is of a later layer"
        for header, chain in reached(includes, path).items():
            for whose, what, rule in BANS:
                if re.match(whose, path) and re.match(what, header):
                    yield f"{' -> '.join(chain)}: {rule}"


if __name__ == "__main__":
    sys.exit("\n".join(breaches(read_includes())) or None)
