"""The files under_*.py run a trainer's own code, each in its own environment: `make test-swift` and so on."""

import pytest

from adapter_cases import save_policy
from benchmarks.speed.served import running_server


@pytest.fixture(scope="session")
def policy(tmp_path_factory):
    return save_policy(tmp_path_factory.mktemp("policy"))


@pytest.fixture(scope="session")
def served():
    """The address of a `trace-reward serve` whose scores are those of the `compact` fixture."""
    with running_server("--tagger", "compact", "--device", "cpu", "--dtype", "float32") as address:
        yield address
