"""What the GPU tests share."""

import re
import shutil
import subprocess

import pytest
from harness import BIN, run

PROGRAMS = BIN.parent / "tests"
LISTING = run("adit-worker", "devices").stdout

needs_a_gpu = pytest.mark.skipif(not LISTING.startswith("gpu0:"), reason=LISTING.splitlines()[0])


def passes(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def sanitized(tool, *command):
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        pytest.skip("compute-sanitizer is not on the PATH")
    output = passes(sanitizer, "--tool", tool, "--error-exitcode", "1", *command)
    assert re.search(r"SUMMARY: 0 (errors|hazards)", output)
    return output
