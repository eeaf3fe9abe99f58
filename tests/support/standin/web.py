"""What the stand-ins for nodes that speak HTTP have in common."""

import base64
import collections
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from . import HOST, Listener


class Refusal(Exception):
    """Its arguments are a status and a body."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        url = urlsplit(self.path)
        self.route, self.query = f"{self.command} {url.path}", dict(parse_qsl(url.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, body = self.server.serve(self)
        except Refusal as refusal:
            status, body = refusal.args
        if status is None:
            self.close_connection = True
            return
        body = body if isinstance(body, bytes) else json.dumps(body, indent="\t").encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class WebNode(contextlib.AbstractContextManager):
    """Answers by `answer(request)`, under `lock`. `faults` has answers to give in its place.

    A status of None hangs up. A route in `mute` is carried out, and then hung up on. One
    in `stalled` is never answered."""

    def __init__(self, password=None):
        self.password = password
        self.faults, self.mute, self.calls = {}, set(), collections.Counter()
        self.lock = threading.Condition()
        self.stalled, self.closed = set(), False
        self.listener = Listener(lambda connection: _Handler(connection, (HOST, 0), self))
        self.url = f"http://{HOST}:{self.listener.port}"
        self.listener.start()

    def __exit__(self, *_):
        with self.lock:
            self.closed = True
            self.lock.notify_all()
        self.listener.close()

    def route_of(self, request):
        return request.route

    def serve(self, request):
        credentials = base64.b64decode(request.headers.get("Authorization", "Basic ")[6:])
        route = self.route_of(request)
        with self.lock:
            self.calls[route] += 1
            if self.password and credentials.decode().partition(":")[2] != self.password:
                return 401, b"unauthorized\n"
            self.wait_for(lambda: route not in self.stalled)
            if route in self.faults:
                return self.faults[route]
            answer = self.answer(request)
            self.lock.notify_all()
            return (None, None) if route in self.mute else answer

    def wait_for(self, condition):
        self.lock.wait_for(lambda: condition() or self.closed)
