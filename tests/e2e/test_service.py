"""What the programs tell whatever keeps them running, and systemd's opinion of their units."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import threading

import pytest
from harness import BIN, ROOT, run, until

UNITS = ROOT / "deploy/systemd"


class Manager(socket.socket):
    """Takes notices as systemd does."""

    def __init__(self, path):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.bind(str(path))
        self.wrapper, self.heard = ["env", f"NOTIFY_SOCKET={path}"], []
        threading.Thread(target=self.listen_always, daemon=True).start()

    def listen_always(self):
        """Reads without pause, as ten unread notices are enough to block a sender."""
        with contextlib.suppress(OSError):
            while True:
                self.heard += self.recv(4096).decode().splitlines()

    def hears(self, notice, times=1):
        until(lambda: self.heard.count(notice) >= times)


@pytest.fixture
def manager(stack, tmp_path_factory):
    return stack.enter_context(Manager(tmp_path_factory.mktemp("run") / "notify"))


def health(file, *flags, status=0):
    result = run("adit-worker", "health", "--health-file", file, *flags, status=status)
    return result.stdout + result.stderr


def test_the_server_says_that_it_is_ready_alive_and_stopping(steady, manager):
    server = steady(wrapper=manager.wrapper)
    manager.hears("WATCHDOG=1", 2)
    assert manager.heard[:2] == ["READY=1", f"STATUS=listening on {server.url}"]
    server.stop()
    manager.hears("STOPPING=1")


def test_a_worker_is_ready_once_it_is_admitted(farm, manager):
    server, file = farm.server("--upstream", "none"), farm.folder / "health"
    assert "no worker is keeping" in health(file, status=1)
    server.process.send_signal(signal.SIGSTOP)
    flags = ["--algo=qpow", "--kernel=portable", "--failover-seconds=60", "--health-file", file]
    worker = farm.worker(server.url, *flags, wrapper=manager.wrapper)
    try:
        manager.hears("WATCHDOG=1", 2)
        assert health(file).startswith("not ready: cpu ")
        assert "not ready" in health(file, "--ready", status=1)
        assert "READY=1" not in manager.heard
    finally:
        server.process.send_signal(signal.SIGCONT)
    manager.hears("READY=1")
    until(lambda: file.read_text().startswith("ready: cpu "))
    assert health(file, "--ready").startswith("ready: cpu ")
    worker.stop()
    manager.hears("STOPPING=1")
    assert not file.exists()


def test_a_server_that_is_away_fails_no_start_and_one_that_refuses_does(farm, steady, manager):
    server = steady()
    (wrong := farm.folder / "wrong.token").write_text("wrong")
    flags = [server.url, "--algo=qpow", "--kernel=portable"]
    assert farm.worker(*flags, token_file=wrong, wrapper=manager.wrapper).process.wait(60) == 1
    manager.sendto(b"END", manager.getsockname())
    manager.hears("END")
    assert "READY=1" not in manager.heard
    server.stop()
    farm.worker(*flags, wrapper=manager.wrapper)
    manager.hears("READY=1")


def test_a_health_file_that_is_stale_foreign_or_unwritable_is_named(farm, steady):
    (file := farm.folder / "health").write_text("ready: cpu working\n")
    health(file, "--ready")
    os.utime(file, (0, file.stat().st_mtime - 20))
    assert "has not touched" in health(file, status=1)
    file.write_text("something else\n")
    assert "not a worker's health file" in health(file, status=1)
    os.mkfifo(pipe := farm.folder / "pipe")
    server = steady()
    for path in file, pipe, farm.folder / "no/such":
        worker = farm.worker(server.url, "--health-file", path)
        assert worker.process.wait(60) == 1 and str(path) in worker.log()
    assert file.read_text() == "something else\n" and pipe.is_fifo()


def test_a_worker_that_must_have_a_gpu_does_not_fall_back_to_the_cpu():
    bench = [BIN / "adit-worker", "bench", "--devices", "GPUs"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(bench, env=hidden, capture_output=True, text=True)
    assert result.returncode == 1 and "there is no GPU: " in result.stderr


@pytest.mark.parametrize(("program", "exposure"), [("adit-server", 16), ("adit-worker", 21)])
def test_systemd_finds_the_units_sound_and_hardened(tmp_path, program, exposure):
    text = (UNITS / f"{program}.service").read_text()
    unit = tmp_path / f"{program}.service"
    unit.write_text(re.sub(r"^(Exec\w+=[-+]*)(?=adit)", rf"\1{BIN}/", text, flags=re.M))
    for check in ["verify", "--man=no"], ["security", "--offline=yes", f"--threshold={exposure}"]:
        result = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, text=True)
        assert result.returncode == 0 and program not in result.stderr, result.stderr
    user = re.search(r"^User=(.+)", text, re.M)[1]
    assert (UNITS / f"{program}.conf").read_text().startswith(f"u {user} ")


def test_systemd_finds_the_backup_timer_sound_and_its_service_hardened(tmp_path):
    service, timer = tmp_path / "adit-backup.service", tmp_path / "adit-backup.timer"
    service.write_text(
        (UNITS / service.name).read_text().replace("Start=adit", f"Start={BIN}/adit")
    )
    timer.write_text((UNITS / timer.name).read_text())
    for check in (
        ["verify", "--man=no", timer],
        ["security", "--offline=yes", "--threshold=16", service],
    ):
        result = subprocess.run(["systemd-analyze", *check], capture_output=True, text=True)
        assert result.returncode == 0 and "adit-backup" not in result.stderr, result.stderr


def test_the_packaged_settings_are_sound():
    run("adit-server", "--config", UNITS / "server.ini", "--check")
