"""The tagger's CUDA branches, on pretend cards. The last test plants faults, to show that the others can fail."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from pretend_cuda import pretend_cuda
from tiny_models import save_paper_layout, sentences
from trace_reward import TraceScorer, reward_mix
from trace_reward.rewards.mixes import MIXES
from trace_reward.tagging import model_tagger
from trace_reward.tagging.backends import packed, packing

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
TEXTS = sentences([0, 1, 5, 5, 14, 31, 60, 130, 700])
ONE_WAIT = ["to cpu"]


@pytest.fixture(autouse=True)
def rank_3_with_small_batches(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setitem(model_tagger._BATCH_TOKENS, "cuda", 256)
    monkeypatch.setattr(model_tagger, "_CHUNK_SENTENCES", 5)


def check_call(tagger, *, dtype="float32", offload=False, waits_once=True):
    """Tag as rank 3 of 8, under a trainer's autocast, and hold the call to all that we promise of it."""
    expected = TraceScorer(tagger, device="cpu", dtype="float32").tag(TEXTS)
    with pretend_cuda(8) as cards:
        scorer = TraceScorer(tagger, dtype=dtype, offload=offload)
        cards.waits.clear()
        with torch.autocast("cuda", torch.float16):
            found = scorer.tag(TEXTS)
        kept_on = {str(tensor.device) for tensor in model_tagger._tensors(scorer._pipeline().tagger._model)}
    assert cards.used == {"cuda:3"}, "another rank's card"
    assert cards.waits == ONE_WAIT or not waits_once, "further waits"
    assert (kept_on, cards.releases) == (({"cpu"}, 1) if offload else ({"cuda:3"}, 0)), "weights in the wrong place"
    assert np.abs(found - expected).max() < (1e-5 if dtype == "float32" else 0.05), "other values"
    return scorer


@pytest.mark.parametrize("offload", [False, True])
@pytest.mark.parametrize(("dtype", "chosen"), [("float32", "float32"), ("auto", "bfloat16")])
def test_a_rank_tags_on_its_own_card_and_waits_once(paper_layout, dtype, chosen, offload):
    assert f"dtype:{chosen}" in check_call(paper_layout, dtype=dtype, offload=offload).signature


def test_so_does_compact():
    check_call("compact")


def test_the_stock_forward_runs_on_the_ranks_card_too(tmp_path):
    check_call(save_paper_layout(tmp_path, share_att_key=False), waits_once=False)  # That is up to transformers.


def test_a_default_device_of_the_callers_changes_nothing(paper_layout):
    with pretend_cuda(8) as cards, torch.device("cuda:5"):
        assert TraceScorer(paper_layout).tag(TEXTS).shape == (len(TEXTS), 8)
    assert cards.used == {"cuda:3"}


@pytest.mark.parametrize("name", MIXES)
def test_a_whole_mix_waits_once(paper_layout, name):
    thoughts = [
        f"There are {bags} bags of 6 apples. So there are {bags} * 6 = {6 * bags} apples." for bags in (4, 4, 5)
    ]
    batch = {
        "prompts": ["How many apples are in 4 bags of 6?"] * 3,
        "completions": [f"<think>{thought}</think>\\boxed{{{thought.split()[-2]}}}" for thought in thoughts],
        "completion_ids": [[7] * 99] * 3,
        "solution": [24] * 3,
    }

    def values(scorer):
        mix = reward_mix(name, max_completion_length=256, scorer=scorer)
        return [reward(**batch) for reward in mix.reward_funcs]

    expected = values(TraceScorer(paper_layout, device="cpu", dtype="float32"))
    with pretend_cuda(8) as cards:
        scorer = TraceScorer(paper_layout, dtype="float32", cache_size=0)
        cards.waits.clear()
        assert values(scorer) == expected
    assert (cards.used, cards.waits) == ({"cuda:3"}, ONE_WAIT)


def reading_each_batch(self, sentences, forward=packed.PackedClassifier.forward):
    logits = forward(self, sentences)
    assert logits.isfinite().all()
    return logits


def uploading_to_card_0(arrays, device, upload=packing.upload):
    return upload(arrays, torch.device("cuda:0") if device.type == "cuda" else device)


def keeping_the_weights(self):
    return nullcontext(self._model.to(self.device))


@pytest.mark.parametrize(
    ("owner", "name", "fault", "symptom"),
    [
        (model_tagger, "tagger_device", lambda device: torch.device(device or "cuda:0"), "another rank's card"),
        (packing, "upload", uploading_to_card_0, "on the same device"),
        (packed.PackedClassifier, "forward", reading_each_batch, "further waits"),
        (packing, "upload", lambda arrays, device: [torch.tensor(a).to(device) for a in arrays], "further waits"),
        (model_tagger, "standard_arithmetic", nullcontext, "other values"),
        (model_tagger.ModelTagger, "_model_on_device", keeping_the_weights, "further waits|wrong place"),
    ],
    ids=["card 0", "inputs elsewhere", "a read", "a blocking upload", "autocast", "no offload"],
)
def test_a_planted_fault_shows(paper_layout, monkeypatch, owner, name, fault, symptom):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises((AssertionError, RuntimeError), match=symptom):
        check_call(paper_layout, offload=True)
