"""The names of a rig's cards, as cards go missing, fail and are replaced.

The fake CUDA numbers the cards in the reverse of their PCI order. The rule that keeps the names is
tested in tests/unit/card_names_test.c.
"""

import json
import os
import re
import signal

import pytest
from fakes import gpus
from fakes.coordinator import Coordinator
from harness import TEMPLATE, nonce_hex, target_hex, until

BENCH = ["bench", "--algo", "qpow", "--kernel", "portable", "--seconds", 0.01, "--json"]
NVML_NO_PERMISSION, NVML_GPU_IS_LOST = 4, 15


def uuid(slot):
    return f"GPU-{0xFADE0000 + 100 + slot:x}-4c91-6012-1365-c8e673737f6b"


@pytest.fixture
def pool(stack):
    return stack.enter_context(Coordinator(difficulty=500))


@pytest.fixture
def rig(pool, farm, built):
    rig = gpus.Rig(farm, built)
    rig.cue("rig", slots=3)
    return rig


def listed(rig):
    """Each GPU's line of `adit-worker devices`, by its name."""
    return dict(re.findall(r"^(gpu\d+): (.*)", rig.run("devices").stdout, re.M))


def uuids(rig):
    return {name: re.search(r"GPU-[-\w]+|$", line)[0] for name, line in listed(rig).items()}


def benched(rig, *flags, **options):
    result = rig.run(*BENCH, *flags, **options)
    return [json.loads(line)["device"] for line in result.stdout.splitlines()], result.stderr


def start_once(rig, pool):
    """A start, at which the worker learns its cards."""
    worker = rig.start(pool)
    worker.logged("begins on its first lease")
    worker.stop()
    pool.reports.clear()
    return worker.log()


def stop(worker):
    """For a worker that has a card out of service. Returns its last words."""
    worker.process.terminate()
    assert worker.process.wait(60) == 1
    return worker.log().splitlines()[-1].removeprefix("adit-worker: ")


def test_names_follow_pci_order_and_each_card_shows_its_address_and_uuid(rig):
    assert [line.split(", driver")[0] for line in listed(rig).values()] == [
        f"Fake GPU at 00000000:09:00.0, {uuid(0)}",
        f"Fake GPU at 00000000:0A:00.0, {uuid(1)}",
        f"Fake GPU at 00000000:0B:00.0, {uuid(2)}",
    ]
    rig.cue("rig", nvml_status=9)
    assert uuids(rig) == {"gpu0": uuid(0), "gpu1": uuid(1), "gpu2": uuid(2)}


def test_devices_takes_a_card_as_each_tool_prints_it(rig):
    rig.cue(0, lost=True)  # CUDA's 2.
    forms = ["2", "GPU2", "00000000:0B:00.0", "0000:0b:00.0", "0b:00.0", "b:0", " 0B:00.0\r\n"]
    forms += [uuid(2), uuid(2).upper(), uuid(2).lower(), uuid(2)[4:], f"2,0b:00.0, {uuid(2)}"]
    for form in forms:
        assert benched(rig, "--devices", form)[0] == ["gpu2"], form
    for form in f"{uuid(1)}\n{uuid(2)}\n", "1,\u00a02", " gpus\r\n", "all":
        assert benched(rig, "--devices", form)[0] == ["gpu1", "gpu2"], form


def test_a_settings_file_can_list_twelve_uuids(rig, farm):
    rig.cue("rig", slots=12)
    settings = farm.folder / "worker.ini"
    settings.write_text(f"[worker]\ndevices = {', '.join(map(uuid, range(12)))}\n")
    assert benched(rig, "--config", settings)[0] == [f"gpu{number}" for number in range(12)]


def test_a_wrong_device_is_refused_with_the_cause(rig):
    for devices, status, cause in [
        ("0b:00.1", 2, "PCI addresses such as 01:00.0"),
        ("100:00.0", 2, "PCI addresses such as 01:00.0"),
        ("gpus,1", 2, "must be auto, gpus, cpu, or"),
        (uuid(0)[:12], 2, "whole UUIDs"),
        ("MIG-" + uuid(0)[4:], 2, "name that in CUDA_VISIBLE_DEVICES"),
        ("0b:00.0,0000:0B:00.0", 2, "names 0000:0B:00.0 twice"),
        (",".join(f"{bus:x}:00" for bus in range(65)), 2, "more than 64 devices"),
        ("0001:0b:00.0", 1, "there is no card 00000001:0B:00.0"),
        (uuid(7), 1, "names none of this host's cards"),
        ("3", 1, "there is no gpu3: the last is gpu2"),
    ]:
        assert cause in benched(rig, "--devices", devices, status=status)[1]


@pytest.mark.parametrize("devices", ["auto", f"{uuid(0)},1,2"], ids=["auto", "a list"])
def test_after_a_boot_with_a_card_missing_the_others_keep_their_names_and_mine(rig, pool, devices):
    start_once(rig, pool)
    machine = pool.instances[-1][1].split()[0]
    rig.cue(0, absent=True)
    worker = rig.start(pool, devices=devices)
    until(lambda: pool.hashes("gpu1") and pool.hashes("gpu2") and pool.report("gpu0").get("fault"))
    reports = [pool.report(f"gpu{number}") for number in range(3)]
    assert [report["uuid"] for report in reports] == [uuid(0), uuid(1), uuid(2)]
    assert (reports[0]["fault"], reports[0]["device"]) == ("it is missing", "Fake GPU")
    assert reports[1]["pci_address"] == "00000000:09:00.0"
    assert pool.instances[-1][1].startswith(machine)
    assert (
        f"gpu0 is missing, and keeps its name. It was Fake GPU at 00000000:09:00.0, {uuid(0)}"
        in (worker.log())
    )
    worker.logged("gpu0 is out of service")
    assert stop(worker) == "1 of 3 devices failed" and "starting it again" not in worker.log()


def test_the_pool_is_told_of_each_card_that_cannot_work(rig, farm):
    server = farm.server("--share-difficulty", 2000)
    rig.cue("rig", slots=5)
    rig.cue(0, capability=61)
    rig.cue(1, handle_status=NVML_GPU_IS_LOST)  # With it in sight, CUDA does not start at all.
    rig.cue(2, lost=True)
    rig.cue(3, no_code=True)
    worker = rig.start(server, devices="0,1,2,3,4,5")
    causes = {
        "rig/gpu0": "it is too old: its compute capability is 6.1, and Adit needs 7.5",
        "rig/gpu1": "the driver cannot reach it: GPU is lost",
        "rig/gpu2": "it cannot be opened: it has fallen off the bus",
        "rig/gpu3": "this build has no kernel that runs on its compute capability, 8.6",
        "rig/gpu5": "it is missing",
    }
    for name, cause in causes.items():
        worker.logged(rf"{name} \(.*\) cannot work: {cause}")
    until(lambda: causes == {
        one["name"]: one["fault"] for one in server.list_all("workers") if one.get("fault")
    })  # fmt: skip
    until(lambda: server.get("/v1/shares?limit=1")["shares"])
    assert {share["worker"] for share in server.list_all("shares")} == {"rig/gpu4"}
    assert stop(worker) == "5 of 6 devices failed"


def test_a_replaced_card_takes_the_old_ones_name_and_a_removed_one_can_be_forgotten(rig, pool):
    start_once(rig, pool)
    rig.cue(1, absent=True)
    rig.cue(2, serial=107)
    log = start_once(rig, pool)
    # The new card has the address that the absent one had, and nothing else tells them apart.
    assert re.search(f"gpu1 is now .*{uuid(7)}. It was .*{uuid(1)}", log)
    assert listed(rig)["gpu2"].endswith("not used: it is missing")
    os.remove(re.search(r"delete (\S+) to number the cards afresh", log)[1])
    assert uuids(rig) == {"gpu0": uuid(0), "gpu1": uuid(7)}


def test_a_damaged_file_of_names_stops_nothing(rig, pool):
    start_once(rig, pool)
    (file,) = rig.farm.folder.glob("home/adit/cards-*.json")
    for text in file.read_text()[:90], "{}", '{"cards": [7]}', json.dumps({"cards": [{}] * 99}):
        file.write_text(text)
        names, log = benched(rig)
        assert names == ["gpu0", "gpu1", "gpu2"] and f"numbered afresh, as {file}" in log


@pytest.mark.slow
def test_a_restarted_process_opens_the_same_card_or_none(rig, pool):
    worker = rig.start(pool, devices="1")
    worker.logged("begins on its first lease")
    rig.cue(1, absent=True)  # gpu2 moves up to its address, and to its place in every list.
    os.kill(worker.children()[0], signal.SIGKILL)
    assert "it cannot be opened" in until(lambda: pool.report("gpu1").get("fault"))
    rig.cue(1, absent=False)
    rig.cue(0, absent=True)
    rig.cue(1, celsius=41)
    until(lambda: pool.report("gpu1").get("celsius") == 41 and pool.hashes("gpu1"))
    assert "fault" not in pool.report("gpu1")
    assert {report["uuid"] for report in pool.reports} == {uuid(1)}


def test_cards_that_the_worker_was_not_given_are_not_missing(rig, pool):
    start_once(rig, pool)
    rig.variables = ["CUDA_VISIBLE_DEVICES=0,1"]
    assert benched(rig) == (["gpu1", "gpu2"], "")
    assert "CUDA_VISIBLE_DEVICES leaves it out" in benched(rig, "--devices", 0, status=1)[1]

    # As under Slurm with cgroups, and then in a container that has one of the host's cards.
    for cues, variable in [
        ({"handle_status": NVML_NO_PERMISSION}, "CUDA_VISIBLE_DEVICES=0"),
        ({"absent": True}, f"NVIDIA_VISIBLE_DEVICES={uuid(2)}"),
    ]:
        rig.cue(0, **cues)
        rig.cue(1, **cues)
        rig.variables = [variable]
        assert uuids(rig) == {"gpu0": uuid(2)}
    assert "warning" not in start_once(rig, pool)
    rig.variables = []
    assert uuids(rig) == {"gpu0": uuid(0), "gpu1": uuid(1), "gpu2": uuid(2)}


def test_a_mig_instance_works_under_its_cards_name(rig, pool):
    rig.cue(1, split=True)
    rig.variables = ["CUDA_VISIBLE_DEVICES=MIG-0000" + uuid(1)[8:]]
    rig.start(pool, devices="auto")
    until(lambda: pool.hashes("gpu1"))
    assert {(one["worker"], one["uuid"]) for one in pool.reports} == {("rig/gpu1", uuid(1))}


def test_each_command_names_a_card_that_is_too_old_and_passes_over_it(rig, farm):
    rig.cue(0, capability=61)
    rig.cue(1, kernels=True)
    rig.cue(2, no_code=True)
    passed_over = rf"gpu0 \(Fake GPU at \S+, {uuid(0)}\) is passed over: it is too old"
    assert "not used: it is too old: its compute capability is 6.1" in listed(rig)["gpu0"]
    names, log = benched(rig, "--kernel", "first")
    assert names == ["gpu1"] and re.search(f"(?s){passed_over}.*gpu2 .* no kernel that runs", log)
    rig.cue(1, kernels=False)
    tuned = rig.run("tune", "--algo", "ecm", "--bits", 200)
    assert " on gpu1 " in tuned.stdout and re.search(passed_over, tuned.stderr)
    nonces = ["--template", TEMPLATE, "--start", nonce_hex(0), "--count", 50]
    found = rig.run("search", "--algo", "qpow", *nonces, "--target", target_hex(2))
    assert found.stdout and re.search(passed_over, found.stderr)
    rig.run(*BENCH, "--report", cwd=farm.folder)
    text = (farm.folder / "adit-report.json").read_text()
    old, sound, _ = json.loads(text)["devices"]
    assert "too old" in old["error"] and sound["kernels"] and "GPU-" not in text
    assert "cannot be used: it is too old" in benched(rig, "--devices", 0, status=1)[1]


def test_bench_goes_on_after_a_faulty_card_and_then_fails(rig):
    rig.cue(0, blind=True)
    names, log = benched(rig, status=1)
    assert (
        names == ["gpu1", "gpu2"] and "gpu0: the qpow portable kernel got its known answer" in log
    )


def test_each_card_pauses_below_its_own_slowdown_and_reports_its_sensors(rig, pool):
    cards = [
        {"celsius": 83, "slowdown": 95, "shutdown": 98, "fan": 72},  # An RTX 3090 at its target.
        {"celsius": 90, "slowdown": 91, "shutdown": 94},  # A TITAN RTX.
        {"celsius": 88, "slowdown": 89, "shutdown": 92},  # An H800.
        {"celsius": 87, "tlimit_zero": 87},  # A laptop's Ada card at its target,
        {"celsius": 88, "tlimit_zero": 87},  # and past it.
        {"celsius": 70, "slowdown": 89, "memory_celsius": 95, "memory_max": 95},
    ]
    rig.cue("rig", slots=len(cards))
    for slot, cues in enumerate(cards):
        rig.cue(slot, **cues)
    assert re.findall("pauses at (.*)", rig.run("devices").stdout) == [
        *(f"{celsius} C by default" for celsius in (94, 90, 88, 88, 88)),
        "88 C by default, or with its memory at 95 C",
    ]
    worker = rig.start(pool, devices="auto")
    until(lambda: all("celsius" in pool.report(f"gpu{slot}") for slot in range(len(cards))))
    until(lambda: worker.log().count("is too hot") >= 4)
    assert sorted(re.findall(r"rig/(.*) is too hot at (\d+) C.* (\d+) C", worker.log())) == [
        ("gpu1", "90", "80"),
        ("gpu2", "88", "78"),
        ("gpu4", "88", "78"),
        ("gpu5's memory", "95", "85"),
    ]
    geforce, hbm = pool.report("gpu0"), pool.report("gpu5")
    assert [geforce[key] for key in ("fan_percent", "core_mhz", "memory_mhz")] == [72, 1700, 9200]
    assert "memory_celsius" not in geforce and "fan_percent" not in hbm
    assert hbm["memory_celsius"] == 95 and hbm["hashes"] == "0"
    rig.cue(5, memory_celsius=85)
    until(lambda: all(pool.hashes(name) for name in ("gpu0", "gpu3", "gpu5")))
