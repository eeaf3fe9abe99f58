"""gpu0 as a pool's worker, for grinding and factoring between spells of mining."""

import json

from harness import Farm, run, until
from programs import needs_a_gpu

pytestmark = needs_a_gpu


def test_it_grinds_the_lowest_nonce(tmp_path):
    with Farm(tmp_path) as farm:
        server = farm.server("--upstream", "none")
        farm.worker(server.url, "--devices", "0")
        for bits in 1, 12, 16, 20, 20, 20, 22:
            seed = f"{len(server.list_all('jobs')):064x}"
            job = json.loads(server.adit("grind", "--seed", seed, "--bits", bits, "--json").stdout)
            nonce = int(job["solutions"][0]["nonce"], 16)
            found = run(
                "adit-worker", "search", "--algo", "rpx", "--template", job["template"],
                "--start", "00" * 8, "--count", nonce + 1, "--target", f"{2 ** (64 - bits):016x}",
                "--devices", "cpu",
            )  # fmt: skip
            assert found.stdout.split() == [str(nonce)]
        server.audit()


def test_it_factors_as_the_cpu_does_and_then_mines_on(tmp_path):
    numbers = ["2^499-1", "2^251-1"] + [
        f"(2^{bits}-1)" for bits in (256, 384, 512, 768, 1024, 1536)
    ]
    numbers += ["(2^509-1)", "(2^1021-1)", "2^2039-1", "(2^1024-105)*(2^1024-179)"]
    order = {"algo": "ecm", "numbers": numbers, "b1": 2000, "curves": 70, "first_sigma": 2**32 - 99}

    def residues(server):
        job = server.expect(201, "POST", "/v1/jobs?wait_seconds=110", order)
        assert job["state"] == "done"
        return job["factors"], server.text(f"/v1/jobs/{job['job']}/residues")

    with Farm(tmp_path) as farm:
        server = farm.server("--share-difficulty", 10**8, "--devnet-difficulty", 10**18)
        on_cpu = farm.worker(server.url, "--algo", "ecm", "--threads", 8, name="host")
        expected = residues(server)
        assert expected[0] and expected[1].count("\n") > 200
        on_cpu.stop()
        farm.worker(server.url, "--devices", "0")
        until(lambda: server.list_all("shares"))
        assert residues(server) == expected
        mined = server.get("/v1/pool")["shares"]["accepted"]
        until(lambda: server.get("/v1/pool")["shares"]["accepted"] > mined)
        server.audit()
