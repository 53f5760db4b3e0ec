"""What the rewards learn from a TRL trainer, through the trainers' own calls."""

import asyncio
import pickle
import subprocess
import sys
import warnings
from types import SimpleNamespace

import pytest
from transformers import AutoTokenizer

from trace_reward import AccuracyReward, LengthReward, TraceReward, accuracy_reward, consensus_reward, length_reward
from trace_reward.chat.templates import end_token_ids
from trace_reward.rewards.base import Reward, RewardResult
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
CHAT = [{"role": "user", "content": "How many?"}]
PAD, END, WORD = 0, 1, 5


class Recorder(Reward):
    """Keeps the Rollouts that it is given."""

    kind, needs_group, gold_columns = "recorder", True, ("solution",)

    def __init__(self, **options):
        super().__init__("recorder", **options)
        self.seen = []

    def evaluate(self, rollouts):
        self.seen += rollouts
        return [RewardResult(float(row)) for row in range(len(rollouts))]


def values_under(trainer, texts, ids, **columns):
    """Each reward's values, by the trainer's own method."""
    rows = [{"prompt": CHAT, "solution": "72", **columns}] * len(texts)
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    return trainer._calculate_rewards(rows, [CHAT] * len(texts), completions, ids).T.tolist()


@pytest.fixture
def prefilling(tiny_policy):
    """A tokenizer whose template opens a thought."""
    tokenizer = AutoTokenizer.from_pretrained(tiny_policy)
    tokenizer.chat_template = tokenizer.chat_template.replace(" and prefill", "")
    return tokenizer


def test_a_training_step_fills_every_field_of_a_rollout(tiny_policy, tmp_path):
    recorder = Recorder()
    trainer = build_trainer(tiny_policy, tmp_path, rewards=[recorder], max_steps=1, per_device_train_batch_size=8)
    trainer.train()
    for rollout in recorder.seen:
        assert rollout.question == f"each bag holds {rollout.gold['solution']} apples ?"
        assert [other.question for other in rollout.group] == [rollout.question] * 3
        assert rollout.tokens <= rollout.token_limit == 24
    cut_off = [rollout.cut_off for rollout in recorder.seen]
    assert 0 < sum(cut_off) / 8 == trainer.state.log_history[0]["completions/clipped_ratio"] < 1


def test_an_evaluation_outside_training_has_groups_of_its_own_size(tiny_policy, tmp_path):
    recorder = Recorder()
    trainer = build_trainer(
        tiny_policy, tmp_path, rewards=[recorder], num_generations_eval=2, per_device_eval_batch_size=8
    )
    trainer.evaluate(trainer.train_dataset)
    assert len(recorder.seen) == 8
    assert all([other.question for other in rollout.group] == [rollout.question] for rollout in recorder.seen)


def test_a_question_column_stands_before_the_prompt():
    recorder = Recorder()
    recorder(["a", "b"], prompts=["Why? Think."] * 2, question=["Why?", None], solution=[1, 1])
    assert [rollout.question for rollout in recorder.seen] == ["Why?", "Why? Think."]


def test_a_thought_stopped_short_of_the_limit_is_cut_off(tiny_policy, tmp_path):
    trainer = build_trainer(
        tiny_policy, tmp_path, chat=True, rewards=[accuracy_reward], chat_template_kwargs={"prefill": True}
    )
    ids = [[WORD] * 5, [WORD] * 4 + [END], [WORD] * 4 + [PAD]]
    assert values_under(trainer, ["Perhaps \\boxed{72}."] * 3, ids) == [[0, 1, 1]]


@pytest.mark.parametrize(("limit", "expected"), [(512, [30 / 64, 1, 0]), (40, [1, 1, 0]), (4096, [30 / 64, 1, 0])])
def test_length_follows_the_trainers_limit_unless_given_its_own(tiny_policy, tmp_path, limit, expected):
    own = LengthReward(min_tokens=0, max_tokens=8192, name="own")
    trainer = build_trainer(tiny_policy, tmp_path, rewards=[length_reward, own], max_completion_length=limit)
    ids = [[WORD] * count for count in (30, limit // 2, limit)]
    assert values_under(trainer, [""] * 3, ids) == [expected, [1, 1, 1]]


def test_the_async_trainer_needs_a_tokenizer_and_is_told_so_once(prefilling):
    loop = pytest.importorskip("trl.trainer.async_grpo_trainer").AsyncRolloutLoop
    group = SimpleNamespace(
        prompts=[CHAT] * 2,
        completions=[[{"role": "assistant", "content": text}] for text in ("Or \\boxed{72}.", "A.</think>#### 72")],
        completions_ids=[[WORD] * 5, [WORD] * 4 + [END]],
        reward_kwargs={"solution": ["72"] * 2},
        rollout_rewards=[None] * 2,
    )
    rewards = [AccuracyReward(strict=True, tokenizer=prefilling), AccuracyReward(strict=True, name="blind")]
    worker = SimpleNamespace(
        reward_funcs=pickle.loads(pickle.dumps(rewards)), reward_func_names=[], _env_reward_types=[]
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            assert asyncio.run(loop._calculate_rewards(worker, group))[0].tolist() == [0, 1]
    [warning] = caught
    assert str(warning.message).startswith("blind: ") and "tokenizer=" in str(warning.message)


@pytest.mark.filterwarnings("ignore")
def test_online_dpo_pads_and_interleaves_its_completions(tiny_policy, tmp_path):
    from datasets import Dataset

    online_dpo = pytest.importorskip("trl.experimental.online_dpo", reason="TRL 1.21 removed it: see test-floors.")
    tokenizer = AutoTokenizer.from_pretrained(tiny_policy)
    recorder = Recorder(tokenizer=tokenizer)
    recorder.gold_columns = ()
    settings = {"max_steps": 1, "max_new_tokens": 24, "use_cpu": True, "bf16": False, "save_strategy": "no"}
    online_dpo.OnlineDPOTrainer(
        str(tiny_policy),
        reward_funcs=[recorder],
        args=online_dpo.OnlineDPOConfig(str(tmp_path), per_device_train_batch_size=4, report_to=[], **settings),
        train_dataset=Dataset.from_dict({"prompt": [f"each bag holds {count} apples ?" for count in (1, 2, 3, 4)]}),
        processing_class=tokenizer,
    ).train()
    assert {rollout.cut_off for rollout in recorder.seen} == {True, False}
    assert min(rollout.tokens for rollout in recorder.seen) < 20
    assert all([other.question for other in rollout.group] == [rollout.question] for rollout in recorder.seen)


def test_the_templates_end_of_turn_ends_a_reply(prefilling):
    prefilling.add_special_tokens({"additional_special_tokens": ["<end_of_turn>"]})
    prefilling.chat_template = prefilling.chat_template.replace("<eos> ", "<end_of_turn>\n")
    assert end_token_ids(prefilling) == {END, prefilling.convert_tokens_to_ids("<end_of_turn>")}


def test_a_tokenizers_name_is_no_tokenizer():
    with pytest.raises(TypeError, match="AutoTokenizer"):
        TraceReward(tokenizer="gpt2")


RANK = """
import sys, torch.distributed as distributed
from trace_reward import AccuracyReward

rank = int(sys.argv[2])
distributed.init_process_group("gloo", init_method=f"file://{sys.argv[1]}", rank=rank, world_size=2)
batch = {"completions": ["#### 4"], "solution": [4]}
if rank == 0:
    AccuracyReward()(**batch)  # Outside a trainer, it waits for no other rank.
print(AccuracyReward()(**batch, trainer_state=None), flush=True)
AccuracyReward(strict=bool(rank))(**batch, trainer_state=None)
"""


def test_ranks_whose_signatures_differ_all_stop(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    commands = [[sys.executable, "-c", RANK, str(tmp_path / "store"), rank] for rank in "01"]
    ranks = [subprocess.Popen(c, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for c in commands]
    for output, error in [rank.communicate(timeout=300) for rank in ranks]:
        assert output.strip() == "[1.0]"
        assert "different signatures across ranks" in error and "strict:True" in error


def test_a_trainer_with_no_tokenizer_still_tells_its_limit():
    class Trainer:
        processing_class, args = None, SimpleNamespace(max_completion_length=8)

        def log_metric(self, name, value):
            pass

    batch = {"completion_ids": [[WORD] * 7], "prompts": [CHAT], "solution": [4], "log_metric": Trainer().log_metric}
    assert (accuracy_reward(["#### 4"], **batch), length_reward(["#### 4"], **batch)) == ([1], [0.5])


def test_the_trainers_group_size_tells_two_problems_with_one_prompt_apart(tiny_policy, tmp_path):
    trainer = build_trainer(tiny_policy, tmp_path, rewards=[consensus_reward])
    assert values_under(trainer, ["#### 4"] * 4 + ["#### 5"] * 4, [[WORD, END]] * 8) == [pytest.approx([0.8] * 8)]


@pytest.mark.parametrize(
    ("padding", "ids"), [(PAD, [WORD, END, PAD, PAD]), (END, [WORD, END, END, END]), (END, [WORD, END])]
)
def test_the_end_token_counts_and_padding_does_not(padding, ids):
    reward = LengthReward(
        min_tokens=4, max_tokens=64, tokenizer=SimpleNamespace(eos_token_id=END, pad_token_id=padding)
    )
    assert reward(completion_ids=[ids]) == [2 / 4]
