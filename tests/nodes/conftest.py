import pytest
from checked_server import CheckedServer
from harness import Farm


@pytest.fixture
def farm(tmp_path):
    with Farm(tmp_path, CheckedServer) as farm:
        yield farm
