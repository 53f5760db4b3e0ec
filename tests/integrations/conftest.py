import pytest

from adapter_cases import tokenizer
from trace_reward.integrations import adapter


@pytest.fixture(autouse=True)
def fresh_adapters(monkeypatch):
    """As in a new worker, where nothing has been said yet."""
    monkeypatch.setattr(adapter, "_adapters", {})
    monkeypatch.delenv("TRACE_REWARD_MIX", raising=False)


@pytest.fixture(scope="session")
def tokenizer_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    tokenizer().save_pretrained(folder)
    return str(folder)
