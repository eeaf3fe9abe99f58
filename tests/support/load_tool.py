"""Runs adit-load and adit-echo, the programs of tests/load/."""

import json

from harness import BIN, run


def start_echo(farm):
    """Starts adit-echo, and returns its address."""
    return farm.start([BIN / "adit-echo"]).logged(r"listening on http://(\S+)\n")[1]


def load(server, *flags, status=0):
    """Runs adit-load. Returns its figures, or its error message if `status` is not 0."""
    result = run(
        "adit-load", "--server", f"127.0.0.1:{server.port}",
        "--token-file", server.data / "worker.token", *flags, status=status,
    )  # fmt: skip
    return result.stderr if status else json.loads(result.stdout)
