"""A user's verifier, a user's Reward, and the mix as one reward."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from trace_reward import GatedReward, Reward, RewardResult, Rollout, length_reward, reward_mix
from trace_reward.rewards.registry import RewardBuilder
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
WORKING = "There are 4 bags of 6 pens. So there are 4 * 6 = 24 pens.</think>"
BATCH = {
    "completions": [f"{WORKING}{reply}" for reply in ("24", "25", "26")],
    "prompts": ["How many pens are in 4 bags of 6?"] * 3,
    "completion_ids": [[7] * 99] * 3,
    "truncated": [False] * 3,
    "wanted": ["24", "24", None],
}


def matches(completions, wanted, **kwargs):
    return [answer and text.endswith(answer) for text, answer in zip(completions, wanted, strict=True)]


class Counted:
    def __init__(self):
        self.calls = []

    def __call__(self, completions, **kwargs):
        self.calls.append(kwargs)
        return matches(completions, **kwargs)


class AsyncCounted(Counted):
    async def __call__(self, completions, **kwargs):
        await asyncio.sleep(0.01)
        return super().__call__(completions, **kwargs, loop=asyncio.get_running_loop())


class ShortReply(Reward):
    def evaluate(self, rollouts):
        return [RewardResult(float(r.reply == "24"), {"words": len(r.reasoning.split())}) for r in rollouts]


def rollouts():
    rows = zip(BATCH["completions"], BATCH["prompts"], BATCH["wanted"], strict=True)
    return [Rollout.from_completion(c, prompt=p, tokens=99, columns={"wanted": w}) for c, p, w in rows]


@pytest.mark.parametrize("kind", [Counted, AsyncCounted])
def test_a_verifier_stands_for_accuracy_and_runs_once_for_each_batch(kind):
    verifier = kind()
    mix = reward_mix("gated", 128, verifier=verifier)
    for step in (1, 2):
        accuracy, gated, _ = (reward(**BATCH) for reward in mix.reward_funcs)
        assert accuracy == [1, 0, None] and gated[0] > 0.5 and gated[1:] == [0, None]
        assert len(verifier.calls) == step
    assert verifier.calls[0].keys() - {"loop"} == BATCH.keys() - {"completions"}
    assert verifier.calls[0].get("loop") is verifier.calls[1].get("loop")
    with ThreadPoolExecutor(3) as pool:  # As AsyncGRPOTrainer calls them.
        assert list(pool.map(lambda reward: reward(**BATCH), mix.reward_funcs))[:2] == [accuracy, gated]
    assert [result.value for result in mix.evaluate(rollouts())] == [value or 0 for value in mix.summed(**BATCH)]
    assert len(verifier.calls) == 5


def test_a_gate_logs_which_wrong_answers_were_cut_off():
    notes, gated = {}, reward_mix("gated", 128, verifier=matches).reward_funcs[1]
    gated(**BATCH | {"truncated": [False, True, False]}, log_extra=notes.__setitem__)
    assert notes["gated_guarded_trace_reward/guarded_trace_reward/cut_off"] == ["false", "true", "false"]


def test_an_async_verifier_works_inside_a_running_loop():
    async def notebook():
        return GatedReward(length_reward, AsyncCounted())(**BATCH)

    assert asyncio.run(notebook()) == [1, 0, None]


def test_a_gate_shares_its_verifiers_run_but_not_across_batches():
    verifier = Counted()
    first = GatedReward(length_reward, verifier)
    second = GatedReward(matches, first.accuracy)
    assert first.accuracy(**BATCH) == first(**BATCH) == second(**BATCH) == [1, 0, None]
    assert len(verifier.calls) == 1
    first(**BATCH)
    assert second(**BATCH | {"wanted": ["25"] * 3}) == [0, 1, 0]


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([1, 2, 0], r"2 for completion 1.*\[0, 1\]"),
        ([1, -0.5, 0], r"-0.5 for completion 1"),
        ([1, float("inf"), 0], r"inf for completion 1"),
        ([1, 0], "2 values for 3 completions"),
        (1.0, "1.0 for 3 completions"),
        (["1", 0, 0], "'1' for a completion"),
    ],
)
def test_a_bad_result_names_the_function(returned, message):
    def my_judge(completions, result, **kwargs):
        return result

    judge = partial(my_judge, result=returned)
    for reward in (reward_mix("paper", verifier=judge).reward_funcs[1], GatedReward(length_reward, judge)):
        with pytest.raises(ValueError, match=f"my_judge returned {message}"):
            reward(**BATCH)


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_an_array_is_a_list_and_nan_skips(array):
    assert GatedReward(length_reward, lambda **_: array([0.5, 0, np.nan]))(**BATCH) == [0.5, 0, None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"name": "no_gold", "verifier": matches}, "no accuracy reward"), ({"name": "gated", "verifier": 3}, "got 3")],
)
def test_a_verifier_that_cannot_be_used_is_refused_at_once(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        reward_mix(**arguments)


def test_a_subclass_needs_only_evaluate():
    logs = {}
    assert ShortReply()(**BATCH, log_metric=logs.__setitem__) == [1, 0, 0]
    assert logs["short_reply/words"] == 16
    assert ShortReply().signature.startswith("reward:ShortReply@1|")
    assert reward_mix("gated", verifier=ShortReply()).reward_funcs[1](**BATCH)[1:] == [0, 0]
    mix = reward_mix("paper", verifier=matches)
    before = mix.summed(**BATCH)
    mix.reward_funcs.append(ShortReply())
    mix.config["reward_weights"].append(2.0)
    assert mix.summed(**BATCH) == pytest.approx([before[0] + 2, before[1], 0])


def test_a_reward_is_named_by_its_import_path(tmp_path, monkeypatch):
    source = "from trace_reward import LengthReward\nclass Own(LengthReward): pass\nown = Own()\nlimit = 3\n"
    (tmp_path / "My_Rewards.py").write_text(source + "def plain(completions, **_): return [1] * len(completions)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")  # This restores the path afterwards.
    for name in ("Own", "own", "plain"):
        reward = RewardBuilder().build(f"My_Rewards:{name}")
        assert reward(**BATCH) == [result.value for result in reward.evaluate(rollouts())] == [1, 1, 1]
    for name, message in [("My_Rewards:limit", "is no reward"), ("My_Rewards:x", "Cannot import"), ("no:x", "Cannot")]:
        with pytest.raises(ValueError, match=message):
            RewardBuilder().build(name)


def test_grpo_and_rloo_train_on_the_same_mix(tiny_policy, tmp_path):
    calls = []

    async def mentions(completions, solution, **kwargs):
        calls.append(len(completions))
        return [float("apples" in text or answer in text) for text, answer in zip(completions, solution, strict=True)]

    mix = reward_mix("gated", 24, verifier=mentions)
    grpo = build_trainer(tiny_policy, tmp_path, rewards=mix.reward_funcs, **mix.config)
    grpo.train()
    rloo = build_trainer(tiny_policy, tmp_path, kind="RLOO", rewards=[mix.summed], log_completions=True)
    rloo.train()
    assert calls == [4] * 4
    apart, summed = grpo.state.log_history[0], rloo.state.log_history[0]
    assert summed["reward"] == pytest.approx(apart["reward"]) and 0 < summed["mix_reward/mentions"] < 1
    for reward in mix.reward_funcs:
        assert summed[f"mix_reward/{reward.__name__}"] == pytest.approx(apart[f"rewards/{reward.__name__}/mean"])
    assert any(weight.any() for name, weight in rloo.model.named_parameters() if "lora_B" in name)


def test_a_function_that_the_trainer_and_a_gate_both_run_is_pointed_out(tiny_policy, tmp_path):
    def passes(completions, **kwargs):
        return [1.0] * len(completions)

    trainer = build_trainer(tiny_policy, tmp_path, rewards=[passes, GatedReward(length_reward, passes)], max_steps=1)
    with pytest.warns(UserWarning, match=r"passes: .* twice a step.*`\.accuracy`"):
        trainer.train()


def test_the_async_trainers_worker_gives_the_weighted_sum():
    loop = pytest.importorskip("trl.trainer.async_grpo_trainer").AsyncRolloutLoop
    mix = reward_mix("gated", 128, verifier=matches)
    expected = mix.config["reward_weights"] @ np.array([f(**BATCH) for f in mix.reward_funcs], float)
    group = SimpleNamespace(
        prompts=BATCH["prompts"],
        completions=BATCH["completions"],
        completions_ids=BATCH["completion_ids"],
        reward_kwargs={"wanted": BATCH["wanted"]},
        rollout_rewards=[None] * 3,
    )
    rewards = pickle.loads(pickle.dumps([mix.summed]))
    worker = SimpleNamespace(reward_funcs=rewards, reward_func_names=[], _env_reward_types=[])
    assert asyncio.run(loop._calculate_rewards(worker, group))[0] == pytest.approx(expected, nan_ok=True)


def test_a_gate_that_is_a_reward_must_also_stay_in_the_unit_interval():
    class Generous(Reward):
        def evaluate(self, rollouts):
            return [RewardResult(2.0)] * len(rollouts)

    with pytest.raises(ValueError, match=r"generous returned 2 for completion 0.*\[0, 1\]"):
        GatedReward(length_reward, Generous())(**BATCH)


def test_a_wrong_answer_earns_0_where_the_shaping_has_no_value_and_a_right_one_none():
    assert GatedReward(lambda **_: [None] * 3, matches)(**BATCH) == [None, 0, None]
    assert GatedReward(lambda **_: [0.5] * 3, matches)(**BATCH) == [0.5, 0, None]


def test_a_sum_keeps_none_apart_from_0():
    logs, summed = {}, reward_mix("gated", 256, verifier=matches).summed
    assert summed(**BATCH, log_metric=logs.__setitem__)[1:] == [0.1, None]
    assert logs["mix_reward/matches"] == 0.5
    summed(**BATCH, log_extra=logs.__setitem__)
    assert logs["mix_reward/matches"] == [1, 0, None]
