"""Stand-ins for Adit's peers. They follow the published protocols and share no code with Adit."""

import contextlib
import os
import socket
import threading

HOST = os.environ.get("ADIT_STANDIN_HOST", "127.0.0.1")


class Listener:
    """Calls serve(socket) in a thread for each TCP connection. It can go away and come back."""

    def __init__(self, serve):
        self._serve = serve
        self._socket = None
        self._open = set()
        self._lock = threading.Lock()
        # Bound but never listening, so that no other test is given the port during a stop.
        self._claim = socket.socket()
        self._claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._claim.bind((HOST, 0))
        self.port = self._claim.getsockname()[1]

    def start(self):
        self._socket = socket.create_server((HOST, self.port))
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def drop_connections(self):
        with self._lock:
            for connection in self._open:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def stop(self):
        if self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes accept().
            self._thread.join()
            self._socket.close()
            self._socket = None
        self.drop_connections()

    def close(self):
        self.stop()
        self._claim.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with self._lock:
                    self._open.add(connection)
                threading.Thread(target=self._run, args=[connection], daemon=True).start()

    def _run(self, connection):
        try:
            # A copy, because TLS takes over the socket that it is given.
            with contextlib.suppress(OSError), connection.dup() as copy:
                self._serve(copy)
        finally:
            with self._lock:
                self._open.remove(connection)
                connection.close()
