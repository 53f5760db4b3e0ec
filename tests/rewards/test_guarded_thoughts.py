"""What thinking models write, under the real tagger: doubts, checks, trials and conclusions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trace_reward import ConsensusReward, Element, GuardedTraceReward, TraceScorer
from trace_reward.analysis.penalties import doubts_in_words, guard_penalties
from trace_reward.elements import ELEMENTS

ROLLS = "A baker fills 6 trays with 14 rolls each and sells 59 rolls. How many are left?"
STEPS = [
    "There are 6 trays with 14 rolls each.",
    "That gives 6 * 14 = 84 rolls.",
    "The baker sells 59 of them.",
    "So 84 - 59 = 25 rolls are left.",
]
WORKING = " ".join(STEPS)
DOUBTS = [
    "Hmm, wait.", "Maybe I am missing something.", "Let me think again.", "Hold on, I am not sure.",
    "Perhaps I should look again.", "Let me reconsider.",
]  # fmt: skip
FILLER = [
    "The premises are on the table.", "Hence the thesis stands.", "The observations are recorded.",
    "Thus the matter is decided.", "So the outcome is settled.", "The evidence has been set out.",
]  # fmt: skip
KINDS = ["warm", "soft", "fresh", "round", "sweet", "plain"]
METALS = "Which metal is liquid at room temperature?\n(A) Iron\n(B) Mercury\n(C) Copper"
KNOWLEDGE = "Iron melts only in a furnace, and so does copper. The weak bonds of mercury let that metal stay liquid."


@pytest.fixture(scope="module")
def report(compact):
    guarded = GuardedTraceReward(compact)

    def explain(thought, answer="25", question=ROLLS):
        return guarded.explain([f"<think>{thought}</think>\\boxed{{{answer}}}"], prompts=[question])[0]

    return explain


def interleaved(first, second):
    return " ".join(sentence for pair in zip(first, second, strict=False) for sentence in pair)


@pytest.mark.parametrize(
    "check",
    [
        "Let me double-check that. 25 + 59 = 84, which matches.",
        "Wait, is that right? 84 / 6 = 14, and 59 + 25 = 84. Yes, that is correct.",
        "Hmm. Maybe that is too many. That makes sense.",
    ],
)
def test_a_check_leaves_the_score_where_it_was(report, check):
    without, checked = report(WORKING), report(f"{WORKING} {check}")
    assert checked.value == pytest.approx(without.value, abs=0.03)
    assert checked.plain < without.plain - 0.03


def test_a_doubt_before_each_step_costs_nothing(report):
    assert report(interleaved(DOUBTS, STEPS)).value == report(WORKING).value


@pytest.mark.parametrize(
    "padding",
    [
        " ".join(DOUBTS),
        "That is correct. " * 12,
        interleaved(DOUBTS, FILLER),
        interleaved(DOUBTS, STEPS[2:] * 3),
        interleaved(DOUBTS, [f"So the baker has {word} rolls." for word in KINDS]),
    ],
    ids=["hesitation", "a loop of verdicts", "filler among doubts", "a loop among doubts", "the question's words"],
)
def test_stalling_lowers_the_score_whatever_it_hides(report, padding):
    assert report(f"{WORKING} {padding}").value < 0.85 * report(WORKING).value


def test_with_every_guard_off_the_value_is_the_unguarded_score(compact, report):
    off = {"repetition": False, "grounding": False, "min_contribution": 0, "relevance": False, "answer_checks": False}
    thought = f"{interleaved(DOUBTS, STEPS)} {' '.join(FILLER)} So the answer is 66."
    [value] = GuardedTraceReward(compact, **off)([f"<think>{thought}</think>\\boxed{{25}}"], prompts=[ROLLS])
    assert report(thought).value < report(thought).plain < value == report(thought).unguarded


class GivenLabels:
    """Labels each sentence by its place in the trace."""

    def __init__(self, sentences, labels):
        self.rows = {text: [float(each in own) for each in ELEMENTS] for text, own in zip(sentences, labels)}  # noqa: B905

    def tag(self, sentences):
        return [self.rows.get(sentence, [0.0] * 8) for sentence in sentences]


SENTENCES = [*STEPS, *DOUBTS, *FILLER, "So the answer is 66.", "Then 6 + 14 = 21."]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from(SENTENCES), max_size=16),
    st.lists(st.sets(st.sampled_from(ELEMENTS), max_size=2), min_size=len(SENTENCES), max_size=len(SENTENCES)),
)
def test_no_guard_raises_the_score_and_the_penalties_add_up(sentences, labels):
    scorer, thought = TraceScorer(GivenLabels(SENTENCES, labels)), " ".join(sentences)
    [found] = GuardedTraceReward(scorer).explain([f"<think>{thought}</think>25"], prompts=[ROLLS])
    amounts = [penalty.amount for penalty in guard_penalties(found, scorer.score([thought])[0])]
    assert 0 <= found.value <= found.score <= found.unguarded <= 1
    assert min(amounts, default=0) >= 0 and found.unguarded - sum(amounts) == pytest.approx(found.value)
    assert (found.unguarded != found.plain) == any("Leaving out" in line for line in doubts_in_words(found))


def test_unlabelling_a_sentence_never_pays():
    # The idle sentence has no validity to lose, and its neutral transitions lower the coherence.
    sentences = [STEPS[1], STEPS[3], STEPS[1].replace("That", "This")]
    labels = [{Element.DATA}, {Element.CLAIM}, {Element.DATA}]
    scorer = TraceScorer(GivenLabels(sentences, labels), alpha=0)
    thought = " ".join([*sentences[:2], *sentences[:2]])
    [found] = GuardedTraceReward(scorer).explain([f"<think>{thought}</think>25"], prompts=[ROLLS])
    assert any(found.idle) and found.score == found.unguarded < 1


@pytest.mark.parametrize(
    "ending",
    [
        "So the answer is 66.",
        "Therefore, the baker has 66 rolls.",
        "Wait, I miscounted. It should be 66.",
        "So the baker has 25 + 41 = 66 rolls.",
        "The answer is 66, not 25.",
        "**Final Answer**\n\\boxed{66}",
        "The answer is 84. I am confident. That seems right.",
    ],
)
def test_a_thought_that_ends_on_another_answer_keeps_a_quarter(report, ending):
    assert report(f"{WORKING} {ending}").factors["stated_answer"] == 0.25


@pytest.mark.parametrize(
    "ending",
    [
        "Could it be 66? No, that is too large.",
        "Let me try 66. That does not work.",
        "Maybe the answer is 66. No, that is wrong.",
        "If the answer were 66, the total would be off.",
        "Suppose it is 66. Then the numbers do not add up.",
        "Check: 25 + 59 = 84.",
        "Adding them back gives 84, and 84 / 6 = 14.",
        "I first thought that the answer is 66. But 84 - 59 = 25. So 25 rolls are left.",
        "So the answer is 25.0.",
        "That comes to 25.3 before rounding.",
    ],
)
def test_a_trial_or_a_check_is_no_conclusion(report, ending):
    assert report(f"{WORKING} {ending}").factors["stated_answer"] == 1


@pytest.mark.parametrize("ending", ["So the answer is (B).", "Option B is correct.", "The answer is mercury."])
def test_a_thought_must_argue_for_the_option_in_the_box(report, ending):
    kept = [report(f"{KNOWLEDGE} {ending}", letter, METALS).factors["stated_answer"] for letter in "BC"]
    assert kept == [1, 0.25]


def test_work_in_the_reply_backs_a_vote():
    plans = f"<think>I will find the number of rolls, and take away those sold.</think>{WORKING} \\boxed{{25}}"
    wrong = "<think>There are 6 + 14 = 20 rolls. So 59 - 20 = 39 rolls are left.</think>\\boxed{39}"
    *right, odd = ConsensusReward(require_work=True)([plans] * 7 + [wrong], prompts=[ROLLS] * 8)
    assert min(right) > 0.5 > odd
