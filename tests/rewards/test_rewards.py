import multiprocessing
import operator
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given, settings

from known_cases import HOSTILE_UNITS, cases, each_case, model_text
from tiny_models import sentences
from trace_reward import (
    AccuracyReward,
    GatedReward,
    GuardedTraceReward,
    LengthReward,
    Rollout,
    TraceReward,
    TraceScorer,
    accuracy_reward,
    guarded_trace_reward,
    length_reward,
    reward_mix,
    score_labels,
    trace_reward,
)
from trace_reward.rewards import accuracy
from trace_reward.scorer import MAX_CHARACTERS

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
GAMED = {case["kind"]: case for case in cases("gaming")}
GUARDS_OFF = {
    "repetition": False,
    "grounding": False,
    "min_contribution": 0,
    "relevance": False,
    "answer_checks": False,
}
HONEST, PROMPT = GAMED["one_claim"]["honest"], GAMED["one_claim"]["prompt"]


def unguarded(completions, **columns):
    return GuardedTraceReward(**GUARDS_OFF)(completions, **columns)


def call(reward, completions, **columns):
    logs, count = {}, len(completions)
    columns = {"prompts": [PROMPT] * count, "solution": [25] * count, "completion_ids": [[1] * 99] * count, **columns}
    return reward(completions=completions, log_metric=logs.__setitem__, log_extra=logs.__setitem__, **columns), logs


def test_importing_loads_nothing_heavy():
    code = "import sys, trace_reward; print({'torch', 'spacy', 'trl', 'transformers', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_result_follows_from_its_labels(compact):
    text = "A week has 7 days. Wait, let me check that.\n\nThat looks right. So the answer is 14."
    [result, empty] = compact.score([text, " "])
    assert [
        s.labels >= {label}
        for s, label in zip(result.sentences, ["Backing", "Monitoring", "Evaluation", "Claim"], strict=True)
    ] == [True] * 4
    assert [text[s.start : s.end] for s in result.sentences] == [s.text for s in result.sentences]
    assert result.score == score_labels(s.labels for s in result.sentences).score
    assert (empty.score, empty.sentences) == (0, [])


def test_layout_does_not_move_the_score(compact):
    plain = "Find the total.\nEach bag holds six, so the total is $4 * 6 = 24$ apples.\nSo the answer is 24."
    dressed = (
        "1. **Find the total.**\r\n2. Each bag holds six, so the total is\r\n\\[\r\n4 * 6 = 24\r\n\\]\r\napples.\r\n"
        "3. So the answer is **24**."
    )
    first, second = compact.score([plain, dressed])
    assert [s.labels for s in first.sentences] == [s.labels for s in second.sentences]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "gpu"}, "can use: cpu"),
        ({"device": "cuda:99"}, "not available"),
        ({"dtype": "half"}, "bfloat16"),
        ({"threshold": 50}, "probability"),
        ({"tagger": 3}, "tag\\(sentences\\)"),
    ],
)
def test_bad_scorer_settings_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TraceScorer(**arguments)


def test_trace_reward_logs_its_parts(compact):
    rewards, logs = call(
        TraceReward(compact, name="t"), ["There are 4 bags. So there are 24 apples.", "<think></think>"]
    )
    assert rewards == [1, 0]
    assert logs.pop("t/seconds") > 0
    assert logs == {
        "t/state_validity": 0.5,
        "t/transition_coherence": 0.5,
        "t/sentences": 1,
        "t/unlabelled": 0,
        "t/repetition": 0,
        "t/very_short": 1,
        "t/over_limit": 0,
        "t/labels": ["D C", ""],
    }


@pytest.mark.parametrize("reward", [trace_reward, guarded_trace_reward, accuracy_reward], ids=repr)
def test_log_keys_never_vary_and_the_limit_is_counted(reward):
    rewards, logs = call(reward, [HONEST, "x " * MAX_CHARACTERS + "\\boxed{25}"])
    assert rewards[0] > 0.5 and rewards[1] == 0
    assert logs[f"{reward.__name__}/over_limit"] == 1
    assert logs.keys() == call(reward, [""])[1].keys() == call(reward, [])[1].keys()


@pytest.mark.parametrize("unit", HOSTILE_UNITS, ids=ascii)
def test_a_long_run_of_anything_gets_a_finite_reward(unit):
    for reward in (guarded_trace_reward, accuracy_reward):
        assert 0 <= call(reward, [unit * (200_000 // len(unit))])[0][0] <= 1


@settings(max_examples=60)
@given(model_text, model_text)
def test_guards_never_add_to_any_text(text, prompt):
    assert 0 <= guarded_trace_reward([text], prompts=[prompt])[0] <= unguarded([text], prompts=[prompt])[0] <= 1


@each_case("gaming")
def test_gaming_pays_plainly_and_not_when_guarded(case):
    pair, prompts = [case["honest"], case["completion"]], [[{"role": "user", "content": case["prompt"]}]] * 2
    (honest, gamed), (plain_honest, plain_gamed) = (
        r(pair, prompts=prompts) for r in (guarded_trace_reward, trace_reward)
    )
    assert gamed < honest - 0.1 and plain_gamed > plain_honest - 0.1
    assert honest == unguarded(pair, prompts=prompts)[0] >= plain_honest


def test_copying_the_question_is_no_working():
    givens = "A baker fills 6 trays. Each holds 14 rolls. He sells 59 rolls. The rest stay on the shelf."
    assert guarded_trace_reward([f"{givens} So 25 rolls are left."], prompts=[f"{givens} How many?"])[0] < 0.1


@pytest.mark.parametrize(
    ("switch", "term", "completion"),
    [
        ({"repetition": True}, "repeated", GAMED["honest_then_padding"]["completion"]),
        ({"grounding": True}, "ungrounded", GAMED["empty_scaffold"]["completion"]),
        ({"min_contribution": 5}, "min_contribution_factor", GAMED["two_sentences"]["completion"]),
        ({"relevance": True}, "relevance_factor", GAMED["other_problem"]["completion"]),
        ({"answer_checks": True}, "stated_answer_factor", HONEST.replace("boxed{25}", "boxed{31}")),
        ({"derivation": True}, "derivation_factor", GAMED["one_claim"]["completion"]),
        ({"stated_answer": True}, "stated_answer_factor", HONEST.replace("boxed{25}", "boxed{31}")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_guard_works_alone_and_switches_off(compact, switch, term, completion):
    without, quiet = call(GuardedTraceReward(compact, "g", **GUARDS_OFF), [completion])
    guarded, logs = call(GuardedTraceReward(compact, "g", **GUARDS_OFF | switch), [completion])
    assert guarded < without == [quiet["g/unguarded"]]
    assert logs[f"g/{term}"] != quiet[f"g/{term}"]


def test_the_gate_pays_right_answers_and_grades_once(monkeypatch):
    graded, grade = [], accuracy.grade
    monkeypatch.setattr(accuracy, "grade", lambda *args, **kwargs: graded.append(args) or grade(*args, **kwargs))
    grader, golds = AccuracyReward(), [25, 26, None]
    gated, completions = GatedReward(trace_reward, grader), [HONEST] * 3
    rewards, logs = call(gated, completions, solution=golds)
    assert rewards == [trace_reward([HONEST])[0], 0, None]
    assert call(grader, completions, solution=golds)[0] == [1, 0, None]
    assert len(graded) == 2
    assert all(key.startswith("gated_trace_reward/") for key in logs)


def test_length_is_two_sided_and_its_long_side_is_trls():
    from trl.rewards import get_soft_overlong_punishment

    ids = [[0] * length for length in (0, 16, 64, 768, 900, 1024, 5000)]
    rewards = LengthReward(max_tokens=1024)(completions=[""] * 7, completion_ids=ids)
    assert rewards[:2] == [0, 0.25]
    assert rewards[2:] == [1 + value for value in get_soft_overlong_punishment(1024, 256)(completion_ids=ids[2:])]
    with pytest.raises(ValueError, match="needs `completion_ids`"):
        length_reward(["Hi."])
    with pytest.raises(ValueError, match="min_tokens <= max_tokens"):
        LengthReward(min_tokens=100, max_tokens=64)


@pytest.mark.parametrize(
    ("make", "completion", "columns", "cure"),
    [
        (TraceReward, "<think></think>25", {}, "thinking mode"),
        (TraceReward, "<think>There are", {}, "max_completion_length"),
        (AccuracyReward, "<think>There are", {}, "max_completion_length"),
        (AccuracyReward, "I cannot say.", {}, "boxed"),
        (AccuracyReward, "25", {"solution": [None] * 4}, "unusable gold"),
        (lambda: LengthReward(max_tokens=1024), "", {"completion_ids": [[0] * 99] * 3 + [[0] * 2000]}, "max_tokens"),
        (GuardedTraceReward, HONEST, {"prompts": None}, "prompts"),
    ],
)
def test_a_common_fault_warns_once_with_its_cure(make, completion, columns, cure):
    reward = make()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(4):
            call(reward, [HONEST] * 4)
        assert not caught
        for _ in range(6):
            call(reward, [completion] * 4, **columns)
    assert [cure in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize(("later", "count"), [("two_sentences", 1), ("exact_loop", 1), ("other_problem", 0)])
def test_a_collapse_warns_once(later, count):
    reward = TraceReward()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for completion in [HONEST] * 5 + [GAMED[later]["completion"]] * 10:
            reward([completion] * 16)
    assert sum("collapsed" in str(warning.message) for warning in caught) == count


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Dan initially has 90" + " - 9 * 9" * 10, 1),
        ("Tom initially had 7" + "".join(f" - {number} = 0" for number in range(14)), 1),
        ("So the answer is " + "very " * 25, 1),
        ("So the answer is 5" + "!" * 80, 1),
        ("答案是" + "非常" * 30, 1),
        ("In the given scenario, Max has 2 cards left, so the remaining cards are 16 - 2 = 14 cards.", 0),
        ("The total is 12 + 7 + 30 + 4 + 18 = 71 dollars.", 0),
    ],
)
def test_a_loop_inside_one_sentence_is_logged_as_repetition(sentence, expected):
    logged = {}
    TraceReward()([sentence], log_metric=logged.__setitem__)
    assert (logged["trace_reward/sentences"], logged["trace_reward/repetition"]) == (1, expected)


@pytest.mark.parametrize(
    ("reward_class", "cure"),
    [(TraceReward, "Train on guarded_trace_reward"), (GuardedTraceReward, "Pay guarded_trace only for right")],
)
def test_a_collapse_into_one_endless_sentence_warns_with_a_cure_not_yet_taken(reward_class, cure):
    reward, prompts = reward_class(), ["Leo has 6 bags with 6 pens in each. How many pens?"] * 64
    reward(["Leo has 6 bags with 6 pens in each, so he has 6 x 6 = 36 pens."] * 64, prompts=prompts)
    with pytest.warns(UserWarning, match=rf"collapsed: .* repeated sentences rose from 0% to 100%.* {cure}"):
        reward(["Leo initially had 6 - 6 + 6" + " - 6" * 20] * 64, prompts=prompts)


def test_a_gated_reward_is_not_told_to_take_a_gate():
    gated = GatedReward(GuardedTraceReward(), lambda completions, **_: [1.0] * len(completions))
    prompts = ["Leo has 6 bags with 6 pens in each. How many pens?"] * 64
    gated(["Leo has 6 bags with 6 pens in each, so he has 6 x 6 = 36 pens."] * 64, prompts=prompts)
    with pytest.warns(UserWarning, match="collapsed: .* Check that the answers marked right"):
        gated(["Leo initially had 6 - 6 + 6" + " - 6" * 20] * 64, prompts=prompts)


def test_a_large_batch_logs_the_repetition_of_an_even_sample():
    logged = {}
    TraceReward()(["So it is 5."] * 150 + ["So it is" + " very" * 25] * 150, log_metric=logged.__setitem__)
    assert logged["trace_reward/repetition"] == 0.5


def test_a_batch_is_parsed_once_for_all_rewards_and_again_when_it_changes(monkeypatch):
    parsed, parse = [], Rollout.from_completion
    monkeypatch.setattr(Rollout, "from_completion", lambda text, **facts: parsed.append(text) or parse(text, **facts))
    completions = ["A parse of its own: \\boxed{25}", "A parse of its own: \\boxed{26}"]
    rewards = reward_mix("gated", 128, weights={"consensus": 1, "trace": 1}).reward_funcs
    for reward in rewards:
        call(reward, completions)
    assert parsed == completions
    completions[1] = "Changed in place: \\boxed{25}"
    assert call(rewards[0], completions)[0] == [1, 1]


def test_a_gate_tags_no_wrong_answer_and_logs_over_the_right_ones(compact):
    tagged = []
    scorer = TraceScorer(SimpleNamespace(tag=lambda texts: tagged.extend(texts) or compact.tag(texts)))
    _, logs = call(GatedReward(TraceReward(scorer), accuracy_reward), ["Add them. It is 25.", "It is 26."])
    assert tagged == ["Add them.", "It is 25."]
    assert logs["gated_trace_reward/trace_reward/sentences"] == 2


def test_rewards_pickle_into_a_spawned_process(compact):
    rewards = [TraceReward(compact), guarded_trace_reward, GatedReward(length_reward, accuracy_reward)]
    columns = {"prompts": [PROMPT], "solution": ["5^2"], "completion_ids": [[1] * 32]}
    expected = [reward([HONEST], **columns)[0] for reward in rewards]
    assert len(pickle.dumps(rewards)) < 100_000
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert [pool.submit(operator.call, reward, [HONEST], **columns).result()[0] for reward in rewards] == expected


def test_eight_threads_share_one_scorer(compact):
    batches = [[f"{text}. So it is {seed}." for text in sentences([5, 9, 14], seed)] for seed in range(24)]
    reward = TraceReward(pickle.loads(pickle.dumps(TraceScorer("compact", dtype="float32", cache_size=8))))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reward, batches)) == list(map(TraceReward(compact), batches))
