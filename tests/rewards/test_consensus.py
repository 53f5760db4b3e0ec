import pickle
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trace_reward import ConsensusReward, GatedReward, consensus_reward
from trace_reward.grading import symbolic
from trace_reward.grading.agreement import majority_answer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")

QUESTION = "Al has 3 bags of 14 figs, and eats 5 figs. How many figs are left?"
WORKED = "Al has 3 * 14 = 42 figs. So 42 - 5 = 37 figs are left. #### 37"


def pay(completions, reward=consensus_reward, **columns):
    return reward(completions, prompts=[QUESTION] * len(completions), **columns)


def test_answers_agree_by_the_graders_rules():
    answers = ["\\boxed{\\frac{1}{2}}", "#### 0.5", "The answer is 1/2.", "#### 7", "I give up."]
    assert pay(answers) == pytest.approx([0.4, 0.4, 0.4, 0, 0])


def test_shared_results_break_a_tie_and_sprayed_numbers_do_not_help():
    sprayed = f"It may be {', '.join(map(str, range(20, 60)))}. #### 30"
    _, shared, spray, unrelated = pay(
        [WORKED, "3 * 14 = 42, and 42 + 5 = 47. #### 47", sprayed, "3 + 14 = 17. #### 12"]
    )
    assert shared > spray > unrelated == 0


def test_the_same_work_earns_the_whole_reward():
    assert pay([WORKED] * 3) == pytest.approx([1, 1, 1])


def test_only_rollouts_of_one_problem_are_compared():
    assert consensus_reward(["#### 4", "#### 4", "#### 5", "#### 4"], prompts=["a", "b", "a", "b"]) == [0, 0.8, 0, 0.8]


def test_a_number_in_a_cut_off_rollout_is_no_vote():
    assert pay(["So it is 37", "So it is 37"], truncated=[False, True]) == [0, 0]


def test_without_groups_it_says_what_to_pass():
    with pytest.raises(ValueError, match="Pass `prompts` or a `question` column"):
        consensus_reward(["#### 4", "#### 4"])


def test_a_rollout_that_is_alone_is_skipped_with_a_warning():
    with pytest.warns(UserWarning, match="num_generations"):
        assert ConsensusReward()(["#### 4", "#### 4"], prompts=["a", "b"]) == [None, None]


def test_it_gates_another_reward():
    gated = GatedReward(lambda completions, **_: [0.5] * len(completions), consensus_reward)
    assert pay(["#### 4", "#### 4", "#### 5"], gated) == pytest.approx([0.2, 0.2, 0])


def test_it_warns_when_one_answer_takes_over_across_problems():
    reward = ConsensusReward()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for problem in range(100):
            reward([f"#### {problem}"] * 2, prompts=[f"problem {problem}"] * 2)
        for _ in range(100):
            reward(["#### 7"] * 2, prompts=["one problem, again and again"] * 2)
    with pytest.warns(UserWarning, match="One answer, '7', won the vote on 13 of the last 64") as caught:
        for problem in range(100, 200):
            reward(["#### 7"] * 2, prompts=[f"problem {problem}"] * 2)
    assert len(caught) == 1


@pytest.mark.parametrize("lazy", ["#### 42", "The answer is 14.", "Al has 3 bags of 14 figs. So 14 figs are left."])
def test_with_work_required_a_crowd_earns_nothing_for_an_answer_that_nobody_worked_out(lazy):
    assert pay([lazy] * 4, ConsensusReward(require_work=True)) == [0] * 4


def test_with_work_required_real_sums_do_not_back_a_number_of_the_question_that_follows_them():
    drifting = "Al has 3 * 14 = 42 figs. So 42 - 5 = 37 figs are left. The answer is 14."
    assert max(pay([drifting] * 4, ConsensusReward(require_work=True))) <= 0.05


def test_with_work_required_a_bare_guess_does_not_ride_on_the_others():
    worked, _, guess = pay([WORKED, WORKED, "#### 37"], ConsensusReward(require_work=True))
    assert worked > 0.8 and guess == 0


def test_requiring_work_changes_the_signature_and_survives_pickling():
    reward = ConsensusReward(require_work=True)
    pay([WORKED] * 2, reward)
    assert pickle.loads(pickle.dumps(reward)).signature == reward.signature != consensus_reward.signature


@pytest.mark.parametrize(
    ("answers", "expected"),
    [(["3", "1/2", "0.5", None, None, None], "0.5"), (["3", "4"], None), ([None], None), ([], None), (["3"], "3")],
)
def test_the_majority_is_the_one_commonest_answer(answers, expected):
    assert majority_answer(answers) == expected


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([WORKED, "#### 37", "#### 5", ""]) | st.text("12 .=*#", max_size=12), min_size=2),
    st.booleans(),
)
def test_rewards_lie_in_the_unit_interval_and_ignore_the_order(completions, require_work):
    reward = ConsensusReward(require_work=require_work)
    values = pay(completions, reward)
    assert all(0 <= value <= 1 for value in values)
    assert pay(completions[::-1], reward) == pytest.approx(values[::-1])


@pytest.mark.parametrize(
    ("ending", "is_paid"),
    [
        ("Now 30 minus 3 is 27. So Tom has \\boxed{27} books.", True),
        ("Now 30 minus 3 is 27. That is right, because 27 + 3 = 30. So Tom has \\boxed{27} books.", True),
        ("Now 30 minus 3 is 27. Then 27 - 9 = 18 of them are old. So Tom has \\boxed{27} books.", True),
        ("Now 30 minus 3 is 27. So Tom has \\boxed{30} books.", False),
        ("That leaves 30 - 3 = 25. So Tom has \\boxed{30} books.", False),
    ],
)
def test_agreement_on_an_earlier_steps_result_earns_nothing(ending, is_paid):
    prompts = ["Tom has 21 books. Tom finds 9. Tom loses 3. How many are there now?"] * 2
    rewards = ConsensusReward(require_work=True)([f"Now 21 plus 9 is 30. {ending}"] * 2, prompts=prompts)
    assert all(reward > 0.8 if is_paid else reward == 0 for reward in rewards)


def test_an_answer_that_wins_from_the_start_warns():
    with pytest.warns(UserWarning, match="won the vote on 8 of the last 8"):
        ConsensusReward()(["#### 7"] * 16, prompts=[f"problem {row // 2}" for row in range(16)])


@pytest.mark.parametrize(("first_answers", "warns"), [(64, True), (4, False)])
def test_an_answer_that_rises_to_a_quarter_of_the_problems_warns_unless_it_began_there(first_answers, warns):
    reward = ConsensusReward()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for step, answers in enumerate((first_answers, 4)):
            rows = [(f"Problem {step}, {n}?", f"#### {n % answers}") for n in range(64) for _ in range(2)]
            reward([reply for _, reply in rows], prompts=[prompt for prompt, _ in rows])
    assert sum("won the vote" in str(warning.message) for warning in caught) == warns


def test_power_towers_are_tried_once_each_and_reported(monkeypatch):
    asked, compare = [], symbolic._Worker.compare
    monkeypatch.setattr(symbolic._Worker, "compare", lambda *request: asked.append(request) or compare(*request))
    towers = [f"{base}^{{9^{{9^{{9}}}}}}" for base in range(2, 14)]
    answers = [*towers, "2^{9^{9^9}}", "\\sqrt{8}", "2\\sqrt{2}"]
    logs, plain_logs = {}, {}
    with pytest.warns(UserWarning, match="gave up on 13 of 15"):
        values = pay([f"\\boxed{{{answer}}}" for answer in answers], ConsensusReward(), log_metric=logs.__setitem__)
    assert [value > 0 for value in values] == [True] + [False] * 11 + [True] * 3
    assert len(asked) <= len(answers) + 1
    pay(["#### 4"] * 2, log_metric=plain_logs.__setitem__)
    assert logs.keys() == plain_logs.keys()
    assert (logs["consensus_reward/gave_up"], plain_logs["consensus_reward/gave_up"]) == (13, 0)


def test_numbers_beyond_the_range_of_floats_are_told_apart():
    values = pay([f"\\boxed{{{answer}}}" for answer in ("9^{-9^3}", "8^{-9^3}", "9^{729}", "3^{1458}")])
    assert [value > 0 for value in values] == [False, False, True, True]
