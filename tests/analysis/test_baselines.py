import math

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from trace_reward.analysis.baselines import Perplexity, mtld


def test_mtld_worked_out_by_hand():
    # Forward, "a b a" is one factor and "c d" none. Backward, 4 types in 5 words are 0.2 / 0.28 of one.
    assert mtld("A b, a 12 c d.") == pytest.approx((5 + 5 / (0.2 / 0.28)) / 2)
    assert mtld("so " * 100) == 2
    assert math.isnan(mtld("1 + 2"))


def test_perplexity_is_the_models_own_loss_on_the_first_tokens(tiny_policy):
    ids = AutoTokenizer.from_pretrained(tiny_policy)("so the total is", return_tensors="pt").input_ids
    loss = AutoModelForCausalLM.from_pretrained(tiny_policy)(ids, labels=ids).loss.item()
    perplexity = Perplexity(str(tiny_policy), max_tokens=4, device="cpu")
    assert perplexity("so the total is 24 \ud800") == pytest.approx(math.exp(loss), rel=1e-4)
    assert math.isnan(perplexity("so"))


def test_more_tokens_than_the_model_reads_is_an_error(tiny_policy):
    with pytest.raises(ValueError, match="--perplexity-tokens 2048"):
        Perplexity(str(tiny_policy), max_tokens=5000, device="cpu")
