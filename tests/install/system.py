"""A fresh Debian 12, with the packages in root's home."""

import json
import shutil
import socket
import subprocess

from harness import BIN, ROOT, until

PACKAGES = BIN.parent / "packages"
ADIT = "sudo adit --config /etc/adit/server.ini"
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
ENVIRONMENT["DEBIAN_FRONTEND"] = "noninteractive"


class System:
    """A copy of debootstrap's root. Until it is booted, commands run in it by chroot."""

    def __init__(self, farm, name):
        self.farm, self.root = farm, farm.folder / name
        subprocess.run(["cp", "-a", ROOT / "build/debian", self.root], check=True)
        (self.root / "etc/hostname").write_text(f"{name}\n")
        with open(self.root / "etc/hosts", "a") as hosts:
            hosts.write(f"127.0.0.1 localhost {name} {socket.gethostname()}\n")
        for package in PACKAGES.glob("adit-*"):
            shutil.copy(package, self.root / "root")
        self.enter = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={self.root}"]

    def run(self, script, status=0):
        command = [*self.enter, "sh", "-ec", f"cd; {script}"]
        result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    def install(self, packages):
        self.run(f"apt-get -qq update; apt-get -qq install --no-install-recommends {packages}")

    def boot(self):
        """Boots it under systemd-nspawn, with a network that has only loopback."""
        command = ["systemd-nspawn", "--boot", "--private-network", "--register=no", "--keep-unit"]
        command += [
            "--quiet",
            "--console=pipe",
            "--directory",
            self.root,
            f"--hostname={self.root.name}",
        ]
        machine = self.farm.start(command, stdin=subprocess.DEVNULL)

        def first_process():
            assert machine.process.poll() is None, machine.log()
            for child in machine.children():
                self.enter = ["nsenter", f"--target={child}", "--all"]
                ask = [*self.enter, "systemctl", "is-system-running"]
                if subprocess.run(ask, capture_output=True).stdout == b"running\n":
                    return child

        self.network = ["nsenter", f"--target={until(first_process)}", "--net"]

    def unit(self, name, key):
        return self.run(f"systemctl show --value --property={key} {name}").strip()

    def accepted(self, adit=ADIT):
        return json.loads(self.run(f"{adit} status --json"))["shares"]["accepted"]
