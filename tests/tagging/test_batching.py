import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tiny_models import sentences
from trace_reward import TraceScorer
from trace_reward.segmentation import SplitText
from trace_reward.tagging import devices, model_tagger
from trace_reward.tagging.backends.packed import PackedClassifier
from trace_reward.tagging.batching import plan_batches
from trace_reward.tagging.model_tagger import ModelTagger

TEXTS = sentences([*range(1, 60), 400])
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


class CountingTagger:
    def __init__(self):
        self.calls = []

    def tag(self, sentences):
        self.calls.append(list(sentences))
        return np.array([[len(sentence) / 100] * 8 for sentence in sentences])


@given(st.lists(st.integers(1, 512)), st.integers(1, 2000), st.integers(1, 10**6))
def test_batches_cover_everything_in_order_within_both_budgets(lengths, tokens, memory):
    batches = list(plan_batches(lengths, tokens, memory, lambda length: length**2))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert [lengths[index] for batch in batches for index in batch] == sorted(lengths)
    for batch in (batch for batch in batches if len(batch) > 1):
        assert sum(lengths[index] for index in batch) <= tokens
        assert sum(lengths[index] ** 2 for index in batch) <= memory


def test_no_probability_depends_on_its_batch(paper_layout, monkeypatch):
    monkeypatch.setattr(model_tagger, "_CHUNK_SENTENCES", 25)
    scorer = TraceScorer(paper_layout, dtype="float32", cache_size=0)
    np.testing.assert_allclose(scorer.tag(TEXTS), [scorer.tag([text])[0] for text in TEXTS], atol=1e-5)


def test_the_model_starts_before_the_last_text_is_split(paper_layout, monkeypatch):
    scorer = TraceScorer(paper_layout, dtype="float32", cache_size=0)
    expected, forward = scorer.score(TEXTS), PackedClassifier.forward
    texts, split_so_far = list(map(SplitText, TEXTS)), []

    def watched(self, batch):
        split_so_far.append(sum("spans" in vars(text) for text in texts))
        return forward(self, batch)

    monkeypatch.setattr(PackedClassifier, "forward", watched)
    monkeypatch.setattr(model_tagger, "_CHUNK_SENTENCES", 10)
    assert scorer.score(texts) == expected
    assert split_so_far[0] <= 10 and split_so_far[-1] == len(texts)


def test_a_call_tags_each_new_sentence_once_and_the_cache_is_bounded():
    tagger = CountingTagger()
    scorer = TraceScorer(tagger, cache_size=2)
    scorer.score(["One. Two.", "Two. Three."])
    assert scorer.tag(["Three.", "One.", "Three."])[:, 0] == pytest.approx([0.06, 0.04, 0.06])
    assert tagger.calls == [["One.", "Two.", "Three."], ["One."]]


@pytest.mark.parametrize("value", [np.nan, np.inf, -0.01, 1.01])
def test_what_is_no_probability_is_refused_and_not_cached(value):
    tagger = CountingTagger()
    scorer = TraceScorer(tagger)
    tagger.tag = lambda sentences: [[0, 1, 0, 0, 0, 0, 0, value]]
    with pytest.raises(ValueError, match=f"returned {value:g} for 'One.'"):
        scorer.score(["One."])
    del tagger.tag
    assert scorer.tag(["One."])[0] == pytest.approx(0.04)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_halves_the_batch(paper_layout, monkeypatch, error):
    scorer = TraceScorer(paper_layout, dtype="float32", cache_size=0)
    expected, forward, room = scorer.tag(TEXTS), PackedClassifier.forward, 3

    def cramped(self, batch):
        if len(batch) > room:
            raise error
        return forward(self, batch)

    monkeypatch.setattr(PackedClassifier, "forward", cramped)
    np.testing.assert_allclose(scorer.tag(TEXTS), expected, atol=1e-5)
    room = 0
    with pytest.raises(RuntimeError, match="cannot fit one sentence"):
        scorer.tag(TEXTS)


@pytest.mark.parametrize("length", [10, 700])
def test_activations_stay_within_the_budget(paper_layout, length):
    budget_mb = 40 if length > 100 else 36
    tagger = ModelTagger(str(paper_layout), "cpu", "float32", budget_mb)
    with torch.profiler.profile(profile_memory=True) as profile:
        tagger.tag(sentences([length] * (4000 // length)))
    events = sorted(
        (e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"), key=lambda e: e.start_ns()
    )
    assert 1e6 < np.cumsum([event.nbytes() for event in events]).max() < budget_mb * 1e6


def test_too_small_a_budget_is_named(paper_layout):
    with pytest.raises(ValueError, match="Raise it to"):
        TraceScorer(paper_layout, memory_budget_mb=1)


def test_a_cpu_rank_may_number_its_device(paper_layout):
    assert TraceScorer(paper_layout, device="cpu:0").tag(["so"]).shape == (1, 8)


def test_the_environment_chooses_the_device_unless_one_is_given(paper_layout, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_DEVICE", "cuda:99")
    with pytest.raises(ValueError, match=r"TRACE_REWARD_DEVICE is set to 'cuda:99'.*not available"):
        TraceScorer(paper_layout)
    assert TraceScorer(paper_layout, device="cpu").tag(["so"]).shape == (1, 8)


def test_each_rank_takes_its_own_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setenv("LOCAL_RANK", "2")
    assert [str(devices.resolve_device(name)) for name in (None, "cuda", "cuda:1")] == ["cuda:2", "cuda:2", "cuda:1"]


@pytest.mark.parametrize(("feature", "dtype"), [("amx_bf16", torch.bfloat16), ("avx512_f", torch.float32)])
def test_bfloat16_is_chosen_only_where_it_is_native(monkeypatch, feature, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    assert devices.resolve_dtype("auto", torch.device("cpu")) == dtype


def test_an_offloaded_model_runs_as_a_copy(paper_layout, monkeypatch):
    tagger, released = ModelTagger(str(paper_layout), "cpu", "float32", 1400), []
    expected = tagger.tag(TEXTS)
    monkeypatch.setattr(tagger, "_offload", True)  # A CPU would ignore the setting.
    monkeypatch.setattr(torch.cpu, "empty_cache", lambda: released.append(True), raising=False)
    np.testing.assert_array_equal(tagger.tag(TEXTS), expected)
    assert released == [True]


@needs_cuda
def test_cuda_batches_never_synchronise(paper_layout):
    tagger = ModelTagger(str(paper_layout), "cuda", "auto", 1400)
    ids = sorted(tagger.tokenize(TEXTS), key=len)
    torch.cuda.set_sync_debug_mode("error")
    try:
        logits = tagger._model(ids)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert logits.isfinite().all()


@needs_cuda
def test_offloaded_weights_leave_the_card(paper_layout):
    expected = TraceScorer(paper_layout, device="cuda").tag(TEXTS)
    before = torch.cuda.memory_allocated()
    scorer = TraceScorer(paper_layout, device="cuda", offload=True)
    np.testing.assert_allclose(scorer.tag(TEXTS), expected, atol=1e-5)
    assert torch.cuda.memory_allocated() <= before
