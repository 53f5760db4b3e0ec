"""A reward has one value however it is called, and the rewards of a step share their work."""

import gc
import json
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trace_reward as package
from trace_reward import (
    AccuracyReward,
    GatedReward,
    Reward,
    Rollout,
    TraceReward,
    accuracy_reward,
    length_reward,
    reward_mix,
)
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
WORKING = "There are 4 bags of 6 pens. So there are 4 * 6 = 24 pens.</think>"
QUESTION = "How many pens are in 4 bags of 6?"


def batch(replies=("24", "25"), **columns):
    count = len(replies)
    return {
        "completions": [[{"role": "assistant", "content": WORKING + reply}] for reply in replies],
        "prompts": [[{"role": "user", "content": QUESTION}]] * count,
        "completion_ids": [[7] * 99] * count,
        "truncated": [False] * count,
        "solution": ["24"] * count,
        **columns,
    }


def as_rollouts(given):
    rows = zip(given["completions"], given["prompts"], given["solution"], strict=True)
    facts = {"tokens": 99, "cut_off": False}
    return [Rollout.from_completion(c, prompt=p, gold=g, columns={"solution": g}, **facts) for c, p, g in rows]


def logs_of(rewards, given):
    logged = []

    def log(key, value):
        logged.append(key)

    for reward in rewards:
        reward(**given, log_metric=log, log_extra=lambda key, cells: log(f"column {key}", cells))
    return logged


def share_of_the_batch(completions, **kwargs):
    return [(row + 1) / len(completions) for row in range(len(completions))]


def ends_right(completions, solution, **kwargs):
    return [float(turns[0]["content"].endswith(gold)) for turns, gold in zip(completions, solution, strict=True)]


def test_only_the_base_class_defines_the_call():
    import trace_reward.experiments.training.rewards  # noqa: F401

    def descendants(base):
        return [each for child in base.__subclasses__() for each in (child, *descendants(child))]

    ours = [each for each in descendants(Reward) if each.__module__.startswith("trace_reward.")]
    assert len(ours) > 8 and not [each for each in ours if "__call__" in vars(each)]


@settings(max_examples=20)
@given(st.lists(st.sampled_from(["24", "25", ""]), min_size=1, max_size=5))
def test_a_call_and_evaluate_give_one_value(replies):
    gated = GatedReward(share_of_the_batch, accuracy_reward)
    mix = reward_mix("gated", 128, verifier=ends_right, weights={share_of_the_batch: 0.5, "gated_trace": 1})
    for reward in (gated, GatedReward(gated, ends_right), mix.summed, *mix.reward_funcs):
        assert reward(**batch(replies)) == [result.value for result in reward.evaluate(as_rollouts(batch(replies)))]
    assert gated(**batch(replies)) == [(row + 1) / len(replies) * (r == "24") for row, r in enumerate(replies)]


def test_a_verifier_that_changes_its_input_runs_once_and_misleads_no_gate():
    runs = []

    def passes(completions, tests, **kwargs):
        runs.append(len(completions))
        return [
            float(turns.pop()["content"].endswith(own.pop())) for turns, own in zip(completions, tests, strict=True)
        ]

    given = batch(tests=[["25", "24"], ["25", "24"]])
    accuracy, gated, _ = (reward(**given) for reward in reward_mix("gated", 128, verifier=passes).reward_funcs)
    assert (accuracy, runs) == ([1, 0], [2]) and gated[0] > 0.5 and gated[1] == 0
    assert given == batch(tests=[["25", "24"], ["25", "24"]])


def test_batches_that_differ_only_inside_a_long_array_keep_their_own_verdicts():
    gate = GatedReward(length_reward, lambda grid, **_: [each[5000] for each in grid])
    first, other = batch(["24"], grid=[np.zeros(10_000)]), np.zeros(10_000)
    other[5000] = 1
    assert gate.accuracy(**first) == [0]
    assert gate(**first | {"grid": [other]}) == [1]


def test_a_verifier_runs_once_for_each_of_many_groups_in_flight():
    seen = []

    def judge(completions, group, **kwargs):
        seen.append(group[0])
        return [group[0] % 2] * len(completions)

    verifier, gated, _ = reward_mix("gated", 128, verifier=judge).reward_funcs
    groups = [batch(group=[number] * 2) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(reward, **given) for reward in (gated, verifier) for given in groups]
    assert [job.result()[0] > 0 for job in jobs] == [False, True] * 40
    assert sorted(seen) == list(range(40))


def test_a_change_in_place_or_a_new_step_is_a_new_batch():
    gate, given, state = GatedReward(length_reward, ends_right), batch(), SimpleNamespace(global_step=0)
    assert gate.accuracy(**given) == [1, 0]
    given["completions"][1][0]["content"] = WORKING + "24"
    assert gate(**given) == [1, 1]
    by_step = GatedReward(length_reward, lambda trainer_state, **_: [trainer_state.global_step] * 2)
    assert by_step.accuracy(**given, trainer_state=state) == [0, 0]
    state.global_step = 1
    assert by_step(**given, trainer_state=state) == [1, 1]


def test_each_figure_is_logged_once():
    mix = reward_mix("gated", 128)
    for rewards in (mix.reward_funcs, [mix.summed], [mix.reward_funcs[1]]):
        logged = logs_of(rewards, batch())
        assert len(logged) == len(set(logged))
        assert sum(key.endswith("/seconds") for key in logged) == len(rewards)
        for figure in ("unreadable", "unusable_gold", "gold"):
            assert sum(key.endswith(f"accuracy_reward/{figure}") for key in logged) == 1


def test_a_gate_and_its_accuracy_read_with_their_own_settings():
    gated = GatedReward(length_reward, AccuracyReward(gold_column="label"))
    assert gated(**batch(label=["25", "25"])) == [0, 1]


def test_a_finished_trainer_is_not_kept_alive(tiny_policy, tmp_path):
    trainer = build_trainer(tiny_policy, tmp_path, rewards=[accuracy_reward])
    accuracy_reward(**batch(), log_metric=trainer._log_metric)
    alive = weakref.ref(trainer)
    del trainer
    gc.collect()
    assert alive() is None


def test_weights_are_laid_over_a_mix_which_keeps_its_settings():
    weights = {"gated_guarded_trace": 0, f"{__name__}.share_of_the_batch": 0.5}
    plain, changed = reward_mix("gated", 256), reward_mix("gated", 256, weights=weights)
    assert changed.config == plain.config | {"reward_weights": [1, 0, 0.1, 0.5]}
    assert changed.summed(**batch()) == pytest.approx([1.1 + 0.25, 0.1 + 0.5])
    assert "gated_guarded_trace_reward/guarded_trace_reward/plain" in logs_of(changed.reward_funcs, batch())
    with pytest.raises(ValueError, match=r"Unknown reward 'gated_guard'.* gated_guarded_trace"):
        reward_mix("gated", weights={"gated_guard": 0})
    with pytest.raises(ValueError, match=r"Two rewards .* length_reward"):
        reward_mix("gated", weights={length_reward: 1})


def signature_of(source):
    scope = {"__name__": "mine", "partial": partial, "package": package}
    exec(source, scope)
    return GatedReward(scope["mine"], accuracy_reward).signature


@pytest.mark.parametrize(
    "source",
    [
        "def mine(completions, **_): return [len(text) > X for text in completions]",
        "def mine(completions, most=X, **_): return completions",
        "mine = lambda completions, **_: [text in {'a', 'b', X} for text in completions]",
        "mine = partial(lambda completions, words, **_: words, words=['a', X])",
        "def make(most): return lambda **_: most\nmine = make(X)",
        "def timed(f): return lambda **k: f(**k)\n@timed\ndef mine(**_): return X",
        "class Mine:\n def __call__(self, **_): return self.part()\n def part(self): return X\nmine = Mine()",
        "class Mine:\n def __init__(self, n): self.n = n\n def check(self, **_): ...\nmine = Mine(X).check",
        "class Base(package.Reward):\n def evaluate(self, rollouts): return X\nclass Mine(Base): ...\nmine = Mine()",
        "class Mine(package.LengthReward):\n @staticmethod\n def scale(): return X\nmine = Mine()",
    ],
)
def test_a_signature_follows_a_users_code_and_not_its_comments(source):
    first = signature_of(source.replace("X", "3"))
    assert first != signature_of(source.replace("X", "4"))
    assert first == signature_of("# A comment.\n\n" + source.replace("X", "3"))


_MAP = """
import json, sys
from datasets.fingerprint import Hasher
from trace_reward import *
mix = reward_mix("gated", scorer=TraceScorer("compact"))
rewards = [trace_reward, guarded_trace_reward, consensus_reward, mix.summed]
hashes = list(map(Hasher.hash, rewards))
for reward in rewards:
    reward(["<think>Two"] * 8, prompts=["Why?"] * 8, solution=[None] * 8, completion_ids=[[1]] * 8)
print(json.dumps([hashes, list(map(Hasher.hash, rewards))]))
"""


def test_a_fingerprint_follows_the_signature(paper_layout, monkeypatch):
    from datasets.fingerprint import Hasher

    def hashes_in_a_process(seed):
        env = os.environ | {"PYTHONHASHSEED": seed}
        return json.loads(subprocess.check_output([sys.executable, "-W", "ignore", "-c", _MAP], env=env))

    unused, used = hashes_in_a_process("1")
    assert unused == used == hashes_in_a_process("2")[0]
    reward = TraceReward()
    before = Hasher.hash(reward)
    monkeypatch.setenv("TRACE_REWARD_TAGGER", str(paper_layout))
    assert Hasher.hash(reward) != before
