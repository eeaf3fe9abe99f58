"""Each way of installing Adit, in a fresh Debian 12, up to a first accepted share."""

import json
import re
import shutil
import subprocess
import textwrap

import pytest
from containers import image
from harness import BIN, ROOT, until
from manual import commands, listings
from standin.certificate import make_certificate
from system import ADIT, ENVIRONMENT, System


def test_the_server_package_runs_a_pool_for_a_worker_from_the_archive(farm):
    pool = System(farm, "pool")
    pool.install("systemd-sysv sudo ./adit-server_*.deb")
    pool.boot()
    assert pool.unit("adit-server", "StatusText") == "listening on http://127.0.0.1:8390"
    assert pool.run("stat -c '%U %a' /var/lib/adit") == "adit 700\n"

    pool.run(r"sed -i 's/^\[server]/&\nshare-difficulty = 0/' /etc/adit/server.ini")
    pool.run("systemctl reload adit-server", status=1)
    pool.run("sed -i 's/difficulty = 0/difficulty = 1000/' /etc/adit/server.ini")
    pool.run("systemctl reload adit-server")

    host = System(farm, "host")
    host.run("mkdir '/opt/any where'; tar -xf *.tar.gz -C '/opt/any where' --strip-components=1")
    (host.root / "token").write_text(pool.run(f"{ADIT} token create 2>/dev/null"))
    work = ["/opt/any where/bin/adit-worker", "--server=http://127.0.0.1:8390", "--threads=1"]
    worker = farm.start([*pool.network, *host.enter, *work, "--token-file=/token"], env=ENVIRONMENT)
    try:
        until(pool.accepted)
    finally:
        worker.kill()

    # An upgrade restarts it, and keeps its settings.
    shares, process = pool.accepted(), pool.unit("adit-server", "MainPID")
    pool.run("dpkg --install adit-server_*.deb; grep 'difficulty = 1000' /etc/adit/server.ini")
    assert pool.unit("adit-server", "MainPID") not in (process, "0")
    assert pool.accepted() >= shares

    assert pool.unit("adit-backup.timer", "ActiveState") == "active"
    pool.run("systemctl start adit-backup.service")
    (restore,) = (block for block in commands("recovery") if "adit-server restore" in block)
    for _ in range(2):
        assert "is restored" in pool.run(restore)
    assert pool.accepted() >= shares
    assert "in doubt" in pool.run(f"{ADIT} payouts due", status=1)

    (settings,) = listings("hosts", "ini")
    (pool.root / "etc/adit/server.ini").write_text(settings)
    subprocess.run([*pool.network, "ip", "address", "add", "10.0.0.1", "dev", "lo"], check=True)
    (invite,) = (block for block in commands("hosts") if "token create" in block)
    assert "join --server https://10.0.0.1:8390 --pin sha256//" in pool.run(invite)
    pool.run("systemctl start adit-backup.service")

    pool.run("dpkg --purge adit-server; test -s /var/lib/adit/adit.db; test ! -e /etc/adit/*.ini")
    for unit in "adit-server", "adit-backup.timer":
        assert pool.unit(unit, "ActiveState") == "inactive"
    pool.run("for backup in /var/lib/adit-backups/adit-*.db; do test -s $backup; done")


def test_the_worker_package_waits_for_the_one_line_that_the_pool_prints(farm):
    host = System(farm, "host")
    host.install("systemd-sysv sudo ./adit-worker_*.deb")
    installed = host.run("dpkg-query --show")
    assert "libcurl" in installed
    assert not re.search("microhttpd|sqlite|ngtcp2|libb2|cuda|nvidia|^gcc\t", installed, re.M)
    host.boot()
    assert host.unit("adit-worker", "ActiveState") == "inactive"

    subprocess.run([*host.network, "ip", "address", "add", "10.0.0.1", "dev", "lo"], check=True)
    server = farm.server("--share-difficulty", 1000, host="10.0.0.1", wrapper=host.network)

    def ask(*arguments):
        command = [*host.network, BIN / "adit", "--server", server.url, "--data", server.data]
        return json.loads(subprocess.check_output([*command, "--json", *arguments]))

    assert "The service has started" in host.run(ask("token", "create", "--account=rigs")["join"])
    assert until(lambda: ask("shares", "--limit=1")["shares"])[0]["account"] == "rigs"
    assert host.unit("adit-worker", "StatusText").startswith("cpu ")
    process = host.unit("adit-worker", "MainPID")
    assert host.run(f"stat -c %U /proc/{process}") == "adit-worker\n"
    until(lambda: list((host.root / "var/cache/adit-worker/adit").glob("qpow-*")))

    drop_in = host.root / "etc/systemd/system/adit-worker.service.d"
    drop_in.mkdir()
    (drop_in / "soon.conf").write_text(
        "[Service]\nWatchdogSec=3\nRestartSec=0\nTimeoutAbortSec=1\n"
    )
    host.run("systemctl daemon-reload; systemctl restart adit-worker; sleep 5")
    assert host.unit("adit-worker", "NRestarts") == "0"
    host.run(f"kill -STOP {host.unit('adit-worker', 'MainPID')}")
    until(lambda: host.unit("adit-worker", "NRestarts") == "1")
    until(lambda: host.unit("adit-worker", "ActiveState") == "active")

    host.run("dpkg --purge adit-worker; test ! -e /etc/adit; test ! -e /var/cache/adit-worker")
    assert "stopped: qpow" in host.run("journalctl -u adit-worker")


@pytest.mark.parametrize("side", ["server", "worker"])
def test_an_images_steps_leave_a_program_that_its_user_can_run(farm, side):
    system, stage = System(farm, side), image(side)
    (system.root / "packages").symlink_to("root")
    system.run(stage["RUN"].partition(" ")[2])
    user = f"setpriv --reuid={stage['USER'].replace(':', ' --regid=')} --clear-groups"
    home = system.run(f"getent passwd {stage['USER'].split(':')[0]}").split(":")[5]
    system.run(f"{user} touch {home}/mine; {user} {json.loads(stage['ENTRYPOINT'])[0]} --version")


def test_the_worker_image_mines_given_only_three_variables(farm):
    rental, stage = System(farm, "rental"), image("worker")
    (rental.root / "packages").symlink_to("root")
    rental.run(stage["RUN"].partition(" ")[2])
    certificate = make_certificate(farm.folder, "127.0.0.1")
    server = farm.server(*certificate.tls_flags, "--share-difficulty", 1000)
    variables = dict(pair.split("=") for pair in stage["ENV"].split())
    variables |= {"ADIT_SERVER": server.url, "ADIT_TOKEN": server.worker_token}
    variables |= {"ADIT_PIN": certificate.key_pin}
    user, group = stage["USER"].split(":")
    enter = [*rental.enter, f"--setuid={user}", f"--setgid={group}"]
    worker = farm.start([*enter, *json.loads(stage["ENTRYPOINT"])], env=ENVIRONMENT | variables)
    try:
        until(lambda: "/cpu" in server.adit("shares", "--pin", certificate.key_pin).stdout)
    finally:
        worker.kill()


SLURM = """
    ClusterName=test
    SlurmctldHost=localhost
    SlurmUser=slurm
    StateSaveLocation=/var/lib/slurm/slurmctld
    SlurmdSpoolDir=/var/lib/slurm/slurmd
    SlurmctldPidFile=/run/slurmctld.pid
    SlurmdPidFile=/run/slurmd.pid
    ProctrackType=proctrack/linuxproc
    SelectType=select/cons_tres
    SlurmdParameters=config_overrides
    GresTypes=gpu
    NodeName=node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000 Gres=gpu:2
    PartitionName=spare Nodes=node
"""


def test_real_slurm_runs_the_script_and_it_requeues_itself(farm):
    """The node's two GPUs are plain device files, so the workers are told to use the CPU."""
    node = System(farm, "node")
    node.install("systemd-sysv sudo iproute2 slurm-wlm ./adit-server_*.deb")
    (node.root / "etc/slurm/slurm.conf").write_text(textwrap.dedent(SLURM))
    (node.root / "etc/slurm/gres.conf").write_text("Name=gpu File=/dev/gpu[0-1]\n")
    node.run("systemctl disable slurmd slurmctld; tar -xf *.tar.gz")
    shutil.copy(ROOT / "deploy/slurm/adit-worker.sbatch", node.root / "root")
    node.boot()
    # Slurm resolves no name on a host that has no address but 127.0.0.1.
    node.run("ip address add 10.0.0.1 dev lo; mknod /dev/gpu0 c 1 3; mknod /dev/gpu1 c 1 5")
    node.run(f"systemctl start slurmctld slurmd; {ADIT} token create >token")

    flags = "--server http://127.0.0.1:8390 --token-file token --devices cpu --threads 1"
    node.run(f"sbatch --partition=spare --array=1-2 adit-worker.sbatch adit-worker/ {flags}")
    until(lambda: {"node-g0/cpu", "node-g1/cpu"} <= set(node.run(f"{ADIT} shares").split()))

    # Slurm sends the warning a minute before the limit.
    node.run("scontrol update JobId=1_1 TimeLimit=1; scancel 1_2")
    until(lambda: "Restarts=1" in node.run("scontrol show job 1_1"), 120)
    until(lambda: "CANCELLED" in node.run("scontrol show job 1_2"))
    node.run("grep 'stopped: qpow' slurm-1_1.out; grep 'stopped: qpow' slurm-1_2.out")


def test_a_clone_runs_the_quickstart_and_installs_itself(farm):
    host = System(farm, "host")
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), host.root / "root/adit"], check=True)
    host.run("cd adit; deploy/install-packages iproute2")
    alone = "unshare --net sh -ec 'ip link set lo up; cd adit; {}'"
    said = host.run(alone.format("deploy/quickstart --seconds 25"))
    assert int(re.search(r"^Shares accepted +(\d+)", said, re.M)[1])

    host.run("cd adit; cmake -B build; cmake --build build -j2; cmake --install build")
    host.run("test ! -L /usr/local/bin/adit; rm -r adit/build")
    pool = """
        adit-server --data pool --share-difficulty 1000 & until adit --data pool status; do :; done
        timeout 60 adit-worker --server http://127.0.0.1:8390 --token-file pool/worker.token &
        until adit --data pool shares | grep /cpu; do kill -0 $!; sleep 1; done
    """
    assert "/cpu" in host.run(alone.format(pool))
    host.run("test -s /usr/local/lib/systemd/system/adit-worker.service")
    host.run("test -s /usr/local/share/man/man1/adit.1")
