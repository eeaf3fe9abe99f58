"""Calls a custom miner's scripts as HiveOS does, under a folder that stands for the rig's root.

It follows the scripts that HiveOS publishes: custom-get, miner-run and the agent. It needs no root,
namespace or screen.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

from harness import ROOT, Farm, Process, group_is_running, until

STOP_SECONDS = 15

# Both read the flight sheet without exporting it. The loop goes on after a failed h-config.sh.
MINER_RUN = """
source "$WALLET_CONF"
configure() {
    source "$MINER_DIR/$CUSTOM_MINER/h-manifest.conf"
    source "$MINER_DIR/$CUSTOM_MINER/h-config.sh"
}
configure
echo "configured: $?"
cd "$MINER_DIR/$CUSTOM_MINER"
while true; do
    "$MINER_DIR/$CUSTOM_MINER/h-run.sh"
    echo "custom exited: $?"
    [[ $COOL_DOWN ]] || break
    sleep "$COOL_DOWN"
done
"""
AGENT = """
source "$WALLET_CONF"
khs=12345 stats='{"from": "the last time"}'
state() { declare -F; set +o; echo "$PWD $LD_LIBRARY_PATH"; }
collect() { source "$MINER_DIR/$CUSTOM_MINER/h-stats.sh"; }
before=$(state)
collect >&2
[[ $(state) == "$before" ]] && echo "[$khs, $stats]"
"""


def pack(folder: Path, version: str, program: str) -> Path:
    """An archive of deploy/hiveos, whose bin/adit-worker is the script `program`."""
    package = folder / version / "adit-worker"
    shutil.copytree(ROOT / "deploy/hiveos", package)
    for file in package.iterdir():
        file.write_text(file.read_text().replace("@VERSION@", version))
    (package / "bin").mkdir()
    (package / "bin/adit-worker").write_text(program)
    (package / "bin/adit-worker").chmod(0o755)
    archive = folder / f"adit-worker-{version}.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(package, package.name)
    return archive


class HiveRig:
    def __init__(self, farm: Farm, cool_down: float = 3) -> None:
        self.farm, self.root = farm, farm.folder / "root"
        self.miners, libraries = self.root / "hive/miners/custom", self.root / "hive/lib"
        self.miners.mkdir(parents=True)
        libraries.mkdir()
        # A worker that took these from HiveOS would not start, or would find no GPU.
        for name in "libuv.so.1", "libcuda.so.1", "libnvidia-ml.so.1":
            (libraries / name).write_text("not the library that the worker needs")
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root / "root"),
            "LD_LIBRARY_PATH": str(libraries),
            "MINER_DIR": str(self.miners),
            "WALLET_CONF": str(self.root / "wallet.conf"),
            "COOL_DOWN": str(cool_down),
        }
        self.screen: Process | None = None

    def install(self, archive: Path) -> None:
        """The miner's name is the archive's, up to its last hyphen. An old version is deleted."""
        self.package = self.miners / archive.name.rpartition("-")[0]
        shutil.rmtree(self.package, ignore_errors=True)
        subprocess.run(["tar", "-xzf", archive], cwd=self.miners, check=True)
        manifest = self.package / "h-manifest.conf"
        manifest.write_text(re.sub(r"(?m)^(\w+)=/", rf"\1={self.root}/", manifest.read_text()))
        self.manifest = dict(re.findall(r"(?m)^(\w+)=(.*)", manifest.read_text()))
        assert self.manifest["CUSTOM_NAME"] == self.package.name

    def start(self, **flight_sheet: str) -> Process:
        self.screen = self._launch(flight_sheet, self.environment)
        return self.screen

    def run_once(self, **flight_sheet: str) -> str:
        """For a miner that ends by itself. Returns the screen's text.

        Ctrl-C could not stop its loop for sure, as bash ignores one that comes as a child ends.
        """
        screen = self._launch(flight_sheet, self.environment | {"COOL_DOWN": ""})
        until(lambda: screen.process.poll() is not None)
        return screen.log()

    def _launch(self, flight_sheet: dict[str, str], environment: dict[str, str]) -> Process:
        sheet = {"CUSTOM_MINER": self.package.name, "CUSTOM_TEMPLATE": "wallet.rig"} | flight_sheet
        lines = [f"{name}={shlex.quote(value)}\n" for name, value in sheet.items()]
        (self.root / "wallet.conf").write_text("".join(lines))
        # A script cannot trap a signal that was ignored when it started.
        command = ["env", "--default-signal=INT", "bash", "-c", MINER_RUN]
        return self.farm.start(command, env=environment, cwd=self.miners)

    def stats(self) -> tuple[float, dict | None]:
        """`khs` and `stats`. Fails if h-stats.sh exits, or changes the agent's shell."""
        agent = ["bash", "-c", AGENT]
        khs, stats = json.loads(subprocess.check_output(agent, env=self.environment, cwd="/"))
        return khs, stats

    def log(self) -> str:
        return Path(self.manifest["CUSTOM_LOG_BASENAME"] + ".log").read_text()

    def stop(self) -> None:
        """Ctrl-C, which must end everything before HiveOS would close the screen."""
        screen, self.screen = self.screen, None
        if screen:
            os.killpg(screen.process.pid, signal.SIGINT)
            try:
                screen.process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                screen.kill()
                raise
            until(lambda: not group_is_running(screen.process.pid))

    def __enter__(self) -> "HiveRig":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
