"""`adit-worker commit`, and the Merkle library as it is installed."""

import contextlib
import os
import pty
import random
import re
import subprocess

import manual
import pytest
from harness import BIN, sanitizers, until
from trees import KNOWN, commit, commit_known, write_words

MANUAL = manual.PAGES["trees"].read_text()


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known["kernel"])
def test_commit_prints_the_known_root_of_each_layout(known, tmp_path):
    assert commit_known(known, tmp_path, "cpu").stdout == known["nodes"][0] + "\n"


def test_one_matrix_has_one_root_however_it_is_stored(tmp_path):
    draw = random.Random(1).getrandbits
    rows = [[draw(64) for _ in range(6)] for _ in range(16)]
    columns = list(zip(*rows, strict=True))
    gapped = [word for column in columns for word in (*column, 7, 7)]
    forms = {
        "--columns 6": [word for column in columns for word in column],
        "--columns 6 --stride 18": gapped,
        "--columns 2 --ext3 --stride 18": gapped[:-2],
        "--columns 8 --column-range 2:8 --stride 18": [7] * 36 + gapped,
        "--columns 6 --layout ROW-MAJOR --stride 7": [word for row in rows for word in (*row, 7)],
        "--columns 3 --layout row-major --ext3 --column-range 1:3": [
            word for row in rows for word in (7, 7, 7, *row)
        ],
    }
    roots = {
        commit(write_words(tmp_path / "matrix", words), f"--rows 16 {flags}").stdout
        for flags, words in forms.items()
    }
    assert len(roots) == 1


@pytest.mark.parametrize(
    ("size", "flags", "words"),
    [
        (319, "--rows 8 --columns 5", "has 319 bytes, but this shape needs 320\n"),
        (328, "--rows 8 --columns 5", "has 328 bytes, but this shape needs 320\n"),
        (0, "--rows 8 --columns 5", "has 0 bytes, but this shape needs 320\n"),
        (320, "--rows 8 --columns 5 --stride 9", "320 bytes, but this shape needs 360, or 352 "),
        (320, "--rows 8 --columns 5 --ext3", "has 320 bytes, but this shape needs 960\n"),
        (320, "--rows 10 --columns 4", "rows must be a power of two from 2 to 2^40, not 10"),
        (320, f"--rows 8 --columns {2**29}", "columns must be from 1 to 2^28, not 536870912"),
        (320, "--rows 8", "--columns C is needed, as "),
        (320, "--columns 5", "--rows N is needed, as "),
        (320, "--rows 8 --columns 5 --stride 1", "the stride is 1, but a column has 8 words"),
        (320, "--rows 8 --columns 5 --column-range 2:6", "from column 2, but the last is 4"),
        (320, f"--rows {2**40} --columns {2**21}", "more than 2^56 words"),
        (320, "--rows 8 --columns 5 --layout fri", "the FRI layout has 1 column, not 5"),
    ],
)
def test_a_file_that_does_not_fit_its_shape_is_refused(size, flags, words, tmp_path):
    (tmp_path / "matrix").write_bytes(bytes(size))
    result = commit(tmp_path / "matrix", flags, status=1)
    assert words in result.stderr and result.stdout == ""


def test_a_wrong_flag_file_or_device_is_named(tmp_path):
    path, shape = write_words(tmp_path / "matrix", [1, 2]), "--rows 2 --columns 1"
    for text in ["3", "3:3", "4:2", ":2", "1:", "a:b", "1:2:3"]:
        result = commit(path, f"{shape} --column-range {text}", status=2)
        assert "--column-range must be A:B" in result.stderr
    assert "--columns must be" in commit(path, "--rows 2 --columns 0", status=2).stderr
    assert "No such file" in commit(tmp_path / "none", shape, status=1).stderr
    assert "Is a directory" in commit(tmp_path, shape, status=1).stderr
    assert "there is no gpu60" in commit(path, shape, "60", status=1).stderr
    assert "commit uses one device" in commit(path, shape, "0,cpu", status=1).stderr


def test_a_pipe_is_read_like_a_file(tmp_path):
    data, flags = random.Random(2).randbytes(2**17), "--rows 2048 --columns 8"
    (tmp_path / "matrix").write_bytes(data)

    def piped(data):
        command = [BIN / "adit-worker", "commit", "-", "--devices=cpu", *flags.split()]
        return subprocess.run(command, input=data, capture_output=True)

    assert piped(data).stdout.decode() == commit(tmp_path / "matrix", flags).stdout
    assert b"has 131071 bytes, but this shape needs 131072" in piped(data[1:]).stderr
    assert b"has at least 131073 bytes" in piped(data * 2).stderr


def test_a_file_that_shrinks_meanwhile_is_an_error(farm):
    with open(farm.folder / "sparse", "wb") as file:
        file.truncate(2**33)
    flags = ["--rows", 2**10, "--columns", 2**20, "--devices", "cpu", "--threads", 1]
    committing = farm.start([BIN / "adit-worker", "commit", file.name, *flags])
    until(lambda: file.name in (committing.proc / "maps").read_text())
    os.truncate(file.name, 0)
    assert committing.process.wait(60) == 1 and "has shrunk" in committing.log()


def test_progress_goes_to_the_log(tmp_path):
    (tmp_path / "matrix").write_bytes(bytes(2**21))
    result = commit(tmp_path / "matrix", "--rows 4096 --columns 64 --threads 1")
    assert re.findall(r"(\d+)% hashed", result.stderr) == ["47", "94", "100"]
    assert "on the CPU" in result.stderr and "2048 leaves of 128 words" in result.stderr
    assert re.fullmatch("[0-9a-f]{64}\n", result.stdout)


def test_on_a_terminal_progress_is_written_over(tmp_path):
    (tmp_path / "matrix").write_bytes(bytes(2**21))
    master, slave = pty.openpty()
    command = [BIN / "adit-worker", "commit", tmp_path / "matrix", "--rows=4096", "--columns=64"]
    subprocess.run(
        [*command, "--devices=cpu", "--threads=1"],
        stderr=slave, env=os.environ | {"TERM": "xterm"}, check=True,
    )  # fmt: skip
    os.close(slave)
    written = b""
    with open(master, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while more := screen.read(4096):
            written += more
    assert re.search(rb"47% hashed, about [\d.]+ s left.*\x1b\[1A.*100% hashed", written, re.S)


def test_the_manuals_command_prints_what_it_shows(tmp_path):
    size, flags, root = re.search(r"-c (\d+) .*\n.* zeros.bin (.*)\n +(\w+)", MANUAL).groups()
    (tmp_path / "zeros.bin").write_bytes(bytes(int(size)))
    assert commit(tmp_path / "zeros.bin", flags).stdout == root + "\n"


def output_of(*command, **environment):
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Installed:
    """The library in a prefix that has since been moved, and the manual's example beside it."""

    def __init__(self, folder):
        first, self.prefix = folder / "first", folder / "prefix"
        output_of("cmake", "--install", BIN.parent, "--component", "merkle", "--prefix", first)
        first.rename(self.prefix)
        self.library = next(self.prefix.rglob("libadit-merkle.so"))
        self.folder = folder
        self.sanitize = [f"-fsanitize={sanitizers()}"] * bool(sanitizers())
        for name, language in [("example.c", "c"), ("CMakeLists.txt", "cmake")]:
            (folder / name).write_text(re.search(f"```{language}\n(.*?)```", MANUAL, re.S)[1])
        matrix = write_words(folder / "matrix", range(512))
        self.root = commit(matrix, "--rows 64 --columns 8").stdout

    def compile_and_run(self, *command):
        folder = self.library.parent
        asking = ["pkg-config", "--cflags", "--libs", "adit-merkle >= 1"]
        flags = output_of(*asking, PKG_CONFIG_PATH=str(folder / "pkgconfig")).split()
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
        output_of(*command, *strict, *self.sanitize, *flags, "-o", self.folder / "program")
        return output_of(self.folder / "program", LD_LIBRARY_PATH=str(folder))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("installed"))


one_install = pytest.mark.xdist_group("installed")


@one_install
def test_the_manuals_example_is_built_with_pkg_config(installed):
    example = installed.folder / "example.c"
    assert installed.compile_and_run("cc", "-std=c99", example) == installed.root


@one_install
def test_the_manuals_example_is_built_with_cmake(installed):
    build = installed.folder / "build"
    output_of(
        "cmake", "-S", installed.folder, "-B", build, f"-DCMAKE_PREFIX_PATH={installed.prefix}",
        CFLAGS=" ".join(installed.sanitize),
    )  # fmt: skip
    output_of("cmake", "--build", build)
    assert output_of(build / "example") == installed.root


@one_install
def test_the_header_serves_cpp(installed):
    source = installed.folder / "refusal.cpp"
    source.write_text("""
        #include <adit/merkle.h>
        #include <cstdio>
        int main() {
            adit_merkle_matrix matrix = {};
            adit_merkle_shape shape;
            adit_merkle_error error;
            if (adit_merkle_measure(&matrix, &shape, &error) == ADIT_MERKLE_BAD_SHAPE)
                std::puts(error.message);
        }
    """)
    assert "rows must be" in installed.compile_and_run("c++", "-std=c++11", source)


@one_install
def test_the_library_exports_what_its_header_declares_and_needs_no_cuda(installed):
    (header,) = installed.prefix.rglob("*.h")
    declared = set(re.findall(r"\b(adit_merkle_\w+)\(", header.read_text()))
    symbols = output_of("nm", "--dynamic", "--defined-only", installed.library)
    assert set(re.findall(r" [^A] ([^@\n]+)", symbols)) == declared
    needed = re.findall(r"NEEDED +lib([a-z+_]+)", output_of("objdump", "-p", installed.library))
    assert set(needed) <= {"c", "m", "dl", "rt", "pthread", "stdc++", "gcc_s", "asan", "ubsan"}
