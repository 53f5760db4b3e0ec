"""Tools, an environment's turns and stop strings, as a real GRPOTrainer hands them to the rewards."""

import json
from pathlib import Path

import pytest
import trl
from datasets import Dataset
from transformers import AutoTokenizer

from adapter_cases import save_policy
from trace_reward import Reward, RewardResult, accuracy_reward, guarded_trace_reward, trace_reward

pytestmark = pytest.mark.filterwarnings("ignore")
QUESTION = "Tom has 14 bags with 6 apples in each bag. How many apples does he have?"
# It names no number, so it is not yet a step.
PLAN = "Each of the bags holds the same number of apples. So I multiply the bags by the apples in a bag."
END = "<|im_end|>"


class Seen(Reward):
    def evaluate(self, rollouts):
        self.rollouts = rollouts
        return [RewardResult(0.0) for _ in rollouts]


def calculator(expression: str) -> str:
    """Work out a product.

    Args:
        expression: Such as 2 * 3.
    """
    first, _, second = expression.partition("*")
    return str(int(first) * int(second or 1))


def call(expression):
    return f"<tool_call>\n{json.dumps({'name': 'calculator', 'arguments': {'expression': expression}})}\n</tool_call>"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return save_policy(tmp_path_factory.mktemp("policy"))


def train_on(policy, output, *turns, generation_kwargs=None, as_environment=False, **keywords):
    """Take a step in which the policy writes these texts, one list for each turn. Return the rewards and Rollouts."""
    tokenizer, seen, script = AutoTokenizer.from_pretrained(policy), Seen(), iter(turns)
    template = Path(trl.__file__).parent / "chat_templates" / "qwen3.jinja"
    if not template.is_file():
        pytest.skip("This TRL ships no chat templates.")
    tokenizer.chat_template = template.read_text()

    def sampled():
        return [tokenizer.encode(text) for text in next(script)]

    def rollout_func(prompts, trainer):
        ids = sampled()
        return {"prompt_ids": [[1]] * len(ids), "completion_ids": ids, "logprobs": None}

    count = len(turns[0])
    settings = {"max_steps": 1, "use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}
    sizes = {"per_device_train_batch_size": count, "num_generations": count, "max_completion_length": 600}
    trainer = trl.GRPOTrainer(
        str(policy),
        processing_class=tokenizer,
        reward_funcs=[accuracy_reward, guarded_trace_reward, trace_reward, seen],
        args=trl.GRPOConfig(output_dir=str(output), generation_kwargs=generation_kwargs, **sizes, **settings),
        train_dataset=Dataset.from_list([{"prompt": [{"role": "user", "content": QUESTION}], "solution": "84"}]),
        rollout_func=rollout_func if as_environment else None,
        **keywords,
    )
    trainer._generate_single_turn = lambda *_, **__: (sampled(), None, None)
    trainer.train()
    return {
        name.removesuffix("_reward"): list(cells) for name, cells in trainer._logs["rewards"].items()
    }, seen.rollouts


def test_a_calculators_call_is_a_worked_step_and_no_answer(policy, tmp_path):
    thought, conclusion = f"<think>\n{PLAN}\n</think>\n\n", "So Tom has 84 apples."
    first = [
        thought + call("14 * 6"),
        thought + call("84"),
        f"{thought}It is \\boxed{{84}}.\n{call('14 * 6')}",
        f"<think>\n{PLAN} That is 14 * 6 = 84. {conclusion}\n</think>\n\n\\boxed{{84}}",
        f"<think>\n\n</think>\n\n{PLAN} That is 14 * 6 = 84. {conclusion}",
        f"<think>\n\n</think>\n\n{PLAN}\n{call('14 * 6')}",
    ]
    answer = f"<think>\n{conclusion}\n</think>\n\n\\boxed{{84}}"
    second = [answer, answer, "Once more: 84.\n" + call("14 * 6"), f"<think>\n\n</think>\n\n{conclusion}"]
    turns = ([text + END for text in turn] for turn in (first, second, [""]))
    rewards, rollouts = train_on(policy, tmp_path, *turns, tools=[calculator])
    with_tool, echo, _, written, *_ = rewards["guarded_trace"]
    assert rollouts[0].tool_steps == (("14 * 6", "84"),)
    assert with_tool > 0.9 * written > 0.5 and echo < 0.8 * with_tool
    assert rewards["accuracy"] == [1, 1, 0, 1, 1, 1]
    assert rewards["trace"][4:] == [0, 0]  # TRL's response template drops their empty thoughts.


@pytest.mark.parametrize("thought", ["", "<think>\nLet me see.\n</think>\n\n"])
def test_the_last_answer_counts_where_the_tokens_show_an_environment(policy, tmp_path, thought):
    def turn(role, text, end=END):
        return f"\n<|im_start|>{role}\n{text}{end}"

    wrong, right = f"{thought}\\boxed{{80}}", f"{thought}\\boxed{{84}}"
    retry = turn("user", "Try again.")
    expected = {
        wrong + END + retry + turn("assistant", right): 1,
        right + END + retry + turn("assistant", wrong): 0,
        right + END + turn("user", "Right.") + turn("assistant", f"{thought}Thank you."): 1,
        wrong + END + retry + turn("assistant", f"{thought}Tom has 84 apples.") + turn("user", "Right.") + "\n": 1,
        wrong + END + turn("user", "No, \\boxed{84}."): 0,
        wrong + END + turn("user", "No, \\boxed{84}.") + turn("assistant", f"{thought}I see."): 0,
        f"{wrong}{END} Try again. {right}{END}": 1,
        # With no stop token before it, the policy wrote this turn itself.
        wrong + turn("user", "Try again.", end="") + turn("assistant", right): 0,
        right + turn("user", "Try again.", end="") + turn("assistant", wrong): 1,
    }
    rewards, rollouts = train_on(policy, tmp_path, list(expected), as_environment=True)
    assert rewards["accuracy"] == list(expected.values())
    assert not any(rollout.cut_off for rollout in rollouts)
    assert "Try again" not in rollouts[0].reasoning and "No," not in rollouts[5].reasoning


@pytest.mark.parametrize("setting", [{"stop": ["\nQ:"]}, {"stop_strings": "\nQ:"}])
def test_a_reply_that_ends_on_a_stop_string_was_not_cut_off(policy, tmp_path, setting):
    replies = ["So Tom has 84 apples.\nQ:", "So Tom has 84 apples.\nQ", "So Tom has 84"]
    rewards, rollouts = train_on(policy, tmp_path, replies, generation_kwargs=setting)
    assert [rollout.cut_off for rollout in rollouts] == [False, True, True]
    assert rewards["accuracy"] == [1, 0, 0]
