"""Our forward against stock transformers, on every device present."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from tiny_models import LABELS, SMALL_TAGGER, save_classifier, save_paper_layout, sentences
from trace_reward import TraceScorer
from trace_reward.tagging.backends import packed
from trace_reward.tagging.checkpoint import load_checkpoint

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available()]
TEXTS = sentences([0, 1, 2, 5, 5, 6, 7, 14, 23, 31, 60, 130, 200, 300, 700])


def stock_probabilities(folder, texts, pooler):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder).eval()
    rows = []
    for text in texts:
        ids = tokenizer(text, truncation=True, max_length=512, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            rows.append(model(ids).logits if pooler else model.classifier(model.deberta(ids).last_hidden_state[:, 0]))
    return torch.cat(rows).sigmoid().numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("tokenizer_json", [False, True])
def test_the_papers_layout_matches_the_authors_scorer(paper_layout, tmp_path, device, tokenizer_json):
    folder = shutil.copytree(paper_layout, tmp_path / "copy")
    if tokenizer_json:
        AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
        (folder / "spm.model").unlink(missing_ok=True)
    assert packed.supports(AutoConfig.from_pretrained(folder))
    ours = TraceScorer(folder, device=device, dtype="float32").tag(TEXTS)
    np.testing.assert_allclose(ours, stock_probabilities(paper_layout, TEXTS, pooler=False), atol=1e-4)
    assert np.abs(ours - stock_probabilities(paper_layout, TEXTS, pooler=True)).max() > 0.1
    assert ours.std(axis=0).min() > 0.005


@pytest.mark.parametrize(
    ("changes", "fast", "pooler"),
    [
        ({"pooler_hidden_act": "gelu"}, True, True),
        ({"position_biased_input": True, "type_vocab_size": 2, "position_buckets": 32}, True, False),
        ({"conv_kernel_size": 3}, False, False),
        ({"share_att_key": False, "pooler_hidden_act": "gelu"}, False, True),
    ],
)
def test_other_debertas(tmp_path, changes, fast, pooler):
    folder = save_paper_layout(tmp_path, **changes)
    assert packed.supports(AutoConfig.from_pretrained(folder)) == fast
    ours = TraceScorer(folder, dtype="float32").tag(TEXTS)
    np.testing.assert_allclose(ours, stock_probabilities(folder, TEXTS, pooler), atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model_type", ["bert", "roberta", "llama"])
def test_other_architectures_keep_their_head(tmp_path, model_type, device):
    config = AutoConfig.for_model(model_type, vocab_size=128, max_position_embeddings=514, **SMALL_TAGGER, **LABELS)
    folder = save_classifier(tmp_path, config)
    ours = TraceScorer(folder, device=device, dtype="float32").tag(TEXTS)
    np.testing.assert_allclose(ours, stock_probabilities(folder, TEXTS, pooler=True), atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_only_rounds(paper_layout, device):
    exact, rounded = (TraceScorer(paper_layout, device=device, dtype=d).tag(TEXTS) for d in ("float32", "bfloat16"))
    assert 0 < np.abs(exact - rounded).mean() < 0.01


@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_the_plain_and_the_prepacked_kernels_agree(paper_layout, monkeypatch, capability):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    ours = TraceScorer(paper_layout, device="cpu", dtype="float32").tag(TEXTS)
    np.testing.assert_allclose(ours, stock_probabilities(paper_layout, TEXTS, pooler=False), atol=1e-4)


def test_a_torch_without_onednns_private_operators_gives_the_same_values(paper_layout, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    ours = TraceScorer(paper_layout, device="cpu", dtype="float32").tag(TEXTS)
    np.testing.assert_allclose(ours, stock_probabilities(paper_layout, TEXTS, pooler=False), atol=1e-4)


def test_the_forward_never_reads_from_its_device(paper_layout):
    """A meta tensor has no data, so anything that would make the host wait for a GPU raises here."""
    meta = torch.device("meta")
    model = packed.PackedClassifier(load_checkpoint(paper_layout), meta, torch.bfloat16).to(meta)
    assert model([[1, 5, 2], [1] * 40]).shape == (2, 8)


def test_a_callers_autocast_and_gradients_change_nothing(paper_layout):
    scorer = TraceScorer(paper_layout, dtype="float32", cache_size=0)
    with torch.autocast("cpu"), torch.enable_grad():
        inside = scorer.tag(TEXTS)
    np.testing.assert_array_equal(inside, scorer.tag(TEXTS))
