"""A training run's global settings do not reach the tagger, and the tagger leaves them as they were."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub import utils as hub
from transformers.integrations import deepspeed
from transformers.utils import logging

from tiny_models import save_paper_layout, sentences
from trace_reward import TraceScorer
from trace_reward.tagging.backends.packed import PackedClassifier
from trace_reward.tagging.isolation import standard_arithmetic

TEXTS = sentences([3, 20, 300])
PRODUCTS = (torch.backends.cuda.matmul, torch.backends.mkldnn.matmul)


@pytest.fixture(autouse=True)
def torch_defaults():
    yield
    torch.set_default_dtype(torch.float32)
    torch.set_float32_matmul_precision("highest")
    for backend in (torch.backends, *PRODUCTS):
        backend.fp32_precision = "none"


@pytest.mark.parametrize("stock", [False, True])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_the_default_dtype_and_device_change_nothing(tmp_path, dtype, stock):
    folder = save_paper_layout(tmp_path, share_att_key=not stock, position_biased_input=True)
    expected = TraceScorer(folder, device="cpu", dtype="float32").tag(TEXTS)
    torch.set_default_dtype(dtype)
    with torch.device("meta"):
        scorer = TraceScorer(folder, device="cpu", dtype="float32")
    np.testing.assert_array_equal(scorer.tag(TEXTS), expected)
    assert torch.get_default_dtype() == dtype


@pytest.mark.parametrize(
    "allow_tf32",
    [
        lambda: setattr(torch.backends, "fp32_precision", "tf32"),  # As `TrainingArguments(tf32=True)` does.
        lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", True),
        lambda: torch.set_float32_matmul_precision("medium"),
    ],
)
def test_tf32_is_off_while_the_tagger_runs(paper_layout, monkeypatch, allow_tf32):
    seen, forward = [], PackedClassifier.forward

    def watched(self, batch):
        seen.append([torch.backends.cuda.matmul.allow_tf32, *(product.fp32_precision for product in PRODUCTS)])
        return forward(self, batch)

    monkeypatch.setattr(PackedClassifier, "forward", watched)
    allow_tf32()
    before = [product.fp32_precision for product in PRODUCTS]
    TraceScorer(paper_layout, dtype="float32").tag(TEXTS[:1])
    assert seen == [[False, "ieee", "ieee"]]
    assert [product.fp32_precision for product in PRODUCTS] == before and before[0] == "tf32"
    if torch.backends.fp32_precision == "tf32":
        torch.backends.fp32_precision = "ieee"
    assert torch.backends.cuda.matmul.allow_tf32 == (torch.backends.fp32_precision != "ieee")


def test_convolutions_are_exact_while_the_tagger_runs():
    torch.backends.fp32_precision = "tf32"
    with standard_arithmetic("cpu"):
        assert not torch.backends.cudnn.enabled and torch.backends.mkldnn.conv.fp32_precision == "ieee"
    assert torch.backends.cudnn.enabled and torch.backends.mkldnn.conv.fp32_precision == "tf32"


def test_loading_shows_no_bar_and_leaves_the_users_bars_alone(paper_layout, capsys):
    logging.enable_progress_bar()
    hub.disable_progress_bars("downloads")
    try:
        TraceScorer(paper_layout)
        assert hub.are_progress_bars_disabled("downloads") and not hub.are_progress_bars_disabled()
        assert logging.is_progress_bar_enabled() and not capsys.readouterr().err
    finally:
        hub.enable_progress_bars()


def test_zero3_that_cannot_be_hidden_is_an_error(paper_layout, monkeypatch):
    monkeypatch.setattr(deepspeed, "is_deepspeed_zero3_enabled", lambda: True)
    with pytest.raises(RuntimeError, match="before the training arguments"):
        TraceScorer(paper_layout)


def test_a_surrounding_zero_init_is_suspended_for_the_load(paper_layout, monkeypatch):
    """DeepSpeed is no dependency, so a stand-in replaces modules' constructors as its `zero.Init()` does."""
    plain = torch.nn.Linear.__init__

    def partitioning(*_, **__):
        raise AssertionError("The tagger would be partitioned.")

    zero = SimpleNamespace(
        shutdown_init_context=lambda: monkeypatch.setattr(torch.nn.Linear, "__init__", plain),
        restore_init_context=lambda: monkeypatch.setattr(torch.nn.Linear, "__init__", partitioning),
    )
    monkeypatch.setitem(sys.modules, "deepspeed.runtime.zero.partition_parameters", zero)
    zero.restore_init_context()
    assert TraceScorer(paper_layout).tag(TEXTS).shape == (3, 8)
    assert torch.nn.Linear.__init__ is partitioning
