import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from tiny_models import save_paper_layout, sentences
from trace_reward import TraceScorer
from trace_reward.analysis.check.probes import builtin_sentences
from trace_reward.tagging import devices
from trace_reward.tagging.backends.int8 import Int8Dense, can_run_int8

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not can_run_int8(CPU), reason="needs an x86 CPU")


@given(st.integers(0, 1000), st.integers(1, 40), st.booleans())
def test_a_product_errs_only_by_rounding_at_any_scale(seed, tokens, after_gelu):
    torch.manual_seed(seed)
    weight = torch.randn(24, 64) * torch.logspace(-3, 3, 24)[:, None]
    inputs = torch.randn(tokens, 64) * torch.logspace(0 if after_gelu else -3, 3, tokens)[:, None]
    inputs = functional.gelu(inputs) if after_gelu else inputs
    error = Int8Dense(weight, torch.zeros(24), after_gelu)(inputs.clone()) - inputs @ weight.T
    assert (error.abs() / inputs.norm(dim=1, keepdim=True) / weight.norm(dim=1)).max() < 0.01


@pytest.mark.parametrize("after_gelu", [False, True])
def test_extreme_inputs_and_weights_do_not_saturate(after_gelu):
    weight, bias = torch.tensor([[1.0], [-1.0], [0.0]]).repeat(1, 64), torch.tensor([1.0, 2.0, 3.0])
    inputs = torch.tensor([[5.0], [0.0], [-0.1699]]).repeat(1, 64)
    outputs = Int8Dense(weight, bias, after_gelu)(inputs.clone())
    torch.testing.assert_close(outputs, inputs @ weight.T + bias, atol=1e-3, rtol=1e-5)


def test_nan_is_not_rounded_away():
    assert Int8Dense(torch.ones(2, 16), torch.zeros(2))(torch.tensor([[torch.nan] + [1.0] * 15])).isnan().all()


def test_compact_keeps_its_labels_and_shows_int8_in_its_signature(compact):
    int8, texts = TraceScorer("compact", device="cpu", dtype="int8"), builtin_sentences()[:100]
    exact, rounded = compact.tag(texts), int8.tag(texts)
    assert np.abs(exact - rounded).mean() > 0 and ((exact >= 0.5) != (rounded >= 0.5)).mean() < 0.005
    assert int8.signature == compact.signature.replace("dtype:float32", "dtype:int8")


def test_no_sentence_depends_on_its_batch(paper_layout):
    texts = sentences([*range(1, 60), 400])
    int8 = TraceScorer(paper_layout, device="cpu", dtype="int8", cache_size=0)
    together = int8.tag(texts)
    np.testing.assert_allclose(together, [int8.tag([text])[0] for text in texts], atol=1e-5)
    assert 0 < np.abs(together - TraceScorer(paper_layout, dtype="float32").tag(texts)).mean() < 0.01


def test_auto_never_chooses_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_int8": True, "avx512_vnni": True})
    assert devices.tagger_dtype("auto", CPU) == torch.float32


def test_where_it_cannot_run_the_error_says_so(paper_layout, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"x86 CPUs only.* This is cuda:0"):
        devices.tagger_dtype("int8", torch.device("cuda:0"))
    with pytest.raises(ValueError, match="DeBERTa-v3 and BERT"):
        TraceScorer(save_paper_layout(tmp_path, conv_kernel_size=3), device="cpu", dtype="int8")
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(ValueError, match=r"x86 CPUs only.*on aarch64"):
        TraceScorer(paper_layout, device="cpu", dtype="int8")
