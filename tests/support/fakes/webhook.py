"""A server for --webhook to name."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import until

SECRET = "T000/s3cret"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server.hook
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = hook.status
        hook.calls.append((status, self.path, body))
        if status is None:
            hook.closing.wait()
            return
        self.send_response(status)
        self.send_header("Content-Length", 2)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Webhook(contextlib.AbstractContextManager):
    """Answers each post with `status`, or never if that is None."""

    def __init__(self, tls=None):
        self.status, self.calls, self.closing = 200, [], threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.hook = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server.server_port}/{SECRET}/?wait=1"
        threading.Thread(target=self.server.serve_forever, args=[0.05]).start()

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def bodies(self):
        """The bodies of the posts that it has accepted."""
        return [body for status, _, body in self.calls if status == 200]

    def told(self):
        alerts = [alert for body in self.bodies() for alert in body["alerts"]]
        return [(alert["kind"], alert["subject"], alert["state"]) for alert in alerts]

    def hears(self, *notice, meanwhile=lambda: None):
        until(lambda: (meanwhile(), notice in self.told())[1])
