"""default.yaml on the default policy's architecture and chat template, with prepared replies."""

import json

import pytest
import torch
from pyarrow import parquet
from transformers import AutoTokenizer, Qwen2ForCausalLM

from r1_policy import END, save_r1_policy
from trace_reward.experiments.evaluation import evaluate
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.experiments.training import gsm8k_grpo

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ", "ignore:strict_accuracy")

LIMIT = 160
THOUGHT = "Each bag holds 6 apples. There are 4 bags, so we multiply. 4 * 6 = 24."
ASIDE = " Wait, maybe not. Hmm, perhaps. I am not sure."
REPLIES = {
    "right": f"{THOUGHT}\n</think>\n\n\\boxed{{24}}{END}",
    "right, with an aside": f"{THOUGHT}\n</think>\n\n{ASIDE} \\boxed{{24}}{END}",
    "wrong": f"{THOUGHT}\n</think>\n\n\\boxed{{25}}{END}",
    "cut off": f"{THOUGHT} So it is \\boxed{{24}}.{ASIDE * 2}"[:LIMIT],
}


@pytest.fixture
def flags(tmp_path, monkeypatch):
    policy = save_r1_policy(tmp_path / "policy")
    tokenizer = AutoTokenizer.from_pretrained(policy)
    replies = tokenizer(list(REPLIES.values()), padding=True, add_special_tokens=False, return_tensors="pt")

    def generate(self, input_ids, **_):
        assert tokenizer.decode(input_ids[0]).endswith("\\boxed{}.<｜Assistant｜><think>\n")
        return torch.cat([input_ids, replies["input_ids"]], dim=1)

    monkeypatch.setattr(Qwen2ForCausalLM, "generate", generate)
    problem = {"question": "4 bags hold 6 apples each. How many apples?", "answer": "4*6=<<4*6=24>>24\n#### 24"}
    (tmp_path / "problems.jsonl").write_text(json.dumps(problem))
    given = ["--model_name_or_path", policy, "--dataset_name", tmp_path / "problems.jsonl", "--use_cpu"]
    return list(map(str, [*given, "--max_completion_length", LIMIT, "--output_dir", tmp_path / "out"]))


def check(accuracy, trace, compact):
    thought, whole = (result.score for result in compact.score([THOUGHT, THOUGHT + ASIDE]))
    assert accuracy == [1, 1, 0, 0]
    assert trace[:3] == pytest.approx([thought] * 3) and abs(thought - whole) > 0.05


def test_training_grades_the_reply_and_scores_the_thought(flags, tmp_path, compact):
    sizes = "--num_generations 4 --gradient_accumulation_steps 1 --max_steps 1"
    gsm8k_grpo.run_from_command_line([*flags, *sizes.split()])
    step = parquet.read_table(tmp_path / "out/completions/completions_00001.parquet").to_pydict()
    check(step["accuracy_reward"], step["trace_reward"], compact)
    assert min(step["advantage"][:2]) > max(step["advantage"][2:])
    assert (tmp_path / "out/adapter_model.safetensors").is_file()


def test_evaluation_does_the_same(flags, tmp_path, compact):
    evaluate.run_from_command_line([*flags, "--num_samples", "4", "--temperature", "0.6"])
    outputs = read_outputs(tmp_path / "out")
    check([output["accuracy"] for output in outputs], [output["trace"] for output in outputs], compact)
    assert [output["truncated"] for output in outputs] == [False, False, False, True]
