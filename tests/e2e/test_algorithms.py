"""Every algorithm whose templates are headers has a devnet and posted jobs."""

import itertools

import pytest
from harness import STEADY, run, until
from headers import NONCE_FIELDS, claim_block, hash_of, header_at, lease_on, solutions, statement

each_algo = pytest.mark.parametrize("algo", NONCE_FIELDS)


def target_of(lease, difficulty):
    return (16 ** len(lease["target"]) - 1) // difficulty


@each_algo
def test_a_worker_mines_the_devnet(farm, algo):
    server = farm.server("--algo", algo, "--devnet-difficulty", 400, "--share-difficulty", 100)
    worker = farm.worker(server.url)
    until(lambda: len(server.list_all("blocks")) >= 3)
    worker.stop()
    blocks = server.list_all("blocks")[::-1]
    assert [block["height"] for block in blocks] == list(range(1, len(blocks) + 1))
    header = header_at(blocks[0] | {"start": blocks[0]["nonce"], "stride": 1}, 0)
    assert (blocks[0]["algo"], blocks[0]["hash"]) == (algo, hash_of(algo, header))
    assert server.get("/v1/pool")["shares"]["low_difficulty"] == 0
    server.audit()


@pytest.mark.parametrize("algo", ["blake512", "quark"])
def test_each_lease_of_short_nonces_has_a_header_of_its_own(farm, algo):
    leases = []
    for _ in range(2):
        server = farm.server("--algo", algo, *STEADY)
        leases += [lease_on(server, worker=f"rig/gpu{n % 3}") for n in range(20)]
        assert server.claim(leases[0], [len(leases), 2**32]) == ["accepted", "out_of_range"]
        server.stop()
    assert len({lease["template"] for lease in leases}) == 40
    assert {(lease["start"], lease["count"], lease["job"]) for lease in leases} == {
        ("00000000", str(2**32), leases[0]["job"])
    }


@pytest.mark.parametrize("factor", [1, 1009, 100900000])
def test_sia_leases_step_by_the_factor_and_never_overlap(farm, factor):
    server = farm.server("--algo", "sia", "--devnet-nonce-factor", factor, *STEADY)
    spans = []
    for n in range(60):
        lease = lease_on(server, worker=f"rig/gpu{n}", speeds={"sia": 10 ** (n % 11)})
        start, count = int(lease["start"], 16), int(lease["count"])
        assert (lease["stride"], start % factor) == (str(factor), 0)
        spans.append((lease["template"], start, start + (count - 1) * factor))
    for (template, _, last), (other, first, _) in itertools.pairwise(sorted(spans)):
        assert last < 2**64 and (template != other or last < first)
    assert server.claim(lease, [count - 1, count]) == ["accepted", "out_of_range"]
    assert int(server.list_all("shares")[0]["nonce"], 16) == spans[-1][2]


@each_algo
def test_a_posted_job_finds_every_solution_up_to_the_last_nonce(farm, algo):
    server = farm.server("--upstream", "none")
    size = len(bytes(80)[NONCE_FIELDS[algo]])
    start = (256**size - 1000).to_bytes(size, "big").hex()
    job = server.post_job(20, algo=algo, template="5a" * 80, start=start, stop="all")
    farm.worker(server.url)
    done = until(lambda: (now := server.job(job, 5))["state"] == "done" and now)
    target_digits = len(hash_of(algo, bytes(80)))
    lease = {"algo": algo, "template": "5a" * 80, "start": start, "stride": 1}
    lease["target"] = "0" * target_digits
    expected = [int(start, 16) + n for n in solutions(lease, target_of(lease, 20), 1000)]
    assert [int(one["nonce"], 16) for one in done["solutions"]] == expected != []


@each_algo
def test_the_ignored_nonce_field_earns_no_second_credit(farm, algo):
    server = farm.server("--upstream", "none")
    statuses = []
    for filling in b"\0", b"\xff":
        template = bytearray(b"\x5a" * 80)
        template[NONCE_FIELDS[algo]] = filling * len(template[NONCE_FIELDS[algo]])
        server.post_job(1, algo=algo, template=template.hex(), count="1")
        statuses += server.claim(lease_on(server), [0])
    assert statuses == ["accepted", "duplicate"]


def test_a_statement_counts_only_its_own_algorithm(farm):
    flags = ["--share-difficulty", 1, "--devnet-difficulty", 50]
    server = farm.server("--algo", "quark", *flags)
    token = server.token("early")
    lease = lease_on(server, worker="early", token=token)
    shares = set(range(30)) - set(solutions(lease, target_of(lease, 50), 30))
    assert set(server.claim(lease, shares, token)) == {"accepted"}
    server.stop()
    server = farm.server("--algo", "sia", *flags)
    lease = lease_on(server)
    claim_block(server, lease, target_of(lease, 50))
    assert until(lambda: statement(server)) == [("default", 10**12)]
    server.audit()


def test_headers_go_with_their_shares_and_refused_claims_leave_none(clock, farm):
    server = farm.server("--algo", "quark", *STEADY, "--keep-days", 0.001, "--scheme", "solo")
    for n in range(10):
        lease = lease_on(server)
        assert server.claim(lease, [n % 2 * 2**32]) == [["accepted", "out_of_range"][n % 2]]
    assert server.sql("SELECT count(*) FROM works")[0][0] <= 1 + 5
    # The newest share stays.
    clock.advance_until(lambda: server.sql("SELECT count(*) FROM works") == [(2,)])
    server.audit()


@pytest.mark.parametrize(
    ("flags", "text", "cause"),
    [
        (["--algo", "qpow"], "kind = siad", "[upstream a] is for sia, and this pool mines qpow"),
        ([], "kind = siad\nrules = x", "is of the kind siad, which takes no rules"),
        ([], "kind = bitcoin", 'needs "payout-address = ADDRESS"'),
        ([], "kind = minerd\npassword = a\npassword-file = b", "either password-file or password"),
        ([], "kind = minerd\nnonce-factor = 0", "nonce-factor must be"),
        (["--upstream", "devnet", "--miner-header", "127.0.0.1:0"], "kind = siad", "is for sia"),
        (["--miner-header-account", "bob"], "kind = siad", "needs --miner-header HOST:PORT"),
    ],
)
def test_settings_that_cannot_work_are_named(tmp_path, flags, text, cause):
    (tmp_path / "adit.ini").write_text(f"[upstream a]\nrpc = http://127.0.0.1:1\n{text}\n")
    flags = ["--config", tmp_path / "adit.ini", "--data", tmp_path / "data", "--check", *flags]
    assert cause in run("adit-server", *flags, status=2).stderr


SIA = "d48056501b2763978231729b7a69ca5b00babec493a70a8f0f2546180e95a6a300892a9d8962"
BASE58 = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"


@pytest.mark.parametrize(("chain", "address"), [("sia", SIA), ("quark", BASE58)])
def test_an_accounts_address_is_checked_for_its_chain(steady, chain, address):
    server = steady()
    body = {"account": "alice", "chain": chain}
    saved = server.expect(200, "POST", "/v1/accounts", body | {"address": address})
    assert saved["address"] == address
    for wrong, cause in (address[:9] + "2" + address[10:], "checksum"), (address[:20], "must be"):
        refusal = server.expect(400, "POST", "/v1/accounts", body | {"address": wrong})
        assert cause in refusal["error"]["message"]
