"""What the packages hold. tests/install/run goes on to install them."""

import re
import subprocess
import tarfile

import pytest
from harness import BIN, sanitizers, until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(sanitizers()), reason="packages have no sanitizers"),
]


def output(*command):
    return subprocess.check_output(command, text=True)


def test_the_packages_keep_the_two_sides_apart_and_the_tarball_runs_anywhere(farm):
    output("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", farm.folder)
    needs, files = {}, {}
    for side in "server", "worker":
        (package,) = farm.folder.glob(f"adit-{side}_*.deb")
        needs[side] = output("dpkg-deb", "--field", package, "Depends")
        files[side] = set(re.findall(r"^-.* \./(.+)", output("dpkg-deb", "-c", package), re.M))
        assert {f"usr/bin/adit-{side}", f"usr/lib/systemd/system/adit-{side}.service"} < files[side]
    assert "usr/lib/systemd/system/adit-backup.timer" in files["server"]
    assert not files["server"] & files["worker"]
    for library in "microhttpd", "sqlite", "ngtcp2", "libb2":
        assert library in needs["server"] and library not in needs["worker"]
    assert "cuda" not in needs["worker"]

    (tarball,) = farm.folder.glob("adit-worker-*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(farm.folder / "any where")
    (worker,) = farm.folder.glob("any where/*/bin/adit-worker")
    loaded = dict(re.findall(r"(\S+)\.so\S* => (.+) \(", output("ldd", worker)))
    from_host = {name for name, path in loaded.items() if "any where" not in path}
    assert "libuv" in loaded and from_host <= {"libc", "libm", "libresolv", "libgcc_s", "libstdc++"}

    server = farm.server("--share-difficulty", 1000)
    flags = ["--server", server.url, "--token-file", server.data / "worker.token"]
    farm.start([worker, *flags, "--devices=cpu", "--threads=1", "--kernel=portable"])
    until(lambda: server.get("/v1/pool")["shares"]["accepted"])
