"""The worker's service with power settings, under a real systemd, on fake cards."""

import re
import shutil

from fakes import power
from harness import until
from system import System

SETTINGS = """server = 127.0.0.1:9
token-file = /etc/adit/worker.token
devices = 0
algo = sia
kernel = portable
"""
FAKES = "[Service]\nEnvironment=FAKE_GPUS=/srv/gpus\nReadWritePaths=/srv/gpus\n"
FORMER, SET = "280000 0", "200000 1200"


def install_fakes(host):
    (folder := host.root / "srv/gpus").mkdir()
    shutil.move(power.build(folder, "/srv/gpus") / "adit-worker", host.root / "usr/bin/adit-worker")
    for name, value in zip(power.STATE, power.FORMER, strict=True):
        (folder / f"gpu0.{name}").write_text(str(value))
    for unit in "adit-worker", "adit-power":
        (drop_ins := host.root / f"etc/systemd/system/{unit}.service.d").mkdir()
        (drop_ins / "fakes.conf").write_text(FAKES)
    (host.root / "etc/adit/worker.token").write_text("token\n")


def test_the_service_gets_its_power_settings_and_keeps_its_sandbox(farm):
    host = System(farm, "rig")
    host.install("systemd-sysv ./adit-worker_*.deb")
    install_fakes(host)
    host.boot()

    def restart(more):
        (host.root / "etc/adit/worker.ini").write_text(SETTINGS + more)
        host.run("systemctl restart adit-worker")

    def card():
        return host.run("cd /srv/gpus; echo $(cat gpu0.power_limit) $(cat gpu0.core_lock)").strip()

    def capabilities(unit):
        status = host.run(f"cat /proc/{host.unit(unit, 'MainPID')}/status")
        return int(re.search(r"CapPrm:\s*(\w+)", status)[1], 16)

    restart("")
    until(lambda: host.unit("adit-power", "ActiveState") == "inactive")
    assert not (host.root / "srv/gpus/setters").exists()

    restart("power-limit = 250\n")
    assert card() == "250000 0"
    restart("power-limit = 200\ncore-clock = 1200\n")
    assert card() == SET and "gpu0 runs with power-limit 200" in host.run(
        "journalctl -u adit-worker"
    )
    assert capabilities("adit-worker") == 0
    assert capabilities("adit-power") == 1 << 21 | 1 << 2  # SYS_ADMIN and DAC_READ_SEARCH.

    host.run("systemctl kill --signal=KILL adit-power")
    until(lambda: host.unit("adit-power", "NRestarts") == "1" and card() == SET)
    host.run("systemctl stop adit-worker")
    until(lambda: card() == FORMER)

    restart("power-limit = 200\ncore-clock = 1200\n")
    restart("")
    assert card() == FORMER
    restart("power-limit = 20\n")
    until(lambda: "must be from 100 to 370 W" in host.run("journalctl -u adit-worker"))
    host.run("systemctl stop adit-worker")
