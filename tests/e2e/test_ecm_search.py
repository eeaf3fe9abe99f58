"""The search by size of factor, as the server runs it for scripted workers and a real one."""

import math

from harness import until
from scripted_curves import HARD, M89, M127, M521, Worker, curves_of, ended, start_server

P13, Q13 = 1000000000039, 1000000000061


def search(server, *numbers, **fields):
    body = {"algo": "ecm", "numbers": list(map(str, numbers)), "search": True, "first_sigma": 100}
    return server.expect(201, "POST", "/v1/jobs", body | fields)["job"]


def take(worker):
    return until(lambda: worker.take(stage2=1))


def find(worker, batch, factor=1):
    """The batch's first curve gives the factor in stage 2, and the others find nothing."""
    nothing = [{"x": "1"}] * (len(curves_of(batch)) - 1)
    worker.send(batch, [{"x": "1", "factor2": f"{factor:x}"}, *nothing])


def numbers_of(batch):
    return [int(number, 16) for number in batch["numbers"]]


def test_a_search_climbs_on_the_cofactor_through_kills_and_ends_at_its_limit(farm):
    server = start_server(farm)
    job = search(server, 12 * P13 * HARD, M127, digits=22, done_digits=10)
    sigmas = []
    for done, size, number in (10, 15, P13 * HARD), (15, 20, HARD), (20, 22, HARD):
        batch = take(Worker(server))
        assert numbers_of(batch) == [number]
        sigmas += [sigma for _, sigma in curves_of(batch)]
        server.kill()

        server = start_server(farm)
        worker = Worker(server)
        for part in 0.25, 0.5:
            assert worker.progress(batch, done=part) == "carry_on"
        shown = server.job(job)
        assert shown["search"].pop("seconds_to_next") > 0 and shown["seconds_left"] is None
        assert shown["search"] == {"digits": 22, "done_digits": done, "next_digits": size}
        assert (shown["b1"], shown["b2"], shown["progress"]) == (batch["b1"], batch["b2"], 0.5)
        assert shown["curves"] == len(curves_of(batch))
        find(worker, batch, number // HARD)

    shown = ended(server, job)
    assert sigmas == list(range(100, 100 + len(sigmas)))
    assert shown["searched"] == shown["count"] == str(len(sigmas))
    assert (shown["search"]["done_digits"], shown["search"]["next_digits"]) == (22, None)
    assert [(int(f["factor"]), f["sigma"], f["stage"]) for f in shown["factors"]] == [(P13, 100, 2)]
    assert [one["cofactor"] for one in shown["numbers"]] == [str(HARD), str(M127)]
    assert not shown["residues_kept"]
    server.expect(409, "GET", f"/v1/jobs/{job}/residues")
    assert server.sql("SELECT count(*) FROM ecm_curves") == [(0,)]
    server.audit()


def test_curves_that_find_a_whole_composite_send_the_search_back_to_a_smaller_b1(farm):
    server = start_server(farm)
    job = search(server, P13 * Q13 * M89, done_digits=15)
    worker = Worker(server)
    first = take(worker)
    worker.send(first, [{"factor": f"{P13 * Q13 * M89:x}"}] * len(curves_of(first)))
    second = take(worker)
    assert second["b1"] < first["b1"]
    find(worker, second, P13 * Q13)
    third = take(worker)
    assert numbers_of(third) == [P13 * Q13]
    server.audit()
    find(worker, third, Q13)
    (number,) = ended(server, job)["numbers"]
    assert number["factored"] and number["found_whole"] == len(curves_of(first))


def test_one_curve_that_finds_the_whole_number_undoes_no_size(farm):
    server = start_server(farm)
    job = search(server, HARD, done_digits=15)
    worker = Worker(server)
    find(worker, first := take(worker), HARD)
    assert take(worker)["b1"] > first["b1"]
    assert server.job(job)["search"]["done_digits"] == 20


def test_a_wrong_workers_curves_from_before_a_factor_count_for_nothing(farm):
    server = start_server(farm, 100)
    search(server, P13 * HARD, done_digits=15)
    wrong, other = Worker(server, "wrong/gpu0"), Worker(server, "other/gpu0")
    find(wrong, until(lambda: wrong.take(3, stage2=1)), P13)
    until(lambda: server.sql("SELECT done_before FROM ecm_numbers") == [(3,)])
    for worker, x in (wrong, "1"), (other, "2"):
        worker.send(worker.take(1, stage2=1), [{"x": x}])
    server.logged("wrong/gpu0 gave a wrong result")
    until(lambda: server.sql("SELECT done_before FROM ecm_numbers") == [(0,)])
    server.audit()


def test_a_declined_number_holds_up_no_other(farm):
    server = start_server(farm)
    job = search(server, M521 * M127, HARD, digits=20)
    worker = Worker(server)
    worker.progress(take(worker), release=True, declined="no memory")
    for _ in 10, 15, 20:
        batch = take(worker)
        assert numbers_of(batch) == [HARD]
        find(worker, batch)
    assert worker.offer() == {"idle": "no_work"}
    shown = server.job(job)
    assert shown["declined"] == [{"worker": worker.name, "reason": "no memory"}]
    assert (shown["search"]["done_digits"], shown["search"]["next_digits"]) == (0, 10)
    (row,) = server.list_all("jobs")
    assert (row["next_digits"], row["decline_count"]) == (10, 1)
    cancelled = server.expect(200, "DELETE", f"/v1/jobs/{job}")
    assert cancelled["search"]["next_digits"] is None


def test_a_real_worker_factors_numbers_of_every_kind(farm):
    server = start_server(farm)
    farm.worker(server.url, "--algo", "ecm", "--threads", 1)
    close = [65537, 65539, 65543, 65551, 65557, 65563, 65579, 65581]
    primes = [[2, 3, 1000003, P13, M127], [P13, Q13], close, [M89], [1000003, 1000003, M89]]
    job = search(server, *map(math.prod, primes))
    for number, expected in zip(ended(server, job)["numbers"], primes, strict=True):
        found = [int(part["factor"]) for part in number["factors"] for _ in range(part["power"])]
        assert [*found, int(number["cofactor"])] == expected and number["factored"]
    server.audit()
