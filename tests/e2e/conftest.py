import contextlib
import functools

import pytest
from checked_server import OPENAPI, CheckedServer  # noqa: F401
from fakes import gpus
from harness import STEADY, Farm
from standin.node import Node
from standin.stratum import Miner, Pool


@pytest.fixture
def farm(tmp_path):
    with Farm(tmp_path, CheckedServer) as farm:
        yield farm


@pytest.fixture
def steady(farm):
    """Starts a server whose mining job never changes, and at which every nonce is a share."""
    return functools.partial(farm.server, *STEADY)


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make_node(stack, tmp_path_factory):
    return lambda **options: stack.enter_context(Node(tmp_path_factory.mktemp("node"), **options))


@pytest.fixture
def node(make_node):
    """Its difficulty is 50."""
    return make_node()


@pytest.fixture
def make_pool(stack):
    return lambda **options: stack.enter_context(Pool(**options))


@pytest.fixture
def connect(stack):
    """Connects a stand-in miner to a server's Stratum door."""

    def connect(server, tls=False):
        return stack.enter_context(Miner(server.stratum_port("ssl" if tls else "tcp"), tls))

    return connect


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with an adit-worker whose GPUs are fakes."""
    return gpus.build(tmp_path_factory.mktemp("gpus"))
