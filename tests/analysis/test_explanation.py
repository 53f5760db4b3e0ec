from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trace_reward import Element, Rules, TraceResult, score_labels
from trace_reward.analysis.explain.explanation import explain_result
from trace_reward.analysis.penalties import Penalty
from trace_reward.guards.checks import FACTORS
from trace_reward.scorer import Sentence

BY_INITIAL = {element[0]: element for element in Element}


def explained(label_sets, alpha=0.7):
    sentences = [Sentence("x", 0, 1, frozenset(labels)) for labels in label_sets]
    return explain_result(TraceResult(*astuple(score_labels(label_sets, alpha)), sentences), alpha, Rules.paper())


def labelled(initials):
    return [{BY_INITIAL[letter] for letter in word.strip("-")} for word in initials.split()]


@given(st.lists(st.sets(st.sampled_from(Element), max_size=3), max_size=12), st.floats(0, 1))
def test_the_costs_add_up_to_what_the_score_lacks(label_sets, alpha):
    explanation = explained(label_sets, alpha)
    total = sum(step.cost for step in explanation.steps) + explanation.unassigned
    assert total == pytest.approx(1 - explanation.result.score, abs=1e-9)
    assert sum(len(step.transitions) for step in explanation.steps) == explanation.counts.sum()


def test_transitions_reach_over_an_unlabelled_sentence():
    steps = explained(labelled("DQ - CM")).steps
    assert steps[1].transitions == []
    kinds = {str(transition): transition.kind for transition in steps[2].transitions}
    assert kinds == {"D→C": "good", "D→M": "neutral", "Q→C": "neutral", "Q→M": "bad"}


def test_the_costliest_stretch_comes_first():
    assert explained(labelled("D - C M Q M C B")).findings == [
        "Sentences 4 to 6 cost 0.388: 3 disallowed label sets, 2 bad transitions, 1 neutral transition.",
        "Sentence 2 costs 0.087: 1 unlabelled sentence.",
    ]


@pytest.mark.parametrize(
    ("initials", "finding"),
    [
        ("D C", "Nothing is lost."),
        ("C", "Fewer than two sentences have labels, which costs 0.150"),
        ("", "It has no sentences"),
    ],
)
def test_a_trace_without_a_costly_sentence_is_still_explained(initials, finding):
    [line] = explained(labelled(initials)).findings
    assert line.startswith(finding)


def test_every_guard_has_its_reason_in_words():
    assert all(str(Penalty(guard, 0.1, [2, 3, 4, 7])).count("sentences 2 to 4, 7: ") for guard in FACTORS)
