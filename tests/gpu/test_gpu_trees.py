"""Merkle trees on gpu0, against the known trees and the CPU."""

import random
import re

import pytest
from programs import PROGRAMS, needs_a_gpu, passes, sanitized
from trees import KNOWN, commit, commit_known

PROGRAM = PROGRAMS / "merkle_gpu_test"

pytestmark = needs_a_gpu


def test_the_library_matches_the_cpu_and_refuses_what_it_must():
    passes(PROGRAM)


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known["kernel"])
def test_commit_prints_the_known_root_of_each_layout(known, tmp_path):
    result = commit_known(known, tmp_path, "0")
    assert result.stdout == known["nodes"][0] + "\n" and "on gpu0" in result.stderr


def test_commit_takes_a_large_file_to_the_gpu_with_progress(tmp_path):
    path, flags = tmp_path / "matrix", f"--rows {2**18} --columns 64"
    path.write_bytes(random.Random(1).randbytes(2**18 * 64 * 8))
    result = commit(path, flags, "auto")
    assert result.stdout == commit(path, flags, "cpu").stdout
    assert "on gpu0" in result.stderr and result.stderr.count("% hashed") > 2


def test_commit_says_when_the_gpu_lacks_memory(tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(8 * 2**34)
    result = commit(tmp_path / "sparse", f"--rows {2**34} --columns 1", "auto", status=1)
    assert re.search(r"gpu0 is out of memory: this needs \d+ bytes, and \d+ of", result.stderr)


# No kernel uses shared memory, which is all that racecheck looks at.
@pytest.mark.parametrize("tool", ["memcheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(tool):
    assert "OK ] briefly" in sanitized(tool, PROGRAM, "briefly*")
