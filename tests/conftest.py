import pytest
from hypothesis import HealthCheck, settings

from process_marks import pytest_collection_modifyitems, pytest_configure  # noqa: F401
from tiny_models import save_paper_layout, save_policy
from trace_reward import TraceScorer

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def compact_by_default(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", "compact")
    monkeypatch.delenv("TRACE_REWARD_DEVICE", raising=False)


@pytest.fixture(autouse=True, scope="session")
def no_usage_reports():
    """TRL reports every trainer that is made to the hub."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        yield


@pytest.fixture(scope="session")
def compact():
    return TraceScorer("compact", device="cpu", dtype="float32")


@pytest.fixture(scope="session")
def paper_layout(tmp_path_factory):
    """A small checkpoint laid out like the paper's, with random weights and a random pooler."""
    return save_paper_layout(tmp_path_factory.mktemp("paper_layout"))


@pytest.fixture(scope="session")
def tiny_policy(tmp_path_factory):
    """A two-layer language model with random weights and a chat template."""
    return save_policy(tmp_path_factory.mktemp("tiny_policy"))
