"""A Quantus node: the external-miner protocol over QUIC, and JSON-RPC over HTTP."""

import asyncio
import collections
import contextlib
import functools
import http.server
import json
import logging
import re
import secrets
import socket
import threading
import time
from pathlib import Path

from aioquic.asyncio import QuicConnectionProtocol
from aioquic.asyncio.server import QuicServer
from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration

from . import HOST, Listener
from .certificate import make_certificate
from .chain import Chain
from .qpow import header_hash, solves

MAX_FRAME = 1024
STATUSES = "completed", "failed", "cancelled", "accepted", "running", "not_found", "error"
EVENTS_KEY = "0x26aa394eea5630e07c48ae0c9558cef780d41e5e16056765bc8461851072c9d7"
TIME_KEY = "0xf0c365c3cf59d671eb72da0e7a4113c49f1f0515f462cdcf84e0f1d6045dfcbb"

# Tests break connections on purpose, and aioquic would warn of each on stderr.
logging.getLogger("quic").addHandler(logging.NullHandler())


def frame(message):
    body = json.dumps(message, separators=(",", ":")).encode()
    return len(body).to_bytes(4) + body


def _parse(data):
    """A frame's name and body, or two Nones."""
    with contextlib.suppress(ValueError, AttributeError, RecursionError):
        [(name, body)] = json.loads(data.decode()).items()
        if isinstance(body, dict):
            return name, body
    return None, None


def _well_formed(name, body):
    def has(field, *types):
        return type(body.get(field)) in types

    if name == "Ready":
        return has("token", str)
    if name == "NewJob":
        return has("job_id", str) and has("mining_hash", str) and has("difficulty", str)
    return (
        name == "JobResult"
        and body.get("status") in STATUSES
        and has("job_id", str)
        and has("work", str, type(None))
        and has("nonce", str, type(None))
        and has("miner_id", int, type(None))
        and has("elapsed_time", int, float)
        and has("hash_count", int)
        and 0 <= body["hash_count"] < 2**64
    )


class _Client(QuicConnectionProtocol):
    """One miner's connection. Only its first bidirectional stream, number 0, is read."""

    def __init__(self, node, quic, stream_handler=None):
        super().__init__(quic)
        self.node = node
        self.unread = b""
        self.ready = False
        self.ended = False
        node._clients.add(self)

    @property
    def alive(self):
        return self in self.node._clients and not self.quic_connection.is_closing()

    def send(self, data, end=False):
        if self.alive and not self.ended:
            self.ended = end
            self.quic_connection.send_stream_data(0, data, end_stream=end)
            self.transmit()

    def quic_event_received(self, event):
        match event:
            case events.HandshakeCompleted():
                asyncio.get_running_loop().call_later(10, self._deadline)
            case events.StreamDataReceived(stream_id=0):
                self.unread += event.data
                self._read_frames()
                if event.end_stream:
                    self._drop()
            case events.StreamReset(stream_id=0) | events.StopSendingReceived(stream_id=0):
                self._drop()
            case events.ConnectionTerminated():
                self.node._clients.discard(self)

    def _deadline(self):
        if not self.ready:
            self.close(reason_phrase="auth timeout")

    def _drop(self):
        self.close(reason_phrase="" if self.ready else "auth failed")

    def _read_frames(self):
        while self.alive and len(self.unread) >= 4:
            end = 4 + int.from_bytes(self.unread[:4])
            if end > 4 + MAX_FRAME:
                self._drop()
            elif end > len(self.unread):
                break
            else:
                data, self.unread = self.unread[4:end], self.unread[end:]
                self._handle(*_parse(data))

    def _handle(self, name, body):
        good = _well_formed(name, body)
        if not self.ready:
            if good and name == "Ready" and body["token"].strip() == self.node.token:
                self.ready = True
                self.node.logins += 1
                self.node._send_job([self])
            else:
                self._drop()
            return
        if name == "JobResult":
            self.node._take_result(self, body, good)
        if not good:
            self._drop()


class _Udp:
    """What aioquic takes for its transport. It can lose datagrams, and vanish without a word."""

    def __init__(self, node):
        self.node = node
        self.stopped = False
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((HOST, node.port))
        self.socket.setblocking(False)
        self.server = QuicServer(
            configuration=node._configuration, create_protocol=functools.partial(_Client, node)
        )
        self.server.connection_made(self)
        node._loop.add_reader(self.socket, self._receive)

    def sendto(self, data, address):
        if not self.stopped and not self.node.blackhole:
            with contextlib.suppress(OSError):
                self.socket.sendto(data, address)

    def stop(self):
        if not self.stopped:
            self.stopped = True
            self.node._loop.remove_reader(self.socket)
            # To everyone else the port is now closed, yet no other test can be given it.
            self.socket.connect(self.socket.getsockname())

    def _receive(self):
        try:
            data, address = self.socket.recvfrom(65536)
        except OSError:
            return
        if not self.node.blackhole:
            self.server.datagram_received(data, address)


class _RpcError(Exception):
    """Holds a code and a message."""


class _Rpc(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        node = self.server
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get_content_type() != "application/json":
            return self._send(415, b"Content-Type: application/json is required")
        try:
            request = json.loads(data)
            method = request["method"]
            valid = request["jsonrpc"] == "2.0" and "id" in request and isinstance(method, str)
        except (ValueError, KeyError, TypeError):
            valid = False
        if not valid:
            return self._reply(None, error={"code": -32600, "message": "Invalid request"})

        with node._counting:
            node.rpc_calls[method] += 1
        udp, deadline = node._udp, time.monotonic() + 30
        while (fault := node._fault(method)) == "hang":
            if udp.stopped or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        match fault:
            case None:
                try:
                    result = node._answer(method, request.get("params", []))
                    self._reply(request["id"], result=result)
                except _RpcError as error:
                    code, message = error.args
                    self._reply(request["id"], error={"code": code, "message": message})
            case "error":
                self._reply(request["id"], error={"code": -32603, "message": "Internal error"})
            case "null":
                self._reply(request["id"], result=None)
            case "garbage":
                self._send(200, b"<html>not JSON</html>")
            case "http500":
                self._send(500, b"Internal Server Error")
            case "close" | "hang":
                self.close_connection = True
            case _:
                raise ValueError(f"unknown fault {fault}")

    def _reply(self, request_id, **outcome):
        self._send(200, json.dumps({"jsonrpc": "2.0", "id": request_id, **outcome}).encode())

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


def _on_loop(method):
    """Runs a method in the node's own thread, and waits for it."""

    @functools.wraps(method)
    def wrapper(self, *arguments, **options):
        if threading.current_thread() is self._thread:
            return method(self, *arguments, **options)

        async def call():
            return method(self, *arguments, **options)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    return wrapper


class Node:
    def __init__(self, folder, difficulty=50, alpn="quantus-miner/2", height=1000, rpc_tls=None):
        certificate = make_certificate(folder)
        self.token, self.pin = secrets.token_hex(32), certificate.pin
        self.token_file = Path(folder) / "miner-auth-token"
        self.pin_file = Path(folder) / "miner-tls-cert-sha256"
        self.token_file.touch(0o600)
        self.token_file.write_text(self.token + "\n")
        self.pin_file.write_text(self.pin + "\n")
        self.chain = Chain(height)
        self.network = "Quantus stand-in"
        self.difficulty = difficulty

        # These only change what the JSON-RPC says. A real node would also be `mute`.
        self.peers = 8
        self.syncing = False  # Its best block is then an hour old.
        self.misled = False  # A peer claims a false height, so it says that it is syncing.
        self.should_have_peers = True

        self.mute = False
        self.lose_results = False
        self.hang_up_on_result = False
        self.on_import = None  # Takes no arguments, and may call this node's methods.
        self.blackhole = False
        self.rpc_fault = None
        self.rpc_fault_methods = None
        self.pruned = False

        self.results = []
        self.imported = []
        self.logins = 0
        self.rpc_calls = collections.Counter()
        self.job_sent_at = None

        self._configuration = QuicConfiguration(
            is_client=False, alpn_protocols=[alpn], idle_timeout=60, supported_versions=[1]
        )
        self._configuration.load_cert_chain(certificate.cert_file, certificate.key_file)
        self._clients = set()
        self._counting = threading.Lock()
        self._rpc_tls = rpc_tls
        self._rpc = Listener(self._serve_rpc)
        self.rpc_url = f"http{'s' * bool(rpc_tls)}://{HOST}:{self._rpc.port}"
        self.port = 0
        self._udp = None
        self._failures = []
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda _, failure: self._failures.append(failure))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def best(self):
        return self.chain.best.height

    @property
    def finalized(self):
        return self.chain.finalized

    @property
    def connections(self):
        return len(self._miners())

    @_on_loop
    def new_job(self):
        self._next_job(self.chain.template())
        self.resend_job()
        return self.job

    @_on_loop
    def resend_job(self):
        self._send_job(self._miners())

    @_on_loop
    def grow(self, n=1):
        self.chain.grow(n)
        return self.new_job()

    @_on_loop
    def finalize(self, height=None):
        self.chain.finalize(self.best if height is None else height)

    @_on_loop
    def reorganise(self, depth, extra=1, seal=None):
        self.chain.reorganise(depth, extra, seal)
        return self.new_job()

    @_on_loop
    def restore(self):
        self.chain.restore()
        return self.new_job()

    @_on_loop
    def send_raw(self, data):
        for client in self._miners():
            client.send(data)

    @_on_loop
    def end_stream(self):
        for client in self._miners():
            client.send(b"", end=True)

    @_on_loop
    def drop_connections(self):
        for client in list(self._clients):
            client.close()

    @_on_loop
    def stop(self):
        self._udp.stop()
        self._clients.clear()
        self._rpc.stop()

    @_on_loop
    def start(self, same_template=False):
        if self._udp:
            assert self._udp.stopped, "already running"
            self._udp.socket.close()
        self._job_count = 0
        self._next_job(self._template if same_template else self.chain.template())
        self._udp = _Udp(self)
        self.port = self._udp.socket.getsockname()[1]
        self._rpc.start()

    def close(self):
        """Also raises what went wrong in the node's thread, such as an assertion in on_import."""
        if self._loop.is_closed():
            return
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._udp.socket.close()
        self._rpc.close()
        for failure in self._failures:
            raise AssertionError(failure["message"]) from failure.get("exception")

    def _serve_rpc(self, connection):
        if self._rpc_tls:
            connection = self._rpc_tls.wrap_socket(connection, server_side=True)
        with connection:
            _Rpc(connection, None, self)

    def _miners(self):
        return [client for client in self._clients.copy() if client.ready and client.alive]

    def _next_job(self, template):
        self._template = template
        self._job_count += 1
        self.job = {
            "job_id": str(self._job_count),
            "mining_hash": header_hash(template, sealed=False).hex(),
            "difficulty": str(self.difficulty),
        }

    def _send_job(self, clients):
        if clients and not self.mute:
            data = frame({"NewJob": self.job})
            self.job_sent_at = time.monotonic()
            for client in clients:
                client.unread = b""  # The real node, too, loses a half-read frame here.
                client.send(data)

    def _solves(self, result):
        job, work = self.job, result.get("work") or ""
        return (
            result["status"] == "completed"
            and result["job_id"] == job["job_id"]
            and re.fullmatch("[0-9a-fA-F]{128}", work)
            and solves(
                bytes.fromhex(job["mining_hash"]), bytes.fromhex(work), int(job["difficulty"])
            )
        )

    def _take_result(self, client, result, well_formed):
        # `imported` and `results` grow last, so that a test that waits on them sees the new job.
        if self.lose_results or not well_formed or not self._solves(result):
            self.results.append(result)
            return
        block = self.chain.seal(self._template, bytes.fromhex(result["work"]))
        self._next_job(self.chain.template())
        job, hang_up, on_import = self.job, self.hang_up_on_result, self.on_import
        self.imported.append(block)
        self.results.append(result)
        if on_import:
            on_import()
        if hang_up:
            client.close()
        if self.job is job:  # Or else on_import has sent a later one.
            self.resend_job()

    def _fault(self, method):
        methods = self.rpc_fault_methods
        return self.rpc_fault if methods is None or method in methods else None

    def _block(self, block_hash=None):
        if block_hash is None:
            return self.chain.best
        if not isinstance(block_hash, str) or not re.fullmatch("0x[0-9a-fA-F]{64}", block_hash):
            raise _RpcError(-32602, "Invalid params")
        return self.chain.by_hash(bytes.fromhex(block_hash[2:]))

    def _state(self, block_hash=None):
        block = self._block(block_hash)
        if self.pruned or not block:
            raise _RpcError(4003, "Client error: UnknownBlock: State already discarded")
        return block

    def _stored(self, key, block):
        if key == TIME_KEY:
            return (block.milliseconds - 3600_000 * self.syncing).to_bytes(8, "little")
        return self.chain.events(block) if key == EVENTS_KEY else None

    def _answer(self, method, params):
        def hash_of(block):
            return block and "0x" + block.hash.hex()

        match method, params:
            case "chain_getHeader", [] | [_]:
                block = self._block(*params)
                return block and block.header
            case "chain_getBlockHash", [] | [None]:
                return hash_of(self.chain.best)
            case "chain_getBlockHash", [int(height)] if height >= 0:
                return hash_of(self.chain.at(height))
            case "chain_getFinalizedHead", []:
                return hash_of(self.chain.at(self.finalized))
            case "system_health", []:
                health = {"peers": self.peers, "isSyncing": self.syncing or self.misled}
                if self.should_have_peers is not None:
                    health["shouldHavePeers"] = self.should_have_peers
                return health
            case "system_chain", []:
                return self.network
            case "system_version", []:
                return "1.0.2"
            case "state_getStorage", [str(key)] | [str(key), _]:
                value = self._stored(key, self._state(*params[1:]))
                return value and "0x" + value.hex()
            case "state_getMetadata", [] | [_]:
                return "0x" + self._state(*params).terms.runtime.metadata.hex()
        raise _RpcError(-32601, "No such method, or not with these params")
