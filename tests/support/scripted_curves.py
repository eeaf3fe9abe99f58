"""Scripted factoring workers, and the jobs that tests post for them."""

import functools
import math
import re

from harness import STEADY

M61, M89, M107, M127, M521 = (2**power - 1 for power in (61, 89, 107, 127, 521))
HARD = M89 * M107  # No curve here splits it.
P, Q = 1000003, 1000033
SOFT = P * Q * M61  # Some curves find P, some Q, and some both.
B1 = 200


@functools.cache
def stage1(n, sigma, b1):
    """A curve's result as it is sent, from the definition."""
    d = sigma * pow(2**32, -1, n) % n
    points = [(1, 0), (2, 1)]
    for bit in map(int, f"{math.lcm(*range(1, b1 + 1)):b}"):
        (x1, z1), (x2, z2) = points[bit], points[1 - bit]
        u, v, f, g = (x1 - z1) * (x2 + z2), (x1 + z1) * (x2 - z2), (x1 + z1) ** 2, (x1 - z1) ** 2
        points[bit] = f * g % n, (f - g) * (g + d * (f - g)) % n
        points[1 - bit] = (u + v) ** 2 % n, 2 * (u - v) ** 2 % n
    x, z = points[0]
    factor = math.gcd(z, n)
    result = {"factor": f"{factor:x}"} if factor > 1 else {}
    if factor < n and math.gcd(z, n // factor) == 1:
        result["x"] = f"{x * pow(z, -1, n // factor) % (n // factor):x}"
    return result


def curves_of(batch):
    """The number and the sigma at each place."""
    return [
        (int(batch["numbers"][lease["number"]], 16), lease["first_sigma"] + i)
        for lease in batch["leases"]
        for i in range(lease["curves"])
    ]


def sigmas_of(batch):
    return [sigma for _, sigma in curves_of(batch)]


def solve(batch):
    return [stage1(n, sigma, batch["b1"]) for n, sigma in curves_of(batch)]


class Worker:
    def __init__(self, server, name="rig/gpu0", token=None):
        self.server, self.name, self.token = server, name, token or server.worker_token

    def call(self, route, **fields):
        body = {"worker": self.name, **fields}
        return self.server.request("POST", f"/v1/ecm/{route}", body, self.token)

    def offer(self, algos=("ecm",), **fields):
        return self.server.work(self.name, self.token, algos=algos, **fields)[1]

    def take(self, curves=1000, widths=(256, 512, 2048), **fields):
        capacities = [{"bits": bits, "curves": curves} for bits in widths]
        status, batch = self.call("batches", widths=capacities, **fields)
        assert status in (200, 204), batch
        return batch

    def progress(self, batch, **fields):
        status, answer = self.call("progress", batch=batch["batch"], **fields)
        assert status == 200, answer
        return answer["status"]

    def send(self, batch, results=None, first=0):
        results = results or solve(batch)
        status, answer = self.call("results", batch=batch["batch"], first=first, results=results)
        assert status == 200, answer
        return answer["status"], answer["stored"]

    def run(self, **fields):
        while batch := self.take(**fields):
            self.send(batch)


def post(server, *numbers, **fields):
    body = {"algo": "ecm", "numbers": list(map(str, numbers)), "b1": B1, "curves": 10}
    return server.expect(201, "POST", "/v1/jobs", body | {"first_sigma": 100} | fields)["job"]


def ended(server, job):
    job = server.job(job, wait=60)
    assert job["state"] == "done", job
    return job


def residues(server, job):
    """The number, the sigma and the residue of each save line."""
    lines = server.text(f"/v1/jobs/{job}/residues").splitlines()
    fields = [dict(re.findall(r"(\w+)=([^;]*);", line)) for line in lines]
    return [(int(one["N"]), int(one["SIGMA"]), int(one["X"], 16)) for one in fields]


def true_residues(n, sigmas):
    return [(n, sigma, int(stage1(n, sigma, B1)["x"], 16)) for sigma in sigmas]


def control(server, worker, word):
    server.expect(200, "POST", "/v1/controls", {"worker": worker.name, "control": word})


def start_server(farm, percent=0, seconds=600, *flags, **options):
    """Unless a test says otherwise, no curve is checked and no batch lapses."""
    rules = "--ecm-check-percent", percent, "--lease-seconds", seconds
    return farm.server(*STEADY, *rules, *flags, **options)
