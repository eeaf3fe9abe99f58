"""Numbers as people write and save them, beside what the real GMP-ECM reads in the same text."""

import json
import os
import random
import re
import subprocess
from collections import Counter

import expressions
import pytest
from harness import BIN

BOUNDS = ["--b1", "1e5", "--curves", "1"]
M67, M101 = 2**67 - 1, 2**101 - 1

needs_known_faults = pytest.mark.skipif(
    "expressions.ecm_version() != '7.0.5'", reason="other versions of GMP-ECM have other faults"
)

# The differences that docs/reference/numbers.md lists. Each has a pattern for Adit's answer, and
# one that the line must match, as typed or with some of its inner brackets worked out.
DIFFERENCES = {
    "two columns": (r"it may be two columns", r"[\w!#][ \t'\"]+\w"),
    "dots": (r"the dot may", r"\.0|\.\d+e|^\d{1,3}(\.\d{3})+$|^[\d\s'\"]+\.[\s'\"]"),
    "a suffix on an exponent": (r"", r"\^-?\w+[!#]"),
    "a suffix after a sign": (r"", r"(^|[-+*/.%^,(\[{])-\w+[!#]"),
    "a function after a sign": (r"", r"(^|[-+*/.%^,(\[{])-(Phi|GCD|U|primU)"),
    "two suffixes": (r"double factorial", r"[!#]\w*[!#]"),
    "a negative exponent": (r"negative exponent", r"\^"),
    "a negative or zero operand": (r"of n[!#]m? to be at least", r"[!#]"),
    "division by zero": (r"divides by zero", r"[/%]|primU\("),
    "0x alone": (r"needs a hex digit", r"0x(?![0-9a-f])"),
    "a square as a base": (r"times a square", r"Phi[LM]\("),
    "an unclosed bracket": (r"needs a closing bracket at its end", r"[(\[{]"),
    "an unopened bracket": (r"needs an operator.*not '[)\]}]'", r"^[^(\[{]*[)\]}]"),
    "limits": (r"too large|too long", r"[\^!#]|\w\("),
}


def stages_of(line):
    """The line, and then without blanks, and then with each bracket in turn replaced by a value."""
    yield line
    line, count = re.sub(r"[ \t'\"]", "", line), 1
    while count:
        yield line
        line, count = re.subn(r"[(\[{][^()\[\]{}]*[)\]}]", "1", line, count=1)


def difference(line, answer):
    for name, (says, form) in DIFFERENCES.items():
        if re.search(says, answer) and any(re.search(form, s, re.I) for s in stages_of(line)):
            return name
    return None


def only_adit_reads(line):
    return re.search(r"[iulmd]\s*[\[{]|primU", line, re.I)


def adit_answers(lines):
    program, text = BIN.parent / "tests" / "number_values", "\n".join(lines) + "\n"
    result = subprocess.run([program], input=text, capture_output=True, text=True, check=True)
    return result.stdout.splitlines()


def check_values(values):
    """A term is added to each line, to make it an odd number that ecm goes on after."""
    while values:
        terms = [abs(value) * 2 + 3 - value for _, value in values]
        text = "".join(f"{line}+{term}\n" for (line, _), term in zip(values, terms, strict=True))
        theirs = expressions.ecm_values(text)
        for (line, value), term, total in zip(values, terms, theirs, strict=False):
            assert total - term == value, line
        for line, _ in values[len(theirs) :][:1]:
            assert only_adit_reads(line), line
        values = values[len(theirs) + 1 :]


@needs_known_faults
@pytest.mark.parametrize("seed", range(int(os.environ.get("ADIT_SEEDS", "1"))))
def test_random_lines_mean_what_they_do_to_gmp_ecm(seed):
    chance = random.Random(seed)
    lines = [expressions.line(chance, slips=0.1) for _ in range(3000)]
    values, kinds = [], Counter()
    for line, answer in zip(lines, adit_answers(lines), strict=True):
        if kind := difference(line, answer):
            kinds[kind] += 1
        elif not re.fullmatch(r"-?\d+", answer):
            assert not expressions.ecm_accepts(line), f"{line} {answer}"
        elif len(answer) < 2000 and "//" not in line:
            values.append((line, int(answer)))
    check_values(values)
    assert len(values) > 2400, kinds


@pytest.fixture
def server(farm):
    return farm.server("--upstream", "none")


def posted(server, operand):
    job = json.loads(server.adit("factor", operand, *BOUNDS, "--no-wait", "--json").stdout)
    return [int(number["value"]) for number in server.job(job["job"])["numbers"]]


def refusal(server, operand):
    return server.adit("factor", operand, *BOUNDS, status=1).stderr


@needs_known_faults
def test_a_file_holds_the_numbers_that_gmp_ecm_reads_in_it(farm, server):
    path = farm.folder / "numbers"
    text = (
        '# A comment; 15\r\n"2^67-1"\r\n\r\nPhiL(44,968)*3;PhiM(630,3)*5;;\r'
        "// Another; 15\n'2^101 - 1';# And; 15\n1 234 567 890 123 // The last; 15\n\n"
    )
    path.write_bytes(text.encode())
    numbers = posted(server, path)
    assert numbers == expressions.ecm_values(text) and len(numbers) == 5
    assert posted(server, "2^67-1; 2^101-1;") == [M67, M101]


def test_a_backslash_continues_a_number_but_not_a_comment(farm, server):
    path = farm.folder / "numbers"
    text = "# C:\\\n14757395258\\\r\n  9676412927 // C:\\\n2^101\\\n-1\n"
    path.write_bytes(text.encode())
    assert posted(server, path) == [M67, M101]
    path.write_bytes(f"{text}2^\n".encode())
    assert "line 6: the number needs a number at its end" in refusal(server, path)


def test_two_columns_are_refused(farm, server):
    path = farm.folder / "numbers"
    path.write_text(f"42\t{M67}\n")
    cause = "is ambiguous at character 4: it may be two columns"
    assert f"line 1: the number {cause}" in refusal(server, path)
    assert cause in refusal(server, f"42 {M67}")
    assert server.get("/v1/jobs")["jobs"] == []


@pytest.mark.parametrize(("count", "ending"), [(10, "of {}\n"), (30, "of {}, and 20 more\n")])
def test_ten_bad_lines_are_named_and_the_rest_are_counted(farm, server, count, ending):
    path = farm.folder / "numbers"
    path.write_text("2^67-1\n2^67-\n" * count)
    said = refusal(server, path)
    assert re.findall(r"line (\d+):", said) == [str(line) for line in range(2, 22, 2)]
    assert said.endswith(ending.format(path))
