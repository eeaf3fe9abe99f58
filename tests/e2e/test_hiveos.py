"""The scripts for HiveOS and mmpOS, with a real server and fake GPUs."""

import json
import os
import re
import signal
import subprocess
import uuid
from pathlib import Path

import hiveos
import pytest
from fakes.gpus import Rig
from harness import children_of, run, until
from standin.certificate import make_certificate

LIGHT = "--algo qpow --kernel portable --pause-ms 20 --report-seconds 1"
VERSION = run("adit-worker", "--version").stdout.split()[1]


@pytest.fixture
def name():
    """No other test's worker has it, so `adit-worker status` asks no other."""
    return f"rig-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def pack(farm, built):
    """The fakes come after any libraries that the scripts leave in the worker's way."""
    cards = Rig(farm, built)
    cards.cue(0, celsius=61, fan=45)
    cards.cue(1, celsius=72)
    program = (
        f"#!/bin/sh\nexport FAKE_GPUS={farm.folder}\n"
        f"export LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{built}\n"
        f'exec nice {built}/adit-worker "$@"\n'
    )
    return lambda version=VERSION: hiveos.pack(farm.folder, version, program)


@pytest.fixture
def rig(farm, pack):
    with hiveos.HiveRig(farm, cool_down=0.1) as rig:
        rig.install(pack())
        yield rig


def descendants(pid):
    return [each for child in children_of(pid) for each in (child, *descendants(child))]


def mining(rig):
    _, stats = answer = rig.stats()
    return stats and all(stats["hs"]) and all(stats["temp"]) and stats["ar"][0] and answer


def test_a_flight_sheet_mines_shows_each_card_and_stops_at_ctrl_c(farm, rig, name):
    identity = make_certificate(farm.folder / "tls", "127.0.0.1")
    server = farm.server("--share-difficulty", 100, *identity.tls_flags)
    screen = rig.start(
        CUSTOM_URL=f" 127.0.0.1:{server.port}\r\n",
        CUSTOM_PASS=f"{server.worker_token} ",
        CUSTOM_USER_CONFIG=f"--pin '{identity.key_pin}'\r\n{LIGHT}",
        WORKER_NAME=f"#{name} (garage)",
    )
    khs, stats = until(lambda: mining(rig))
    assert khs == pytest.approx(sum(stats["hs"]) / 1000) and stats["hs_units"] == "hs"
    assert (stats["temp"], stats["fan"], stats["bus_numbers"]) == ([61, 72], [45, 0], [9, 10])
    assert (stats["ver"], stats["algo"]) == (VERSION, "qpow") and stats["uptime"] >= 2
    assert len(stats["ar"][3].split(";")) == 2

    shown = [rig.log(), screen.log(), Path(rig.manifest["CUSTOM_CONFIG_FILENAME"]).read_text()]
    for pid in descendants(screen.process.pid):
        shown += [Path(f"/proc/{pid}/{file}").read_text() for file in ("cmdline", "environ")]
    assert server.worker_token not in "".join(shown)
    assert (rig.package / "token").stat().st_mode & 0o077 == 0

    rig.stop()
    assert "custom exited" not in screen.log() and rig.stats() == (0, None)
    assert rig.log() in screen.log()
    listed = json.loads(server.adit("workers", "--json", "--pin", identity.key_pin).stdout)
    accepted = {worker["name"]: worker["shares"]["accepted"] for worker in listed["workers"]}
    assert accepted.keys() == {f"{name}-garage/gpu0", f"{name}-garage/gpu1"}
    assert sum(accepted.values()) >= stats["ar"][0]
    # The worker's last words reach the log, though Ctrl-C goes to every process.
    for worker, count in accepted.items():
        assert f"{worker} stopped: {count} of " in rig.log()


@pytest.mark.slow
def test_tuning_outlasts_a_restart_and_names_an_upgrade(farm, built, rig, pack, name):
    server = farm.server("--algo", "sia")
    sheet = {"CUSTOM_URL": server.url, "CUSTOM_PASS": "x", "WORKER_NAME": "other"}
    sheet["CUSTOM_TEMPLATE"] = f"{server.worker_token}.other"
    sheet["CUSTOM_USER_CONFIG"] = f"--name {name} --devices 1 --algo sia"
    screen = rig.start(**sheet)
    until(lambda: list(rig.miners.glob("adit-worker-cache/sia-*.json")))
    (h_run,) = screen.children()
    worker = children_of(h_run)[0]  # The first of its pipeline.
    os.kill(worker, signal.SIGTERM)
    screen.logged("custom exited: 0(?s:.*)begins on its first lease")
    assert screen.log().count("is being tuned") == 1
    rig.stop()

    Rig(farm, built).cue(0, absent=True)
    rig.install(pack("9.9"))
    rig.start(**sheet)
    assert until(lambda: rig.stats()[1])["bus_numbers"] == [9]
    assert [worker["name"] for worker in server.list_all("workers")] == [f"{name}/gpu1"]


def test_a_missing_card_does_not_hide_the_card_that_has_its_bus_now(farm, built, rig, name):
    sheet = {"CUSTOM_URL": "127.0.0.1:1", "CUSTOM_PASS": "token", "WORKER_NAME": name}
    sheet["CUSTOM_USER_CONFIG"] = f"--devices 0,1,5 {LIGHT}"
    rig.start(**sheet).logged("has opened its device")
    rig.screen.kill()
    Rig(farm, built).cue(0, absent=True)
    rig.start(**sheet).logged("gpu0 .* cannot work: it is missing(?s:.*)gpu0: cannot reach")
    stats = until(lambda: (stats := rig.stats()[1]) and any(stats["temp"]) and stats)
    assert (stats["bus_numbers"], stats["temp"]) == ([9], [72])
    # Its process is still trying to tell the pool.
    table = run("adit-worker", "status", "--name", name).stdout
    assert re.search("^gpu0 +- +out of service ", table, re.M)
    rig.screen.kill()
    rig.screen = None


def test_a_flight_sheets_text_stays_text(farm, rig):
    text = f"$(touch {farm.folder}/ran)`touch {farm.folder}/ran`;*"
    shown = rig.run_once(
        CUSTOM_URL=f'"{text}"\n127.0.0.1:1, 127.0.0.1:2',
        CUSTOM_PASS=f'"{text}"',
        CUSTOM_USER_CONFIG=f'--kernel "{text}" * sha256//a+b= $HOME',
        WORKER_NAME="$(id)\n--devices=cpu",
    )
    assert "custom exited: 2" in shown
    arguments = Path(rig.manifest["CUSTOM_CONFIG_FILENAME"]).read_text().splitlines()
    assert arguments[0] == f"--server={text},127.0.0.1:1,127.0.0.1:2"
    assert arguments[2:4] == ["--name=id", "--devices=gpus"]
    assert arguments[5:] == ["--kernel", text, "*", "--pin=sha256//a+b=", "$HOME"]
    assert (rig.package / "token").read_text() == text + "\n"
    assert not (farm.folder / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"CUSTOM_URL": " "}, '"Pool URL" must be the pool\'s address'),
        ({"CUSTOM_PASS": ""}, '"Pass" must be the pool\'s token'),
        ({"CUSTOM_USER_CONFIG": "--name 'a"}, "have a quote that is not closed"),
    ],
)
def test_a_bad_flight_sheet_is_named_and_the_one_before_is_not_used(rig, change, message):
    (rig.package / "arguments").write_text("--version\n")
    shown = rig.run_once(**{"CUSTOM_URL": "127.0.0.1:1", "CUSTOM_PASS": "token"} | change)
    assert re.search(f"(?s){message}.*configured: 1.*custom exited: 2", shown)
    assert rig.stats() == (0, None)


@pytest.mark.slow
def test_mmpos_starts_it_with_a_profiles_arguments_and_reads_each_card(farm, rig, name):
    server = farm.server("--share-difficulty", 100)
    profile = (
        f"--coin QTC tcp --pool 127.0.0.1:{server.port} --user --password {server.worker_token}"
        f" --api-port 4000 --name {name} --devices 0,1,cpu --threads 1 {LIGHT}"
    )
    worker = farm.start(["./mmp-launch.sh", *profile.split()], cwd=rig.package)

    def collected():
        command = [rig.package / "mmp-stats.sh", "2", worker.log_path]
        output = subprocess.run(command, capture_output=True, cwd="/").stdout
        return output and all((stats := json.loads(output))["shares"]["accepted"]) and stats

    stats = until(collected)
    assert stats["busid"] == ["cpu", 9, 10] and len(stats["hash"]) == 3 and all(stats["hash"])
    assert stats["air"] == [
        str(sum(stats["shares"][kind])) for kind in ("accepted", "invalid", "rejected")
    ]
    assert (stats["units"], stats["miner_version"]) == ("hs", VERSION)
    assert server.worker_token not in (worker.proc / "cmdline").read_text()
    worker.stop()
    assert not collected()
