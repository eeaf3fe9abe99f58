"""An emulated terminal, to see what a person would see."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pyte
import pytest
from harness import BIN, until


class Terminal(contextlib.AbstractContextManager):
    """A command in the foreground of an emulated terminal."""

    def __init__(self, command, columns=100, rows=40, **environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        usual = {"TERM": "xterm", "NO_COLOR": "", "PATH": f"{BIN}:{os.environ['PATH']}"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], stdin=slave, stdout=slave, stderr=slave,
            env=os.environ | usual | environment,
        )  # fmt: skip
        os.close(slave)
        self.screen, self.written = pyte.Screen(columns, rows), b""
        self.stream = pyte.ByteStream(self.screen)

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.master)

    def lines(self):
        with contextlib.suppress(OSError):  # Reading fails once the command has ended.
            while select.select([self.master], [], [], 0)[0]:
                piece = os.read(self.master, 65536)
                self.written += piece
                self.stream.feed(piece)
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def shows(self, pattern):
        try:
            return until(lambda: re.search(pattern, "\n".join(self.lines()), re.M))
        except AssertionError:
            pytest.fail("\n".join([f"gave up waiting for {pattern} in:", *self.lines()]))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def ends(self):
        until(lambda: (self.lines(), self.process.poll())[1] is not None)
        self.lines()
        return self.process.returncode
