"""The files under_*.py run a trainer's own code, each in its own environment: `make test-swift` and so on."""

import pytest

from benchmarks.served import running_server


@pytest.fixture(scope="session")
def served():
    """The address of a `trace-reward serve` whose scores are those of the `compact` fixture."""
    with running_server("--tagger", "compact", "--device", "cpu", "--dtype", "float32") as address:
        yield address
