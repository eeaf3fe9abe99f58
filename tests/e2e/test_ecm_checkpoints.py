"""A real worker that is stopped or killed in a long batch, and comes back."""

import fcntl
import math
import os
import re
import resource
from pathlib import Path

import pytest
from fakes import gpus
from fakes.clock import Clock
from fakes.coordinator import refusal
from fakes.gate import Gate
from harness import sanitizers, until

PRIMES = [10000000019, 20000000089, 30000000001, 40000000003, 50000000021, 2**89 - 1]
NUMBER = str(math.prod(PRIMES))

# Each spends nearly all its time in one stage, and takes some hundreds of the shortest launches.
IN_STAGE_1 = {"numbers": ["(2^107-1)*(2^127-1)"], "b1": "3e5", "b2": "4e5"}
IN_STAGE_2 = {"numbers": [NUMBER], "b1": 200, "b2": "6e7", "first_sigma": 7}
SLOW = ["--launch-ms", 1, "--pause-ms", 250]


class Bench:
    """A server, and one worker after another, of one name. Only the workers' clock jumps."""

    def __init__(self, farm, stack):
        self.farm = farm
        self.server = farm.server("--upstream", "none", "--lease-seconds", 1)
        self.gate = stack.enter_context(Gate(self.server))
        self.clock = Clock(farm.folder / "clock")
        self.variables = [f"{name}={value}" for name, value in self.clock.variables.items()]
        self.cache = farm.folder / "cache"
        self.flags = ["--algo", "ecm", "--cache-dir", self.cache]

    def start(self, *flags):
        wrapper = ["env", *self.variables]
        return self.farm.worker(self.gate.url, *self.flags, *flags, wrapper=wrapper)

    def post(self, terms):
        body = {"algo": "ecm", "curves": 1, "first_sigma": 7} | terms
        return self.server.expect(201, "POST", "/v1/jobs", body)["job"]

    def files(self):
        return list(self.cache.glob("checkpoints/rig/*/*"))

    def passes(self, done):
        return until(lambda: (now := self.gate.sees_progress())["done"] > done and now)

    def runs_on_after(self, seconds):
        """Returns the batch's progress, once the device has taken a step after a jump in time."""
        self.passes(0.01)
        self.clock.advance(seconds)
        self.gate.sees_progress()  # This may have been on its way.
        return self.passes(self.gate.sees_progress()["done"])

    def saves(self, worker):
        """Returns the batch's id, and a little less than its progress."""
        self.passes(0.01)
        self.clock.advance(480)
        batch, percent = worker.logged(r"has saved batch (\d+), at ([\d.]+)%").groups()
        return batch, float(percent) / 100 - 0.001

    def finishes(self, job):
        """Returns the batch that ended the job, and its results."""
        assert self.server.job(job, wait=60)["state"] == "done"
        until(lambda: not self.files())
        sent = self.gate.asked["ecm/results"][-1][1]
        return sent["batch"], sent["results"]

    def released(self):
        return any(body.get("release") for body in self.gate.progress())


@pytest.fixture
def bench(farm, stack):
    return Bench(farm, stack)


@pytest.mark.parametrize("terms", [IN_STAGE_1, IN_STAGE_2], ids=["stage 1", "stage 2"])
def test_a_killed_worker_goes_on_from_its_checkpoint(bench, terms):
    worker = bench.start(*SLOW)
    job = bench.post(terms)
    batch, saved = bench.saves(worker)
    worker.kill()
    [file] = bench.files()
    assert bench.server.worker_token.encode() not in file.read_bytes()

    worker = bench.start(*SLOW)
    worker.logged(f"resumes batch {batch}")
    before = len(bench.gate.progress())
    reached = bench.passes(saved + 0.002)["done"]
    assert all(body["done"] > saved > 0 for body in bench.gate.progress()[before:])
    worker.stop()

    worker = bench.start()
    resumed, results = bench.finishes(job)
    assert float(worker.logged(rf"resumes batch {batch}, at ([\d.]+)%")[1]) / 100 > reached - 0.001
    assert resumed == batch and not bench.released()
    assert bench.finishes(bench.post(terms))[1] == results
    assert ("factor2" in results[0]) == (terms is IN_STAGE_2)


def test_short_batches_write_nothing(bench):
    worker = bench.start(*SLOW)
    bench.finishes(bench.post({"numbers": [NUMBER], "b1": 100}))
    bench.post(IN_STAGE_1)
    until(lambda: 0 < bench.gate.sees_progress()["done"] < 1)
    worker.stop()
    assert not (bench.cache / "checkpoints").exists()


def test_a_stop_saves_a_batch_that_has_run_for_a_minute(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    batch = bench.runs_on_after(60)["batch"]
    worker.stop()
    assert len(bench.files()) == 1 and not bench.released()
    worker = bench.start()
    assert bench.finishes(job)[0] == batch and f"resumes batch {batch}" in worker.log()


def test_a_worker_mines_until_its_server_says_to_resume(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    batch, _ = bench.saves(worker)
    worker.kill()
    bench.gate.shut["ecm/progress"] = refusal(429)
    bench.server.post_job(10**15, start="00" * 64, count=str(10**12), priority=1)
    bench.flags = ["--cache-dir", bench.cache, "--pause-ms", 1]
    bench.start().logged("begins on its first lease")
    del bench.gate.shut["ecm/progress"]
    assert bench.finishes(job)[0] == batch


def test_a_pause_keeps_a_long_batch_and_a_cancel_drops_it(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    before = bench.runs_on_after(60)
    bench.server.adit("workers", "pause", "rig")
    worker.logged("the server has paused this worker")
    bench.server.adit("workers", "resume", "rig")
    worker.logged(f"resumes batch {before['batch']}")
    assert bench.gate.sees_progress()["done"] >= before["done"] and not bench.released()

    worker.stop()
    bench.server.adit("jobs", "cancel", job)
    bench.start().logged(f"drops its checkpoint of batch {before['batch']}, which the server no")
    until(lambda: not bench.files())


@pytest.mark.skipif(bool(sanitizers()), reason="sanitizers map too much memory")
def test_a_passing_lack_of_memory_loses_no_checkpoint(bench):
    bench.flags = ["--cache-dir", bench.cache]
    worker = bench.start(*SLOW)
    bench.post(IN_STAGE_1)
    batch = bench.runs_on_after(60)["batch"]
    bench.server.adit("workers", "pause", "rig")
    worker.logged("has saved batch")
    [device] = worker.children()
    used = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{device}/status").read_text())[1])
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.prlimit(device, resource.RLIMIT_DATA, (1024 * used + 2**24, limits[1]))
    bench.server.adit("workers", "resume", "rig")
    worker.logged(f"keeps its checkpoint of batch {batch} for later: B1 = 300000 needs")
    bench.server.post_job(10**15, start="00" * 64, count=str(10**12))
    worker.logged("begins on its first lease")

    resource.prlimit(device, resource.RLIMIT_DATA, limits)
    bench.clock.advance(60)
    worker.logged(f"resumes batch {batch}")
    assert not bench.released()


def test_a_worker_waits_for_the_one_before_to_leave_its_checkpoints(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    batch, _ = bench.saves(worker)
    worker.stop()
    folder = os.open(bench.files()[0].parent, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    bench.start().logged("waits for its checkpoints")
    os.close(folder)
    assert bench.finishes(job)[0] == batch


def test_results_that_the_server_has_not_taken_are_kept(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    batch, _ = bench.saves(worker)
    worker.stop()
    bench.gate.shut["ecm/results"] = refusal(503)
    worker = bench.start()
    worker.logged(f"has saved batch {batch}, at 100.0%")
    worker.kill()

    bench.gate.shut = {"ecm/batches": (204, None)}
    worker = bench.start(*SLOW)
    assert bench.finishes(job)[0] == batch and "resumes" not in worker.log()


def test_a_damaged_checkpoint_is_dropped_and_its_curves_are_run_again(bench):
    worker = bench.start(*SLOW)
    job = bench.post(IN_STAGE_1)
    batch, _ = bench.saves(worker)
    worker.kill()
    [file] = bench.files()
    file.write_bytes(file.read_bytes()[:-1])
    worker = bench.start()
    assert bench.finishes(job)[0] != batch
    assert f"drops the checkpoint {file}: it is damaged" in worker.log()


def test_a_folder_that_cannot_be_written_is_warned_of_once_and_stops_nothing(bench):
    bench.cache.mkdir()
    (bench.cache / "checkpoints").touch()
    worker = bench.start(*SLOW)
    bench.post(IN_STAGE_1)
    bench.runs_on_after(480)
    batch = bench.runs_on_after(480)["batch"]
    bench.server.adit("workers", "pause", "rig")
    bench.gate.sees_release(batch)
    assert worker.log().count("cannot keep checkpoints") == 1


def test_a_device_that_goes_wrong_saves_nothing_and_loses_its_checkpoint(bench, farm, built):
    rig = gpus.Rig(farm, built)
    libraries = f"LD_LIBRARY_PATH={built}:{bench.clock.variables['LD_LIBRARY_PATH']}"
    rig.variables = [*bench.variables, libraries]
    worker = rig.start(bench.gate, *bench.flags, *SLOW, "--check-seconds", 3600, only=())
    bench.post(IN_STAGE_1)
    batch, _ = bench.saves(worker)
    bench.runs_on_after(0)
    rig.cue(0, errs=True)
    bench.clock.advance(480)
    assert worker.process.wait(60) == 1 and "faulty and is set aside" in worker.log()
    assert worker.log().count("has saved") == 1 and not bench.files()
    bench.gate.sees_release(batch)
