import json
import shutil
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from statistics import mean

import hypothesis
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from trace_reward.chat.templates import ChatFormat
from trace_reward.experiments.evaluation import evaluate as gsm8k_eval
from trace_reward.experiments.evaluation import outputs as stored_outputs
from trace_reward.experiments.evaluation.arguments import EvalArguments
from trace_reward.experiments.evaluation.outputs import (
    METRICS,
    by_problem,
    read_outputs,
)
from trace_reward.experiments.evaluation.policy import Generation, Policy
from trace_reward.files.records import read_record


@pytest.fixture
def evaluate(at_root, tiny_policy, compact, monkeypatch):
    monkeypatch.setattr(gsm8k_eval, "TraceScorer", lambda *_: compact)

    def run(folder, model=tiny_policy, **settings):
        small = {"dataset_name": "recipes/data/easy_problems.jsonl", "max_problems": 5, "max_completion_length": 30}
        settings = {**small, "use_cpu": True, "dtype": "float32", **settings}
        gsm8k_eval.main(EvalArguments(model_name_or_path=str(model), output_dir=str(folder), **settings))
        return read_outputs(folder)

    return run


def summarize(outputs):
    return stored_outputs.summarize(by_problem(outputs))


def texts(outputs):
    return [output["completion"] for output in outputs]


def test_greedy_outputs_do_not_depend_on_batching_or_on_the_models_own_settings(evaluate, tmp_path, tiny_policy):
    model = shutil.copytree(tiny_policy, tmp_path / "model")
    (model / "generation_config.json").write_text('{"do_sample": true, "repetition_penalty": 9.0, "eos_token_id": 1}')
    assert texts(evaluate(tmp_path / "one", batch_size=1)) == texts(evaluate(tmp_path / "all", model))


def test_the_policy_does_not_use_cudnns_attention(evaluate, tmp_path):
    torch.backends.cuda.enable_cudnn_sdp(True)
    evaluate(tmp_path, max_problems=1)
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_sampling_resumes_from_the_middle_of_a_line(evaluate, tmp_path, monkeypatch, capsys):
    settings = {"temperature": 1.0, "num_samples": 3, "batch_size": 4}
    whole = evaluate(tmp_path, **settings)
    assert len(set(texts(whole))) == 15
    assert {output["truncated"] for output in whole} == {True, False}
    assert all(output["tokens"] == 30 for output in whole if output["truncated"])
    assert read_record(tmp_path / "eval.json")["summary"] == summarize(whole) | {"groups": {}}
    assert "95% interval" in capsys.readouterr().out

    lines = (tmp_path / "outputs.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "outputs.jsonl").write_bytes(b"".join(lines[:9]) + lines[9][:40])
    batches, generate = [], Policy.generate
    monkeypatch.setattr(Policy, "generate", lambda *args: batches.append(args[1]) or generate(*args))
    assert evaluate(tmp_path, **settings) == whole
    assert batches == [[2, 3, 3, 3], [4, 4, 4]]

    with pytest.raises(ValueError, match="seed was 0 and is now 1"):
        evaluate(tmp_path, **settings, seed=1)


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def pickle_weights(folder, shift=0):
    weights = AutoModelForCausalLM.from_pretrained(folder).state_dict()
    torch.save({name: value + shift for name, value in weights.items()}, folder / "next")
    (folder / "next").replace(folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("model", "edit", "named"),
    [
        ("base", lambda: pickle_weights(Path("base"), 1), "model_files.pytorch_model.bin"),
        ("base", lambda: replace_in(Path("base/chat_template.jinja"), "<eos>", "so"), "chat_template.jinja"),
        ("base", lambda: replace_in(Path("base/tokenizer_config.json"), "<eos>", "so"), "tokenizer_config.json"),
        ("base", lambda: replace_in(Path("base/generation_config.json"), 'id": 1', 'id": 2'), "generation_config"),
        ("lora", lambda: replace_in(Path("lora/adapter_config.json"), 'alpha": 8', 'alpha": 9'), "adapter_config"),
        ("lora", lambda: pickle_weights(Path("base"), 1), "base_files.model_files.pytorch_model.bin"),
    ],
)
def test_an_evaluation_is_not_reused_for_a_changed_model(
    evaluate, tiny_policy, tmp_path, monkeypatch, model, edit, named
):
    monkeypatch.chdir(tmp_path)
    pickle_weights(shutil.copytree(tiny_policy, tmp_path / "base"))
    get_peft_model(AutoModelForCausalLM.from_pretrained("base"), LoraConfig()).save_pretrained("lora")
    settings = {"dataset_name": "easy_problems", "max_problems": 1, "max_completion_length": 2}
    outputs = evaluate(tmp_path / "eval", model, **settings)
    Path(model, "notes.json").write_text("{}")
    assert evaluate(tmp_path / "eval", model, **settings) == outputs
    edit()
    with pytest.raises(ValueError, match=named):
        evaluate(tmp_path / "eval", model, **settings)


def test_an_evaluation_of_a_hub_model_is_not_reused_for_a_later_commit(evaluate, tiny_policy, tmp_path, monkeypatch):
    repository = tmp_path / "hub/models--someone--policy"
    (repository / "refs").mkdir(parents=True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    first, later = "a" * 40, "b" * 40
    for commit in (first, later):
        shutil.copytree(tiny_policy, repository / "snapshots" / commit)
    (repository / "refs/main").write_text(first)
    outputs = evaluate(tmp_path / "eval", "someone/policy", max_problems=1)
    (repository / "refs/main").write_text(later)
    with pytest.raises(ValueError, match=rf"commits was \['{first}'\]"):
        evaluate(tmp_path / "eval", "someone/policy", max_problems=1)
    assert evaluate(tmp_path / "eval", "someone/policy", max_problems=1, model_revision=first) == outputs


PROBLEM = {"prompt": "?", "question": "?", "solution": "4", "columns": {}}


def judge(scorer, **settings):
    return gsm8k_eval.Judge(EvalArguments(model_name_or_path="", output_dir="", **settings), scorer)


def test_a_thought_is_read_by_the_given_tags_and_by_markers_that_decoding_strips(compact, tiny_policy):
    tokenizer = AutoTokenizer.from_pretrained(tiny_policy)
    tokenizer.add_tokens(["<plan>", "</plan>"], special_tokens=True)
    ids = tokenizer.encode("<plan> so the total is 4 </plan> maybe <eos>")
    generations = [Generation("?", tokenizer.decode(ids, skip_special_tokens=True), ids, truncated=False)]
    for tags, accuracy in ((None, 1), (["plan"], 0)):
        [output] = judge(compact, reasoning_tags=tags)(generations, [PROBLEM], ChatFormat(tokenizer))
        assert output["accuracy"] == accuracy


def test_grading_tells_marked_unmarked_and_unfinished_answers_apart(compact):
    generations = [
        Generation("?<think>\n", "It is 4.</think>\\boxed{4}", [], truncated=False),
        Generation("?<think>\n", "It is 4.</think>She has 4 pears.", [], truncated=False),
        Generation("?<think>\n", "Perhaps \\boxed{4}, but", [], truncated=True),
    ]
    judged = judge(compact)(generations, [PROBLEM] * 3)
    assert [(row["accuracy"], row["strict_accuracy"]) for row in judged] == [(1, 1), (1, 0), (0, 0)]


def test_the_working_is_measured_in_outputs_that_were_stored_without_it(tmp_path):
    figs = "Al has 3 bags of 14 figs and eats 5. How many figs are left?"
    cases = [
        (figs, "He has 3 * 14 = 42. Then 42 - 5 = 37. The answer is \\boxed{37}.", True, False),
        (figs, "He has 3 * 14 = 44. The answer is \\boxed{31}.", False, True),
        (figs, "The answer is \\boxed{37}.", False, False),
        ("What is the capital of France?", "It is \\boxed{Paris}.", None, False),
    ]
    stored = dict.fromkeys(("accuracy", "strict_accuracy", "trace", "tokens", "truncated", "solution"), False)
    with (tmp_path / "outputs.jsonl").open("w") as file:
        for problem, (prompt, completion, *_) in enumerate(cases):
            output = {"problem": problem, "sample": 0, "prompt": f"{prompt}{' ' * problem}", "completion": completion}
            print(json.dumps({"format_version": 1} | stored | output), file=file)
    measured = read_outputs(tmp_path)
    assert [(output["derived"], output["false_calculation"]) for output in measured] == [case[2:] for case in cases]
    assert (summarize(measured)["derived"], summarize(measured)["false_calculation"]) == (1 / 3, 1 / 4)
    assert summarize(measured[3:])["derived"] is None


def outputs(problems, copies=1):
    return [
        dict.fromkeys(METRICS, value)
        | dict.fromkeys(("prompt", "question"), f"Q{i % len(problems)}")
        | {"problem": i, "sample": sample, "solution": "1", "chance": 0}
        for i, samples in enumerate(problems * copies)
        for sample, value in enumerate(samples)
    ]


@given(st.lists(st.lists(st.sampled_from([0, 0.5, 1]), min_size=6, max_size=6), min_size=1, max_size=4))
@hypothesis.settings(max_examples=20)
def test_pass_at_k_is_the_mean_over_every_choice_of_k_samples(problems):
    summary = summarize(outputs(problems))
    expected = {
        f"pass@{k}": mean(1 in drawn for samples in problems for drawn in combinations(samples, k))
        for k in (1, 2, 4, 5, 6)
    }
    assert {name: summary[name] for name in summary if "@" in name} == pytest.approx(expected)


def test_completions_that_a_verifier_skips_are_left_out():
    summary = summarize(outputs([[None, 1], [0, 0], [None, None]]))
    assert (summary["accuracy"], summary["pass@1"], summary["pass@2"]) == (0.5, 0.5, 0)


def test_multiple_choice_is_evaluated_with_its_chance_and_by_subject(evaluate, tmp_path, monkeypatch, capsys):
    rows = [
        {"question": "Which?", "choices": ["(a) or (b)", "x", "y", "z"], "answer": 1, "about": {"subject": "art"}},
        {"question": "Why?\nA. so\nB. because", "answer": "B", "about": {"subject": "law"}},
        {"question": "Is (a) 3 or (b) 4 more, and by how much?", "answer": 1, "about": {"subject": "law"}},
    ]
    (data := tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replies = ["So it is \\boxed{B}.", "Let me check my work. That is correct. So it is \\boxed{B}.", "\\boxed{2}"]
    monkeypatch.setattr(
        Policy, "generate", lambda _, at, seeds: [Generation(str(i), replies[i], [], False) for i in at]
    )
    outputs = evaluate(tmp_path / "eval", dataset_name=str(data))
    assert [(each["chance"], each["self_check"]) for each in outputs] == [(0.25, False), (0.5, True), (0, False)]

    monkeypatch.delattr(Policy, "generate")  # Another breakdown needs no new completions.
    evaluate(tmp_path / "eval", dataset_name=str(data), group_by=["about.subject"])
    shown = " ".join(capsys.readouterr().out.split())
    assert "chance 25.0%" in shown and "checks itself 33.3%" in shown
    assert "about.subject=art 100.0% (95%" in shown and "about.subject=law 50.0% (95%" in shown
    with pytest.raises(ValueError, match=r"no column 'topic'.*'about'"):
        evaluate(tmp_path / "other", dataset_name=str(data), group_by=["topic"])


def test_intervals_count_problems_and_not_samples():
    assert summarize(outputs([[1]] * 8 + [[0]] * 2))["accuracy_interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    few, many = (summarize(outputs([[1, 1] * k] * 50 + [[0, 1] * k] * 50))["accuracy_interval"] for k in (1, 20))
    assert few == many == pytest.approx([0.6963, 0.7970], abs=1e-4)


@pytest.mark.parametrize("lucky_samples", [0, 1])
def test_six_problems_copied_32_times_are_six_problems(lucky_samples):
    copied = outputs([[0]] * 6, copies=32)
    copied[0]["accuracy"] = lucky_samples
    summary = summarize(copied)
    assert (summary["problems"], summary["completions"]) == (6, 192)
    assert summary["accuracy_interval"] == pytest.approx([0, 0.39], abs=2e-3)


@given(st.lists(st.lists(st.sampled_from([0, 1]), min_size=1, max_size=3), min_size=1, max_size=30), st.integers(1, 3))
def test_an_interval_holds_its_accuracy_has_width_and_ignores_copies(problems, copies):
    summary = summarize(outputs(problems, copies))
    assert summary["accuracy_interval"] == pytest.approx(summarize(outputs(problems))["accuracy_interval"])
    low, high = summary["accuracy_interval"]
    assert 0 <= low <= summary["accuracy"] <= high <= 1 and low < high


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_samples": 2}, "greedy samples"),
        ({"batch_size": 0}, "at least 1"),
        ({"top_p": 0}, "top_p"),
        pytest.param(
            {"use_vllm": True, "use_cpu": False},
            "`vllm` extra",
            marks=pytest.mark.skipif(find_spec("vllm") is not None, reason="vLLM is installed"),
        ),
    ],
)
def test_mistakes(evaluate, tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        evaluate(tmp_path, **settings)
