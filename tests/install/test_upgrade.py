"""Upgrading the packages of release 0.1.0, with a pool's data in place."""

import json
import os
import shutil
import subprocess

import pytest
from harness import ROOT, until
from system import ADIT, System

RELEASE = "112751f"
NUMBER = "1127466919330775078950372218664453440521896977457"
FACTOR = "60718675240107991"  # Only stage 2 finds it on this curve.
CURVE = f"factor {NUMBER} --b1 2000 --curves 1 --first-sigma 1078"


@pytest.fixture
def released_packages():
    folder = ROOT / "build" / f"release-{RELEASE}"
    packages = folder / "build/packages"
    if not list(packages.glob("*.deb")):
        source = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
        if source.returncode != 0:
            pytest.skip(f"this clone lacks the commit of release 0.1.0, {RELEASE}")
        folder.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x"], cwd=folder, input=source.stdout, check=True)
        build = "cmake -B build -DADIT_CUDA=OFF && cmake --build build --target package"
        environment = os.environ | {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())}
        subprocess.run(build, shell=True, cwd=folder, env=environment, check=True)
    return list(packages.glob("*.deb"))


def test_a_pool_of_the_first_release_keeps_its_books_and_jobs(farm, released_packages):
    pool = System(farm, "pool")
    (pool.root / "root/released").mkdir()
    for package in released_packages:
        shutil.copy(package, pool.root / "root/released")
    pool.install("systemd-sysv sudo ./released/*.deb")
    pool.boot()

    def ask(command):
        return json.loads(pool.run(f"{ADIT} --server http://127.0.0.1:8390 --json {command} 2>log"))

    def amounts(name):
        return [(each["account"], each["amount"]) for each in ask(name)[name]]

    settings = r"&\nshare-difficulty = 1000\ndevnet-difficulty = 100000"
    pool.run(rf"sed -i 's/^\[server]/{settings}/' /etc/adit/server.ini")
    pool.run("systemctl restart adit-server")
    pool.run(ask("token create --account alice")["join"])
    until(lambda: amounts("payouts"))
    finished = ask(f"{CURVE} --save before.txt")["job"]
    pool.run("systemctl stop adit-worker")
    waiting = ask(f"{CURVE} --no-wait")["job"]
    first = amounts("payouts")[-1][1]
    ask(f"payouts paid alice --chain devnet --amount {first} --reference 0x5c1f")
    payouts, shares = amounts("payouts"), pool.accepted()

    pool.run("dpkg --install adit-server_*.deb")
    assert amounts("payouts")[-len(payouts) :] == payouts
    assert amounts("payments") == [("alice", first)]
    assert pool.accepted() == shares
    pool.run(f"{ADIT} jobs residues {finished} --save after.txt")
    assert len(set(pool.run("cut -d ';' -f 1-7 before.txt after.txt").splitlines())) == 1

    # The old worker runs the old job, and mines while a job waits for a worker that has stage 2.
    both_stages = ask(f"{CURVE} --b2 2e5 --no-wait")["job"]
    pool.run("systemctl start adit-worker")
    assert ask(f"jobs wait {waiting}")["factors"] == []
    shares = pool.accepted()
    until(lambda: pool.accepted() > shares)
    assert ask(f"jobs show {both_stages}")["searched"] == "0"

    pool.run("dpkg --install adit-worker_*.deb")
    assert [each["factor"] for each in ask(f"jobs wait {both_stages}")["factors"]] == [FACTOR]
    pool.run("sudo -u adit adit-server audit --config /etc/adit/server.ini")
