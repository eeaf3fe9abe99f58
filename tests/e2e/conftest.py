import functools
import json
import re

import jsonschema
import pytest
from harness import ROOT, Farm, Server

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
        route = re.sub(r"^/v1/(job|block|token)s/.+", r"/v1/\1s/{\1}", path.split("?")[0])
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
    return functools.partial(farm.server, "--share-difficulty", 1, "--devnet-difficulty", 10**18)
