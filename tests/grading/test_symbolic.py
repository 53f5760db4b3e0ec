import os
import signal
import threading

import pytest

from trace_reward import AccuracyReward
from trace_reward.grading import Verdict, batch_budget, grade, read_gold, symbolic
from trace_reward.grading.symbolic import symbolically_equal


def worker():
    symbolic._cached_verdict.cache_clear()
    assert symbolically_equal("x+1", "1+x")
    return symbolic._WORKER._process


def test_towers_are_given_up_at_once_with_a_warning():
    towers = [f"\\boxed{{{base}^{{9^{{9^{{9}}}}}}}}" for base in range(2, 66)]
    with pytest.warns(UserWarning, match="gave up on 64 of 65"), batch_budget() as budget:
        assert AccuracyReward()([*towers, "\\boxed{2^5}"], solution=[32] * 65) == [0] * 64 + [1]
    assert budget.limit == 1.5  # They did not use up the time of honest answers.


def test_slow_answers_use_up_the_reserve_and_an_honest_one_is_still_graded():
    slow = "\\sum_{k=1}^{9999999} \\sin(k^2)"
    with batch_budget() as budget:
        budget.reserve = 0.3
        assert [symbolically_equal("3", slow) for _ in range(3)] == [None] * 3
        assert budget.limit == pytest.approx(0.25, abs=0.02)
        assert symbolically_equal("64", "2^{6}")
    with batch_budget() as budget:
        assert budget.limit == 1.5


def test_a_long_honest_batch_keeps_its_full_limit():
    budget = symbolic.Budget()
    for seconds in ([0.1] * 19 + [1.5]) * 100:
        assert budget.limit == 1.5
        budget.spend(seconds)


def test_deep_brackets_are_given_up_without_asking(monkeypatch):
    monkeypatch.delattr(symbolic._Worker, "compare")
    assert grade("\\boxed{" + "(" * 40 + "x" + ")" * 40 + "}", read_gold("x + 1")).verdict is Verdict.GAVE_UP


def test_a_worker_that_cannot_start_raises(monkeypatch):
    symbolic._WORKER.stop()
    monkeypatch.setattr(symbolic.sys, "executable", "false")
    with pytest.raises(RuntimeError, match="did not start"):
        symbolically_equal("x+7", "7+x")


def test_a_killed_worker_is_replaced():
    worker().kill()
    assert symbolically_equal("x+2", "2+x")


def test_a_worker_killed_during_a_comparison_costs_no_right_answer():
    process = worker()
    process.send_signal(signal.SIGSTOP)
    threading.Timer(0.2, process.kill).start()
    assert symbolically_equal("x+2", "2+x")


def test_a_stopped_worker_is_replaced(monkeypatch):
    process = worker()
    monkeypatch.setattr(symbolic, "_SILENCE_SECONDS", 2.0)
    process.send_signal(signal.SIGSTOP)
    assert symbolically_equal("x+2", "2+x")
    with pytest.raises(ProcessLookupError):
        os.kill(process.pid, 0)


@pytest.mark.filterwarnings("ignore:accuracy_reward")
def test_an_answer_given_up_for_lost_workers_is_graded_afresh():
    reward = AccuracyReward()
    with batch_budget() as budget:
        budget.lost_workers = symbolic._MAX_LOST_WORKERS
        assert reward(["\\boxed{3^4}"], solution=[81]) == [0]
    assert reward(["\\boxed{3^4}"], solution=[81]) == [1]


def test_a_child_that_is_forked_while_another_thread_grades_can_grade():
    process = worker()
    process.send_signal(signal.SIGSTOP)  # The thread then waits for it, and holds the lock.
    thread = threading.Thread(target=symbolically_equal, args=("x+3", "3+x"))
    thread.start()
    while not symbolic._WORKER._lock.locked():
        pass
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(0 if symbolically_equal("x+4", "4+x") else 1)
    process.send_signal(signal.SIGCONT)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("0.00000000315", "\\frac{\\pi}{10^{9}}", Verdict.WRONG),
        ("0.00000000314159265", "\\frac{\\pi}{10^{9}}", Verdict.RIGHT),
        ("\\frac{\\pi}{10^{9} + 1}", "\\frac{\\pi}{10^{9}}", Verdict.WRONG),
        ("1.414214", "\\sqrt{2}", Verdict.RIGHT),
    ],
)
def test_tiny_values_must_agree_to_five_digits_and_exact_ones_wholly(answer, gold, expected):
    assert grade(f"\\boxed{{{answer}}}", read_gold(gold)).verdict is expected
