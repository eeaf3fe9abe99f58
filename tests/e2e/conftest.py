import contextlib
import functools
import json
import re

import jsonschema
import pytest
from fakes import gpus
from harness import ROOT, STEADY, Farm, Server
from standin.node import Node
from standin.stratum import Miner, Pool

OPENAPI = json.loads((ROOT / "proto" / "openapi.json").read_text())


@functools.cache
def validator(method, route, status):
    """The documented schema of an answer, or None where it has no body."""
    responses = OPENAPI["paths"].get(route, {}).get(method.lower(), {}).get("responses", {})
    response = (
        OPENAPI["components"]["responses"]["Error"] if status >= 400 else responses[str(status)]
    )
    if "content" not in response:
        return None
    schema = response["content"]["application/json"]["schema"]
    # With this, a field that is sent and not documented fails too.
    closed = {} if route == "/openapi.json" else {"unevaluatedProperties": False}
    return jsonschema.Draft202012Validator(
        {**schema, **closed, "components": OPENAPI["components"]}
    )


class CheckedServer(Server):
    """Holds every answer in every test to openapi.json."""

    def request(self, method, path, body=None, token=None):
        status, reply = super().request(method, path, body, token)
        route = re.sub(
            r"^/v1/(job|block|token|payment)s/[^/]+", r"/v1/\1s/{\1}", path.split("?")[0]
        )
        route = re.sub(r"^/v1/batches/\d+", "/v1/batches/{batch}", route)
        route = re.sub(r"^/v1/proofs/.+", "/v1/proofs/{share}", route)
        if schema := validator(method, route, status):
            schema.validate(reply)
        else:
            assert reply is None
        return status, reply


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
