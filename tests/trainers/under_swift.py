"""Real GRPO steps of `swift rlhf` on two CPU ranks, with each group split between them."""

import json
import os
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
from swift.model import get_processor
from swift.rl_core.data import GRPOSample
from swift.rl_core.grpo_algorithm import compute_rewards_per_func
from swift.template import get_template
from transformers import AutoTokenizer

from adapter_cases import (
    APPLES,
    NO_THOUGHT,
    SAMPLES,
    VERIFIER,
    WORKING,
    Sample,
    half_for_a_guess,
    summed_as_trl,
    swift_args,
    under_trl,
)
from trace_reward import reward_mix
from trace_reward.integrations.ms_swift import reward_classes

STEPS, LIMIT = 3, 24
MIXES = {"trace_mix": "gated", "paper_mix": "paper", "no_gold_mix": "no_gold"}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def run(tiny_policy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("swift")
    rows = [{"question": f"each bag holds {count} apples ?", "solution": str(count)} for count in (1, 2, 3, 4)]
    (folder / "problems.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    plugin = subprocess.check_output([sys.executable, "-m", "trace_reward.integrations.plugins", "swift"], text=True)
    command = [
        *(sys.executable, "-m", "swift.cli.main", "rlhf", "--rlhf_type", "grpo"),
        *("--external_plugins", plugin.strip(), Path(__file__).with_name("swift_recorder.py")),
        *("--reward_funcs", *MIXES, "recorder", "--callbacks", "trace_terms", "--scale_rewards", "none"),
        *("--model", tiny_policy, "--dataset", folder / "problems.jsonl", "--output_dir", folder),
        *f"""--model_type llama --template dummy --torch_dtype float32 --use_hf true --check_model false --use_cpu true
        --ddp_backend gloo --bf16 false --fp16 false --max_steps {STEPS} --max_completion_length {LIMIT}
        --num_generations 16 --per_device_train_batch_size 8 --gradient_accumulation_steps 1 --learning_rate 1e-2
        --logging_steps 1 --log_completions true --save_strategy no --add_version false --report_to none
        --dataloader_num_workers 0""".split(),
    ]
    ranks = {"NPROC_PER_NODE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    subprocess.run(
        command, env=os.environ | ranks | {"TRACE_REWARD_MIX": "{tagger: compact, dtype: float32}"}, check=True
    )
    return folder


@pytest.mark.parametrize("name", MIXES)
def test_every_rollout_earns_what_it_would_under_trl(run, compact, tiny_policy, name):
    tokenizer = AutoTokenizer.from_pretrained(tiny_policy)
    tables = read_lines(run / "completions.jsonl")[:STEPS]
    calls = zip(read_lines(run / "calls-0.jsonl"), read_lines(run / "calls-1.jsonl"), strict=True)
    for table, (first, second) in zip(tables, calls, strict=True):
        call = {key: first[key] + second[key] for key in first}
        call["completions"] = tokenizer.batch_decode(call["completion_ids"], skip_special_tokens=True)  # As TRL does.
        expected = summed_as_trl(reward_mix(MIXES[name], LIMIT, scorer=compact, tokenizer=tokenizer), call)
        assert table[name] == pytest.approx(expected, abs=1e-6)
        assert len(set(expected)) > 2


def test_the_steps_train_and_log_the_terms(run):
    steps = [line for line in read_lines(run / "logging.jsonl") if "grad_norm" in line]
    assert len(steps) == STEPS and all(step["grad_norm"] > 0 for step in steps)
    assert any(step["accuracy_reward"] > 0 for step in steps)
    for step in steps:
        assert step["accuracy_reward/truncated"] == pytest.approx(step["completions/clipped_ratio"])


def through_swift(policy, samples, *, with_callback, **thinking):
    """Decode the samples by ms-swift's Qwen3 template, and call the reward as its trainer does."""
    processor = get_processor(str(policy), model_type="qwen3", use_hf=True)
    template = get_template(processor, template_type="qwen3", **thinking)
    reward = reward_classes()["trace_mix"](args=swift_args())
    if with_callback:
        metrics = {"train": defaultdict(list)}
        reward.trainer = SimpleNamespace(template=template, model=SimpleNamespace(training=True), _metrics=metrics)
    rollouts = [
        GRPOSample(
            messages=[*sample.messages, {"role": "assistant", "content": template.decode_generate_ids(sample.ids)}],
            extra={"solution": sample.gold},
            response_token_ids=sample.ids,
            finish_reason="length" if sample.cut_off else "stop",
        )
        for sample in samples
    ]
    assert all(each.messages[-1]["content"].startswith(NO_THOUGHT) for each in rollouts) == (not thinking)
    return compute_rewards_per_func(rollouts, [reward], None, "cpu")[:, 0].tolist()


@pytest.mark.parametrize("verifier", [None, VERIFIER])
@pytest.mark.parametrize("with_callback", [False, True])
def test_the_shared_rollouts_earn_the_same_after_qwen3s_empty_thought(
    policy, compact, with_callback, verifier, monkeypatch
):
    monkeypatch.setenv("TRACE_REWARD_MIX", json.dumps({"dtype": "float32", "verifier": verifier}))
    expected = under_trl(compact, verifier=verifier and half_for_a_guess)
    assert through_swift(policy, SAMPLES, with_callback=with_callback) == pytest.approx(expected, abs=1e-6)


def test_an_empty_thought_of_the_policys_own_is_scored_as_under_trl(policy, compact):
    samples = [Sample(APPLES, NO_THOUGHT + WORKING), Sample(APPLES, WORKING)]
    skipped, worked = through_swift(policy, samples, with_callback=True, enable_thinking=True)
    assert skipped == pytest.approx(under_trl(compact, samples=samples)[0]) and skipped < worked
