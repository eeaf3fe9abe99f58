import os

import pytest
from containers import TOOLS, Host
from fakes import gpus
from harness import Farm


@pytest.fixture(scope="session")
def tools():
    if not os.environ.get("ADIT_NAMESPACE"):
        pytest.skip("tests/cluster/run runs these, in a network namespace")
    if not (TOOLS.parent / "pins").exists():
        pytest.skip(
            "helm, Kubernetes and Compose come from conda-forge, and there is no micromamba"
        )


@pytest.fixture
def farm(tmp_path):
    with Farm(tmp_path) as farm:
        yield farm


@pytest.fixture
def host(tools, farm):
    return Host(farm)


@pytest.fixture(scope="session")
def fake_gpus(tmp_path_factory):
    """The folder of an adit-worker that has two GPUs."""
    return gpus.build(tmp_path_factory.mktemp("gpus"))
