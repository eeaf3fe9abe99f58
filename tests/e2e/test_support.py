"""The tests' own tools, whose faults would hide those of the programs."""

import os
import subprocess
import time

import pytest
from fakes.clock import Clock
from harness import ROOT, until


def test_a_wait_that_gives_up_says_what_it_waited_for_and_what_it_saw():
    def shares():
        return {"accepted": 2}

    wanted = 3
    with pytest.raises(AssertionError) as failure:
        until(lambda: shares()["accepted"] == wanted, 0.05)
    assert str(failure.value).splitlines() == [
        "gave up after 0.05 s of waiting for:",
        'until(lambda: shares()["accepted"] == wanted, 0.05)',
        "shares() returned {'accepted': 2}",
        "wanted is 3",
        "Its last value was False.",
    ]


def test_a_program_on_the_fake_clock_is_ahead_by_its_jumps(tmp_path):
    clock, before = Clock(tmp_path / "clock"), int(time.time())
    clock.advance(10**6)
    seen = int(subprocess.check_output(["date", "+%s"], env=os.environ | clock.variables))
    assert before + 10**6 <= seen <= clock.now()


@pytest.mark.parametrize("sigint", ["--default-signal=INT", "--ignore-signal=INT"])
def test_a_stage_that_fails_is_shown_and_named_last_and_the_others_are_stopped(tmp_path, sigint):
    script = f"""
        set -euo pipefail
        source '{ROOT}/tests/support/stages.sh'
        start endless sh -c 'echo $$ >pid; exec sleep 600'
        start good sh -c 'until test -s pid; do sleep 0.1; done; echo 3 passed'
        start bad sh -c 'echo the cause; exit 3'
        finish good bad
        echo carried on
    """
    result = subprocess.run(
        ["env", sigint, "bash", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, timeout=120,
    )  # fmt: skip
    assert result.returncode == 1 and "3 passed" in result.stdout
    assert result.stdout.splitlines()[-2:] == ["the cause", "FAILED: bad (see build/logs/bad.log)"]
    assert not os.path.exists(f"/proc/{(tmp_path / 'pid').read_text().strip()}")
