"""`adit-worker commit`, on files that NumPy has written."""

import io
import re
import subprocess

import manual
import numpy
import pytest
from harness import BIN
from numpy.lib.format import write_array
from trees import commit, write_words

P = 2**64 - 2**32 + 1
WORDS = numpy.random.default_rng(1).integers(2**64, size=(16, 6), dtype=numpy.uint64)
FORTRAN = numpy.asfortranarray(WORDS)


def saved(array, version=None):
    file = io.BytesIO()
    write_array(file, numpy.asanyarray(array), version)
    return file.getvalue()


def with_header(text, array=WORDS):
    """As another program might write it, with no padding."""
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + array.tobytes()


@pytest.fixture
def outcome(tmp_path):
    """The root, or else the complaint. A file, whatever its name, and a pipe must give the same."""

    def outcome(content, flags="", status=0):
        content = content if isinstance(content, bytes) else saved(content)
        (path := tmp_path / "matrix.bin").write_bytes(content)
        result = commit(path, flags, status=status)
        command = [BIN / "adit-worker", "commit", "-", "--devices=cpu", *flags.split()]
        piped = subprocess.run(command, input=content, capture_output=True)
        assert (piped.returncode, piped.stdout.decode()) == (status, result.stdout)
        if status == 0:
            return result.stdout
        complaint = result.stderr.replace(str(path), "standard input")
        assert piped.stderr.decode() == complaint or b"has at least" in piped.stderr
        assert result.stdout == ""
        return complaint

    return outcome


@pytest.fixture
def raw_root(tmp_path):
    """Of an array's columns as raw words, one after another."""

    def raw_root(array, flags=""):
        columns = array.reshape(len(array), -1).T
        count = len(columns) // 3 if "--ext3" in flags else len(columns)
        path = write_words(tmp_path / "raw", columns.flatten().tolist())
        return commit(path, f"--rows {len(array)} --columns {count} {flags}").stdout

    return raw_root


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_order_and_type_gives_the_root_of_the_raw_words(outcome, raw_root, version):
    for array, types in (WORDS, ["<u8", ">u8"]), (WORDS >> 1, ["<i8", ">i8"]):
        contents = [saved(array.astype(dtype, order), version) for dtype in types for order in "CF"]
        assert {outcome(content) for content in contents} == {raw_root(array)}


def test_a_matrix_that_is_longer_than_any_header_is_read_whole(outcome, raw_root):
    array = numpy.arange(1024 * 5, dtype="u8").reshape(1024, 5)
    assert outcome(array) == outcome(array.astype(">u8")) == raw_root(array)


def test_one_dimension_is_a_column_and_a_third_is_ext3(outcome, raw_root):
    column = WORDS[:, 0]
    assert outcome(column) == outcome(column, "--layout column-major") == raw_root(column)
    roots = {outcome(WORDS.reshape(16, 2, 3)), outcome(WORDS, "--ext3"), outcome(FORTRAN, "--ext3")}
    assert roots == {raw_root(WORDS, "--ext3")}
    assert outcome(FORTRAN[:, None, :3]) == raw_root(WORDS[:, :3], "--ext3")


def test_the_other_flags_do_as_for_raw_words(outcome, raw_root):
    for flags in "--leaf row", "--column-range 1:4":
        assert outcome(WORDS, flags) == outcome(FORTRAN, flags) == raw_root(WORDS, flags)
    agreeing = "--rows 16 --columns 6 --layout row-major --stride 6"
    assert outcome(WORDS, agreeing) == outcome(FORTRAN, "--stride 16") == raw_root(WORDS)
    values = WORDS.reshape(32, 3)
    fri = outcome(values.tobytes(), "--layout fri --rows 32 --columns 1")
    assert outcome(values, "--layout fri") == outcome(values[:, None], "--layout fri") == fri


def test_a_matrix_of_16_by_3_is_not_hashed_with_its_header_as_16_by_4(outcome, raw_root):
    content = saved(WORDS[:, :3])
    assert len(content) == 16 * 4 * 8
    complaint = outcome(content, "--rows 16 --columns 4", status=1)
    assert "has the shape (16, 3), but --columns is 4, not 3. Leave the flag out" in complaint
    assert outcome(content) == raw_root(WORDS[:, :3])


@pytest.mark.parametrize(
    ("array", "flags", "words"),
    [
        (WORDS, "--rows 8 --columns 12", "--rows is 8, not 16"),
        (WORDS, "--ext3 --columns 6", "--columns is 6, not 2"),
        (WORDS, "--stride 7", "--stride is 7, not 6"),
        (WORDS, "--layout column-major", "is row-major, and --layout is column-major"),
        (FORTRAN, "--layout row-major", "is column-major, and --layout is row-major"),
        (FORTRAN[:, :3], "--layout fri", "--layout fri needs C order"),
        (WORDS, "--layout fri", "the FRI layout has 1 column, not 2"),
        (WORDS[:, :4], "--ext3", "with --ext3 each value takes 3 words"),
        (WORDS, "--column-range 4:7", "the last is 5"),
        (WORDS.T, "", "(6, 16), but rows must be a power of two from 2 to 2^40, not 6. If its"),
        (WORDS[:12], "", "not 12\n"),
        (WORDS[:, :0], "", "columns must be from 1 to 2^28, not 0"),
        (WORDS[0, 0], "", "has 0 dimensions"),
        (WORDS.reshape(2, 8, 2, 3), "", "has 4 dimensions"),
        (WORDS.reshape(16, 3, 2), "", "a third dimension must be the 3 words"),
        (numpy.asfortranarray(WORDS.reshape(16, 2, 3)), "", "numpy.ascontiguousarray(a)"),
    ],
)
def test_a_shape_that_has_no_tree_or_that_a_flag_contradicts_is_refused(
    outcome, array, flags, words
):
    assert words in outcome(array, flags, status=1)


def test_another_type_is_refused_by_its_name(outcome):
    numbers = ["float64", "float16", "int32", "uint32", "uint8", "complex128"]
    for dtype in *numbers, "bool", "object", "str", "datetime64":
        complaint = outcome(numpy.zeros((2, 2), dtype), status=1)
        assert f"holds {dtype} values, not uint64 or int64" in complaint
    for fields in 2, 5000:  # The second's header is too long for version 1.
        array = numpy.zeros(2, [(f"field{number}", "u8") for number in range(fields)])
        assert "holds structured values" in outcome(saved(array, (2, 0)), status=1)


@pytest.mark.parametrize(("dtype", "order"), [("<i8", "C"), (">i8", "F")])
def test_a_negative_value_is_refused_with_its_place_and_advice_that_works(
    outcome, raw_root, dtype, order
):
    array = (WORDS >> 1).astype(dtype, order)
    array[11, 4] = -5
    complaint = outcome(array, status=1)
    assert "has a negative value: -5 at [11, 4]" in complaint
    advice = re.findall(r"save (.*?uint64\))", complaint)
    for expression, word in zip(advice, [2**64 - 5, P - 5], strict=True):
        meant = WORDS >> 1
        meant[11, 4] = word
        assert outcome(eval(expression, {"a": array, "numpy": numpy})) == raw_root(meant)


def test_an_archive_is_refused_and_words_that_begin_like_one_are_not(outcome):
    for save in numpy.savez, numpy.savez_compressed:
        save(archive := io.BytesIO(), trace=WORDS)
        assert "is a .npz archive" in outcome(archive.getvalue(), status=1)
    outcome(b"PK\3\4".ljust(128, b"\0"), "--rows 16 --columns 1")


def test_a_file_that_is_cut_short_or_goes_on_is_refused(outcome):
    whole = saved(WORDS)
    for size in 6, 9, 10, 127:
        assert "is cut short: it ends within its .npy header" in outcome(whole[:size], status=1)
    assert "is cut short: it has 0 bytes after" in outcome(whole[:128], status=1)
    complaint = outcome(whole[:-1], status=1)
    assert "it has 767 bytes after its header, but the shape (16, 6) needs 768" in complaint
    for more in b"\n", whole:
        assert "is longer than one array" in outcome(whole + more, status=1)
    assert "version 4.0 of the .npy format" in outcome(whole[:6] + b"\4" + whole[7:], status=1)


def test_another_programs_header_is_read_as_numpy_reads_it(outcome, raw_root):
    usual = "{'descr': '<u8', 'fortran_order': False, 'shape': (16, 6)}"
    for text in usual, '{"shape":(16,6,),"fortran_order":False,"descr":"=u8",}\n':
        assert numpy.array_equal(numpy.load(io.BytesIO(with_header(text))), WORDS)
        assert outcome(with_header(text)) == raw_root(WORDS)
    assert outcome(with_header(usual.replace("6", "6L"))) == raw_root(WORDS)
    for old, new, words in [
        ("16, 6", "16 6", "damaged"),
        ("16,", "-16,", "damaged"),
        ("16,", f"{2**64 + 16},", "damaged"),
        ("6)", f"{2**61 + 6})", "columns must be from 1 to 2^28"),
        ("False", "0", "damaged"),
        ("'fortran_order': False", "'shape': (2,)", "did not expect 'shape'"),
        (", 'fortran_order': False", "", "damaged"),
        ("}", "} {}", "damaged"),
        ("}", "}" + 20000 * " ", "and the limit is 16384"),
        ("<u8", "\x1b[2J", "type '?[2J'"),
    ]:
        assert words in outcome(with_header(usual.replace(old, new)), status=1), new


def test_the_manuals_example_prints_what_it_shows(tmp_path, monkeypatch):
    pattern = r'python3 -c "(.*)"\n.* commit (\S+)\n +(\w+)'
    script, file, root = re.search(pattern, manual.PAGES["trees"].read_text()).groups()
    monkeypatch.chdir(tmp_path)
    exec(script)
    assert commit(file, "").stdout == root + "\n"
