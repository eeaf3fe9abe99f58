"""gpu0 factors a number through a pool, with no other program."""

import json
import shlex

import manual
from harness import Farm
from programs import needs_a_gpu

pytestmark = needs_a_gpu

FACTOR = 35471714823540645792898017647870057


def test_the_manuals_first_command_finds_35_digits_in_500_bits(tmp_path):
    *_, verb, number = shlex.split(manual.commands("factoring")[0])
    assert (len(str(FACTOR)), int(number).bit_length()) == (35, 500)
    with Farm(tmp_path) as farm:
        server = farm.server("--upstream", "none")
        farm.worker(server.url, "--devices", "0")
        result = server.adit(verb, number)
        print(result.stderr, result.stdout, sep="")
        assert f"  factor   {FACTOR} (35 digits, probable prime, stage " in result.stdout
        assert f"  cofactor {int(number) // FACTOR} (116 digits, probable prime)" in result.stdout
        [job] = json.loads(server.adit("jobs", "--json").stdout)["jobs"]
        assert job["state"] == "done"
        server.audit()
