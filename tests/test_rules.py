from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import cases
from trace_reward import Element, Rules, score_labels
from trace_reward.rules import rules_name

sequences = st.lists(st.sets(st.sampled_from(Element), max_size=4), max_size=12)


def test_known_scores():
    for case in cases("scores"):
        result = score_labels(case["labels"], case["alpha"])
        for part in ("score", "state_validity", "transition_coherence"):
            assert getattr(result, part) == pytest.approx(case[part], abs=1e-9), case


@given(sequences, st.floats(0, 1))
def test_scores_stay_in_range(labels, alpha):
    result = score_labels(labels, alpha)
    assert 0 <= result.score <= 1
    assert 0 <= result.state_validity <= 1
    assert -1 <= result.transition_coherence <= 1


@given(sequences, st.integers(0, 12))
def test_an_unlabelled_sentence_dilutes_validity_and_leaves_coherence(labels, place):
    before, after = score_labels(labels), score_labels([*labels[:place], [], *labels[place:]])
    assert after.transition_coherence == before.transition_coherence
    assert after.state_validity == pytest.approx(before.state_validity * len(labels) / (len(labels) + 1))


def test_tables_can_be_replaced():
    rules = replace(Rules.paper(), states=[["Monitoring"]], good={"Monitoring": ["Monitoring"]}, bad={})
    assert score_labels([["Monitoring"]] * 2, rules=rules).score == 1
    assert score_labels([["Monitoring"]] * 2).score == 0
    assert rules_name(rules) != rules_name(Rules.paper()) == "paper"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: score_labels([["Data"]]), "Data/Evidence"),
        (lambda: score_labels(["Claim"]), "Write"),
        (lambda: score_labels([], alpha=70), "alpha"),
        (lambda: replace(Rules.paper(), bad={"Claim": ["Backing"]}), "both good and bad"),
        (lambda: replace(Rules.paper(), states=[]), "at least one"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()
