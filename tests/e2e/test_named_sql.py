"""The build step that turns db/sql/ into C strings."""

import ctypes
import subprocess

import pytest
from harness import ROOT


def generate(folder, *texts):
    files = [folder / f"{name}.sql" for name in "ab"[: len(texts)]]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode())
    settings = [f"-DOUTPUT={folder}/sql", f"-DFILES={';'.join(map(str, files))}"]
    command = ["cmake", *settings, "-P", ROOT / "cmake/named_sql.cmake"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_statement_reaches_c_unchanged_but_for_its_comment_lines(tmp_path):
    awkward = "SELECT ';', '--', \"a\\b\", '[', '${name}', '??/' -- it's; odd\n"
    first = f"-- About.\n\n-- name: one\n-- Why; not.\n{awkward}  -- Inside.\nFROM t;\n"
    second = "-- script: two\r\nPRAGMA a;\r\nPRAGMA b;"
    result = generate(tmp_path, first, second)
    assert result.returncode == 0, result.stderr
    compile_ = ["cc", "-std=c17", "-shared", "-fPIC", "-o", "sql.so", "sql.c"]
    subprocess.run(compile_, cwd=tmp_path, check=True)
    library = ctypes.CDLL(tmp_path / "sql.so")

    def text(name):
        return ctypes.string_at(ctypes.byref(ctypes.c_char.in_dll(library, name))).decode()

    assert text("sql_one") == f"{awkward}FROM t;\n"
    assert text("sql_two") == "PRAGMA a;\nPRAGMA b;\n"


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ("-- name: one\nSELECT 2;\n", "b.sql:1: the name one is already used at a.sql:1"),
        ("-- About.\nSELECT 2;\n", "b.sql:2: this statement has no name"),
        ("-- name: two\nSELECT 2;\n\nSELECT 3;\n", "b.sql:4: this statement has no name"),
        ("-- name: two\nSELECT 2; SELECT 3;\n", "b.sql:2: this statement has no name"),
        ("-- name: two\n-- name: three\nSELECT 3;\n", "b.sql:1: two must be SQL that ends with"),
        ("-- name: two\nSELECT 2\n", "b.sql:1: two must be SQL that ends with a semicolon"),
        ("-- name: Two words\nSELECT 2;\n", "b.sql:1: write a name as"),
    ],
)
def test_a_mistake_stops_the_build_and_is_located(tmp_path, second, complaint):
    result = generate(tmp_path, "-- name: one\nSELECT 1;\n", second)
    assert result.returncode != 0
    assert complaint in result.stderr.replace(f"{tmp_path}/", "")
    assert not (tmp_path / "sql.c").exists()
