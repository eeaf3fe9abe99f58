#!/usr/bin/env python3
"""Times a new job from a stand-in node, over QUIC, until the last waiting worker has it."""

import argparse
import json
import resource
import select
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import Farm, node_section
from standin.node import Node


def long_poll(server, number, job):
    request = {"worker": f"rig{number // 8}/gpu{number % 8}", "algos": ["qpow"], "after_job": job}
    body = json.dumps(request | {"wait_seconds": 300})
    return (
        f"POST /v1/work HTTP/1.1\r\nHost: pool\r\nAuthorization: Bearer {server.worker_token}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def log_in(server, number):
    connection = socket.create_connection(("127.0.0.1", server.stratum_port()))
    login = {"login": f"default.rig{number}", "pass": server.worker_token}
    connection.sendall(json.dumps({"id": 1, "method": "login", "params": login}).encode() + b"\n")
    assert b"mining_hash" in connection.recv(4096)
    return connection


def time_one(node, connections):
    """Returns the milliseconds until every connection has read the whole of its answer."""
    unread = {connection.fileno(): connection for connection in connections}
    answers = dict.fromkeys(unread, b"")
    with select.epoll() as poll:
        for descriptor in unread:
            poll.register(descriptor, select.EPOLLIN)
        time.sleep(0.2 + len(connections) / 5000)  # For the server to park them all.
        job = node.grow()
        while unread:
            for descriptor, _ in poll.poll():
                answers[descriptor] += unread[descriptor].recv(4096)
                if answers[descriptor].endswith((b"}", b"\n")) and b"{" in answers[descriptor]:
                    del unread[descriptor]
        elapsed = time.monotonic() - node.job_sent_at
    assert all(job["mining_hash"].encode() in answer for answer in answers.values())
    return 1000 * elapsed


def measure(farm, node, options):
    server = farm.pool(node_section(node), *["--stratum", "127.0.0.1:0"] * options.stratum)
    server.lease_of(node)
    numbers = range(options.workers)
    if options.stratum:
        connections = [log_in(server, number) for number in numbers]
    else:
        connections = [socket.create_connection(("127.0.0.1", server.port)) for _ in numbers]
    times = []
    for _ in range(options.jobs):
        if not options.stratum:
            job = server.lease_of(node)["job"]
            for number, connection in enumerate(connections):
                connection.sendall(long_poll(server, number, job))
        times.append(time_one(node, connections))
    return times, server.megabytes("VmHWM")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=50)
    parser.add_argument("--stratum", action="store_true", help="Stratum miners, and not workers")
    options = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    with (
        tempfile.TemporaryDirectory() as folder,
        Node(folder, difficulty=5 * 10**14) as node,
        Farm(Path(folder)) as farm,
    ):
        times, megabytes = measure(farm, node, options)
    print(
        f"{options.workers} workers, {options.jobs} jobs: median {statistics.median(times):.1f} ms,"
        f" longest {max(times):.1f} ms; the server peaked at {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
