"""Simulated workers, miners and API clients, hundreds to a thread.

They suit a pool with a share difficulty of 1, where a share takes no hashing, and they outlast its
restarts.
"""

import asyncio
import collections
import contextlib
import itertools
import json
import os
import random
import socket
import time

HOST = "127.0.0.1"
GONE = (OSError, asyncio.IncompleteReadError)
REPORT_SECONDS = 5
ANSWER_SECONDS = 90  # An answer that takes longer fails the run. It is not retried.


class Crowd:
    """The settings that the simulated clients share, and their count of acknowledged shares."""

    def __init__(self, server, claim_seconds, stratum_port=None):
        self.port, self.stratum_port = server.port, stratum_port
        self.worker_token, self.admin_token = server.worker_token, server.admin_token
        self.claim_seconds = claim_seconds
        self.claiming = True
        self.acknowledged = 0
        self.in_doubt = 0  # Stratum shares that got no reply, and cannot be sent again.
        self.dials = collections.Counter()  # Connections opened in each second.

    async def dial(self, port):
        self.dials[int(time.monotonic())] += 1
        return await asyncio.open_connection(HOST, port)

    async def search(self):
        """Sleeps until a share is due, and returns whether the crowd is still claiming."""
        await asyncio.sleep(random.uniform(0, 2 * self.claim_seconds))
        return self.claiming


def back_off():
    """Waits that double, each drawn at random, so that a crowd does not come back in step."""
    for failures in itertools.count():
        yield random.uniform(0.25, 1) * 2 ** min(failures + 1, 4)


def http_request(path, token, body=None):
    text = "" if body is None else json.dumps(body)
    return (
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: pool\r\n"
        f"Authorization: Bearer {token}\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    ).encode()


class Connection(contextlib.AbstractContextManager):
    """A keep-alive HTTP connection, on which each request is repeated until it is answered."""

    def __init__(self, crowd, token):
        self.crowd, self.token = crowd, token
        self.reader = self.writer = None
        self.repeated = False  # Whether the last request had to be sent again.

    def __exit__(self, *_):
        self.hang_up()

    def hang_up(self):
        if self.writer:
            self.writer.close()
        self.writer = None

    async def call(self, path, body=None):
        self.repeated = False
        for wait in back_off():
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    status, text = await self.exchange(http_request(path, self.token, body))
                if status != 503:
                    assert status in (200, 204), f"{path}: {status} {text}"
                    return json.loads(text) if text else None
            except GONE as cause:
                assert not isinstance(cause, TimeoutError), f"{path} got no answer"
                self.hang_up()
            self.repeated = True
            await asyncio.sleep(wait)

    async def exchange(self, request):
        if not self.writer:
            self.reader, self.writer = await self.crowd.dial(self.crowd.port)
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        _, found, rest = head.partition(b"Content-Length:")
        text = await self.reader.readexactly(int(rest.split()[0]) if found else 0)
        return int(head.split()[1]), text


class Worker:
    """Like adit-worker, it has a connection each for its long poll, its claims and its reports."""

    def __init__(self, crowd, number):
        self.crowd = crowd
        self.name = f"rig{number // 8}/gpu{number % 8}"
        self.lease = None
        self.offsets = itertools.count()

    async def follow_jobs(self):
        request = {"worker": self.name, "algos": ["qpow"], "wait_seconds": 30}
        with Connection(self.crowd, self.crowd.worker_token) as connection:
            while True:
                after = {"after_job": self.lease["job"]} if self.lease else {}
                if reply := await connection.call("/v1/work", request | after):
                    self.lease = reply if "lease" in reply else None

    async def work(self):
        crowd = self.crowd
        with (
            Connection(crowd, crowd.worker_token) as one,
            Connection(crowd, crowd.worker_token) as other,
        ):
            await asyncio.gather(self.keep_claiming(one), self.keep_reporting(other))

    async def keep_claiming(self, connection):
        while await self.crowd.search():
            if self.lease:
                await self.claim(connection)

    async def keep_reporting(self, connection):
        report = {"worker": self.name, "run": os.urandom(8).hex(), "algo": "qpow"}
        began = time.monotonic()
        await asyncio.sleep(random.uniform(0, REPORT_SECONDS))
        while self.crowd.claiming:
            elapsed = round(time.monotonic() - began, 3)
            report["hashes"] = int(elapsed / self.crowd.claim_seconds)
            report["elapsed_seconds"] = report["busy_seconds"] = elapsed
            await connection.call("/v1/reports", report)
            await asyncio.sleep(REPORT_SECONDS)

    async def claim(self, connection):
        claims = {"lease": self.lease["lease"], "offsets": [str(next(self.offsets))]}
        [result] = (await connection.call("/v1/claims", claims))["results"]
        status = result["status"]
        assert status in ("accepted", "stale") or (status == "duplicate" and connection.repeated), (
            status
        )
        self.crowd.acknowledged += status != "stale"


class Miner:
    """A third-party miner, which speaks Stratum."""

    def __init__(self, crowd, number):
        self.crowd = crowd
        self.login = {"login": f"default.miner{number}", "pass": crowd.worker_token}
        self.reader = self.writer = self.job = None

    async def work(self):
        waits = back_off()
        while self.crowd.claiming:
            with contextlib.suppress(*GONE):
                self.reader, self.writer = await self.crowd.dial(self.crowd.stratum_port)
                with contextlib.closing(self.writer):
                    self.job = (await self.call("login", self.login))["result"]["job"]
                    waits = back_off()
                    while await self.crowd.search():
                        await (self.submit() if self.job else self.call("keepalived", {}))
                    return
            await asyncio.sleep(next(waits))

    async def submit(self):
        share = {
            "job_id": self.job["job_id"],
            "nonce": self.job["extranonce"] + os.urandom(60).hex(),
        }
        self.crowd.in_doubt += 1
        refusal = (await self.call("submit", share))["error"]
        assert not refusal or refusal["message"] == "stale share", refusal
        self.crowd.in_doubt -= 1
        self.crowd.acknowledged += not refusal

    async def call(self, method, params):
        self.writer.write(
            json.dumps({"id": 1, "method": method, "params": params}).encode() + b"\n"
        )
        while "method" in (message := json.loads(await self.reader.readuntil())):
            self.job = message["params"]["job"]
        return message


async def watch(crowd):
    """Polls the read routes as a dashboard would. The total must hold every acknowledged share."""
    lists = ["workers?limit=1000", "hashrate", "shares", "blocks", "balances", "upstreams"]
    with Connection(crowd, crowd.admin_token) as connection:
        for name in itertools.cycle(lists):
            acknowledged = crowd.acknowledged
            total = (await connection.call("/v1/pool"))["shares"]["accepted"]
            assert total >= acknowledged, f"{acknowledged} shares are acknowledged, {total} counted"
            await connection.call(f"/v1/{name}")
            await asyncio.sleep(2)


async def stall(crowd):
    """Asks for the largest page and reads none of it, and later does so again."""
    while True:
        with socket.socket() as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            with contextlib.suppress(OSError):
                connection.connect((HOST, crowd.port))
                connection.sendall(http_request("/v1/shares?limit=10000", crowd.admin_token))
            await asyncio.sleep(30)
