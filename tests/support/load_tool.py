"""Runs adit-load and adit-echo, the programs of tests/load/."""

import json

from harness import BIN, run


def start_echo(farm):
    """Returns its address."""
    return farm.start([BIN / "adit-echo"]).logged(r"listening on http://(\S+)\n")[1]


def load(server, *flags, status=0):
    """What adit-load prints: its figures, or its complaint."""
    result = run(
        "adit-load", "--server", f"127.0.0.1:{server.port}",
        "--token-file", server.data / "worker.token", *flags, status=status,
    )  # fmt: skip
    return result.stderr if status else json.loads(result.stdout)
