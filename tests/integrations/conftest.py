import pytest

from adapter_cases import save_policy
from trace_reward.integrations import adapter


@pytest.fixture(autouse=True)
def fresh_adapters(monkeypatch):
    """As in a new worker, where nothing has been said yet."""
    monkeypatch.setattr(adapter, "_adapters", {})
    monkeypatch.delenv("TRACE_REWARD_MIX", raising=False)


@pytest.fixture(scope="session")
def policy(tmp_path_factory):
    return save_policy(tmp_path_factory.mktemp("policy"))
