"""The real worker's batches of curves, while its device and its servers come and go."""

import re
import resource
from pathlib import Path

import pytest
from fakes import gpus
from fakes.coordinator import refusal
from fakes.gate import Gate
from harness import Farm, sanitizers, until

# With the pauses that its workers are given, this curve takes several minutes.
LONG = {"numbers": ["2^2047-1"], "b1": "2e6"}
SLOW = ["--algo", "ecm", "--pause-ms", 100]


@pytest.fixture
def server(farm):
    return farm.server("--upstream", "none")


@pytest.fixture
def gate(server, stack):
    return stack.enter_context(Gate(server))


@pytest.fixture
def rig(farm, built):
    return gpus.Rig(farm, built)


def post(server, **fields):
    body = {"algo": "ecm", "numbers": ["(2^107-1)*(2^127-1)"], "b1": 1000, "curves": 1} | fields
    return server.expect(201, "POST", "/v1/jobs", body)["job"]


def finishes(server, job):
    ended = server.job(job, wait=60)
    assert ended["state"] == "done" and ended["searched"] == ended["count"]


def test_a_batch_ends_at_a_cancel_a_pause_or_a_stop_but_not_at_a_drain(farm, server, gate):
    worker = farm.worker(gate.url, *SLOW)
    job = post(server, **LONG)
    gate.sees_progress()
    server.adit("jobs", "cancel", job)
    finishes(server, post(server))

    post(server, **LONG)
    batch = gate.sees_progress()["batch"]
    server.adit("workers", "drain", "rig")
    assert gate.sees_progress()["batch"] == batch
    assert not gate.sees_progress().get("release")
    server.adit("workers", "pause", "rig")
    gate.sees_release(batch)
    worker.logged("the server has paused this worker")
    server.adit("workers", "resume", "rig")
    batch = gate.sees_progress()["batch"]
    worker.stop()
    assert gate.progress()[-1].get("release") and gate.progress()[-1]["batch"] == batch


def test_results_outlast_a_restart_of_the_server_and_a_new_token(farm, server, gate):
    token = farm.folder / "token"
    made = server.expect(201, "POST", "/v1/tokens", {"account": "ann"})
    token.write_text(made["token"])
    gate.shut["ecm/results"] = refusal(503)
    worker = farm.worker(gate.url, "--algo", "ecm", token_file=token)
    job = post(server)
    batch = until(lambda: gate.asked["ecm/results"])[0][1]["batch"]

    gate.shut["ecm/batches"] = 204, None  # Only the results in hand can finish the job.
    server.kill()
    server = gate.behind = farm.server("--upstream", "none")
    server.adit("token", "revoke", made["id"])
    worker.logged("answered 401")
    token.write_text(server.token("ann"))
    del gate.shut["ecm/results"]
    finishes(server, job)
    assert {body["batch"] for _, body in gate.asked["ecm/results"]} == {batch}


def test_results_go_to_another_address_of_their_pool_and_to_no_other_pool(farm, stack):
    # The twin has work for the worker, and so draws it, only once the batch has expired.
    server = farm.server("--upstream", "none", "--lease-seconds", 3)
    gate = stack.enter_context(Gate(server))
    (farm.folder / "other").mkdir()
    other = stack.enter_context(Farm(farm.folder / "other")).server("--upstream", "none")
    between, twin = stack.enter_context(Gate(other)), stack.enter_context(Gate(server))
    tokens = ",".join(str(one.data / "worker.token") for one in (server, other, server))
    gate.shut["ecm/results"] = refusal(503)
    twin.shut = {"work": refusal(503), "ecm/batches": (204, None)}
    job = post(server)
    flags = ["--algo", "ecm", "--failover-seconds", 1]
    worker = farm.worker(f"{gate.url},{between.url},{twin.url}", *flags, token_file=tokens)
    batch = until(lambda: gate.asked["ecm/results"])[0][1]["batch"]

    gate.shut = dict.fromkeys(["work", "reports", "ecm/progress", "ecm/results"], refusal(503))
    finishes(other, post(other))
    until(lambda: batch in [body["batch"] for body in between.progress()])
    del twin.shut["work"]
    finishes(server, job)
    assert batch not in [body["batch"] for _, body in between.asked["ecm/results"]]
    assert f"moving to {twin.url}" in worker.log()


def test_results_that_are_always_refused_are_given_up(farm, server, gate):
    gate.shut["ecm/results"] = refusal(400)
    worker = farm.worker(gate.url, "--algo", "ecm")
    job = post(server)
    worker.logged("giving up a batch, which the server keeps refusing")
    del gate.shut["ecm/results"]
    finishes(server, job)


def test_the_curves_of_a_killed_worker_go_to_another(farm, stack):
    server = farm.server("--upstream", "none", "--lease-seconds", 1)
    gate = stack.enter_context(Gate(server))
    killed = farm.worker(gate.url, *SLOW, "--pause-ms", 1000, name="old")
    job = post(server, b1="3e5")
    gate.sees_progress()
    killed.kill()
    farm.worker(gate.url, "--algo", "ecm")
    finishes(server, job)


def test_pauses_and_heat_keep_the_batch_and_a_hang_restarts_the_device(server, gate, rig):
    worker = rig.start(gate, *SLOW, "--hang-seconds", 2)
    job = post(server, **LONG)
    before = gate.sees_progress()

    def idle(cause):
        return max([0] + [body["idle_seconds"][cause] for _, body in gate.asked["reports"]])

    rig.cue(0, celsius=99)
    until(lambda: idle("too_hot"))
    rig.cue(0, celsius=50)
    after = gate.sees_progress()
    assert after["batch"] == before["batch"] and after["done"] > before["done"]
    assert idle("paused") >= 0.1 and "no progress" not in worker.log()

    rig.cue(0, hangs=True)
    worker.logged(r"gpu0 ended \(it hung\)")
    rig.cue(0, hangs=False)
    server.adit("jobs", "cancel", job)
    finishes(server, post(server))


@pytest.mark.parametrize("flags", [["--algo", "ecm"], []], ids=["at the start", "later"])
def test_tuning_for_ecm_is_reported_as_idle(server, gate, farm, flags):
    worker = farm.worker(gate.url, "--cache-dir", farm.folder / "cache", *flags)
    finishes(server, post(server))
    worker.stop()
    # Each of the seven widths is warmed up for 15 ms, and timed for 40.
    assert gate.asked["reports"][-1][1]["idle_seconds"]["tuning"] > 7 * 0.055


def test_a_device_that_goes_wrong_sends_no_results_and_is_set_aside(server, gate, rig):
    worker = rig.start(gate, "--algo", "ecm")
    worker.logged("passed its ecm known answers")
    rig.cue(0, errs=True)
    job = post(server)
    assert worker.process.wait(60) == 1 and "faulty and is set aside" in worker.log()
    assert gate.progress()[-1]["release"] and not gate.asked["ecm/results"]
    assert "ecm" in server.get("/v1/workers")["workers"][0]["fault"]
    assert server.job(job)["searched"] == "0"


@pytest.mark.parametrize("flags", [["--algo", "sia"], ["--kernel", "portable"]])
def test_a_worker_that_is_narrowed_to_mining_offers_no_factoring(farm, gate, flags):
    farm.worker(gate.url, *flags)
    assert "ecm" not in until(lambda: gate.asked["work"])[0][1]["algos"]


def mines(gate):
    """Waits for hashes that are made from now on."""

    def next_hashes():
        before = len(gate.asked["reports"])
        return int(until(lambda: gate.asked["reports"][before:])[-1][1]["hashes"])

    next_hashes()  # This report may be on its way already.
    before = next_hashes()
    until(lambda: next_hashes() > before)


@pytest.fixture
def miner(farm, stack):
    """A server with a chain to mine, a gate in front of it, and a worker that is mining there."""
    server = farm.server("--algo", "sia")
    gate = stack.enter_context(Gate(server))
    worker = farm.worker(gate.url, "--pause-ms", 50, "--report-seconds", 1)
    worker.logged("begins on its first lease")
    return server, gate, worker


def leave_130_megabytes(worker, limit):
    [device] = worker.children()
    key = "VmData:" if limit == resource.RLIMIT_DATA else "VmSize:"
    used = 1024 * int(Path(f"/proc/{device}/status").read_text().split(key)[1].split()[0])
    resource.prlimit(device, limit, (used + 130 * 10**6,) * 2)


can_limit_memory = pytest.mark.skipif(bool(sanitizers()), reason="sanitizers map too much memory")


@can_limit_memory
@pytest.mark.parametrize("limit", [resource.RLIMIT_DATA, resource.RLIMIT_AS], ids=["data", "as"])
def test_a_job_that_does_not_fit_is_declined_and_the_worker_mines(miner, limit):
    server, gate, worker = miner
    leave_130_megabytes(worker, limit)
    job = post(server, b1="4e9")
    [declined] = until(lambda: server.job(job)["declined"])
    pattern = r"B1 = 4000000000 needs (\d+) MB of the host's memory, and the worker has (\d+) MB"
    needed, room = map(int, re.match(pattern, declined["reason"]).groups())
    assert declined["worker"] == "rig/cpu" and needed > 721 and room < 200
    mines(gate)
    finishes(server, post(server))
    assert worker.log().count(declined["reason"]) == 1 and "starting it again" not in worker.log()


@pytest.mark.parametrize("answer", [refusal(400), refusal(404), (200, {"batch": "1", "b1": 1})])
def test_a_worker_that_can_get_no_batch_goes_back_to_mining(miner, answer):
    server, gate, _ = miner
    gate.shut["ecm/batches"] = answer
    post(server)
    until(lambda: gate.asked["ecm/batches"])
    mines(gate)
