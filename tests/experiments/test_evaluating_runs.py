"""`evaluate` measures what was trained. The policy is a tiny Qwen3.5, whose two classes name their layers apart."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3_5Config, Qwen3_5ForConditionalGeneration
from trl import GRPOTrainer

from trace_reward.experiments.comparison.compare import compare_evaluations
from trace_reward.experiments.evaluation import evaluate as gsm8k_eval
from trace_reward.experiments.evaluation.arguments import EvalArguments
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.experiments.evaluation.weights import base_and_adapter, model_class
from trace_reward.experiments.problems import rendered_prompt
from trace_reward.experiments.training import gsm8k_grpo
from trace_reward.files.records import read_record, write_record
from trace_reward.runs.settings import read_run_settings

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ", "ignore:strict_accuracy")
LENGTH = 10


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def plain(numbers):
    return [{"task": f"each bag holds {number} apples ?", "gold": number} for number in numbers]


@pytest.fixture(scope="module")
def qwen(tiny_policy, tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("qwen"), AutoTokenizer.from_pretrained(tiny_policy)
    tokenizer.save_pretrained(folder)
    # Its real processor needs torchvision.
    (folder / "processor_config.json").write_text(json.dumps({"processor_class": type(tokenizer).__name__}))
    text = {"vocab_size": len(tokenizer), "hidden_size": 32, "intermediate_size": 32, "initializer_range": 0.2}
    text |= {"num_hidden_layers": 2, "layer_types": ["linear_attention", "full_attention"], "eos_token_id": 1}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "linear_num_key_heads": 1, "linear_num_value_heads": 1}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1, "out_hidden_size": 32}
    torch.manual_seed(0)
    Qwen3_5ForConditionalGeneration(Qwen3_5Config(text_config=text, vision_config=vision)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def run(qwen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    data = write_rows(folder / "train.jsonl", plain([1, 2]))
    flags = f"--config demo --model_name_or_path {qwen.name} --output_dir {folder / 'run'} --dataset_name {data}"
    flags += f" --max_steps 2 --save_steps 1 --learning_rate 0.05 --max_completion_length {LENGTH}"
    flags += " --question_column task --answer_column gold --instruction check --system_prompt wait"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(qwen.parent)  # The adapter then names its base by a relative path.
        gsm8k_grpo.run_from_command_line([*flags.split(), "--chat_template_kwargs", '{"prefill": true}'])
    return folder / "run"


@pytest.fixture
def evaluate(tmp_path, compact, monkeypatch):
    monkeypatch.setattr(gsm8k_eval, "TraceScorer", lambda *_: compact)

    def run_command(model, name, flags="", rows=None):
        data = write_rows(tmp_path / "test.jsonl", rows or plain([2, 3, 4]))
        given = f"--model_name_or_path {model} --output_dir {tmp_path / name} --dataset_name {data} --use_cpu {flags}"
        gsm8k_eval.run_from_command_line([*given.split(), "--dtype", "float32"])
        return read_outputs(tmp_path / name)

    return run_command


def greedy(model, folder, outputs):
    """What the model writes for the outputs' prompts, without our code."""
    tokenizer, texts = AutoTokenizer.from_pretrained(folder), []
    for output in outputs:
        ids = tokenizer(output["prompt"], return_tensors="pt")["input_ids"]
        written = model.eval().generate(input_ids=ids, max_new_tokens=LENGTH, do_sample=False, eos_token_id=1)
        texts.append(tokenizer.decode(written[0, ids.shape[1] :], skip_special_tokens=True))
    return texts


def test_a_run_is_evaluated_as_it_was_trained(run, qwen, evaluate, tmp_path, capsys):
    outputs = evaluate(run, "trained")
    assert outputs[0]["prompt"] == "wait <eos> each bag holds 2 apples ?\n\ncheck <eos> <think>\n"
    base = Qwen3_5ForConditionalGeneration.from_pretrained(qwen)
    untrained, trained = greedy(base, run, outputs), greedy(PeftModel.from_pretrained(base, run), run, outputs)
    assert [output["completion"] for output in outputs] == trained != untrained
    shown = capsys.readouterr().out
    for words in (
        "system_prompt: 'wait'",
        "tagger: 'compact'",
        "length: 10",
        "as Qwen3_5ForCond",
        "training data held 1 of",
    ):
        assert words in shown

    earlier = evaluate(run / "checkpoint-1", "earlier", "--instruction maybe")
    assert earlier[0]["prompt"] == outputs[0]["prompt"].replace("check", "maybe")
    results = compare_evaluations([str(tmp_path / "earlier"), str(tmp_path / "trained")])
    assert list(results["differing_settings"]) == ["instruction", "model_name_or_path"]
    assert [row["question"] for row in results["trained_on"]] == ["each bag holds 2 apples ?"]


def test_a_run_is_evaluated_at_its_precision(run, compact, tmp_path, monkeypatch):
    monkeypatch.setattr(gsm8k_eval, "TraceScorer", lambda *_: compact)
    data = write_rows(tmp_path / "test.jsonl", plain([2]))
    flags = f"--model_name_or_path {run} --output_dir {tmp_path / 'eval'} --dataset_name {data} --use_cpu"
    gsm8k_eval.run_from_command_line(flags.split())
    record = read_record(tmp_path / "eval/eval.json")
    assert "dtype" in record["from_run"] and record["config"]["dtype"] == record["training"]["dtype"] == "float32"


def test_other_data_keeps_its_own_columns_and_its_chats(run, evaluate):
    [output] = evaluate(run, "plain", rows=[{"question": "so ?", "answer": 1}])
    assert output["prompt"].startswith("wait <eos> so ?")
    chat = [{"role": "system", "content": "because"}, {"role": "user", "content": "so ?"}]
    [output] = evaluate(run, "chat", "--question_column prompt", rows=[{"prompt": chat, "answer": 1}])
    assert output["prompt"] == "because <eos> so ? <eos> <think>\n"


def test_text_prompts_and_tags_pass_from_a_run_to_its_evaluation(train, evaluate, tiny_policy, tmp_path, monkeypatch):
    base = shutil.copytree(tiny_policy, tmp_path / "base")
    (base / "chat_template.jinja").unlink()
    rows = [{"prompt": f"each bag holds {number} apples ? so", "solution": number} for number in (1, 2)]
    given, tokenize = [], GRPOTrainer._tokenize_prompts
    monkeypatch.setattr(GRPOTrainer, "_tokenize_prompts", lambda *args: given.append(tokenize(*args)) or given[-1])
    flags = ["--model_name_or_path", base, "--reasoning_tags", "plan", "--max_steps", 1]
    train(tmp_path / "run", *flags, "--dataset_name", write_rows(tmp_path / "train.jsonl", rows[:1]))
    assert given[0][0][0] == rendered_prompt(AutoTokenizer.from_pretrained(base), rows[0]["prompt"], None)[1]

    outputs = evaluate(tmp_path / "run", "eval", rows=rows)
    assert [output["prompt"] for output in outputs] == [row["prompt"] for row in rows]
    trained, evaluated = (read_record(tmp_path / name)["rewards"] for name in ("run/run.json", "eval/eval.json"))
    assert trained["accuracy_reward"] == evaluated["accuracy_reward"] and "plan" in trained["accuracy_reward"]
    assert {read_run_settings(tmp_path / name).reasoning_tags for name in ("run", "eval")} == {("plan",)}
    with pytest.raises(SystemExit, match=r"has no chat template.*prompt_column"):
        evaluate(base, "worded", rows=[{"question": "so ?", "answer": 1}])


VERIFIER = """
def has_word(completions, word, completion_ids, **_):
    return [float(wanted in turns[0]["content"]) for turns, wanted in zip(completions, word)]
"""


def test_a_runs_verifier_judges_its_evaluation_if_it_is_the_users_own_file(
    evaluate, tiny_policy, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("word_check.py").write_text(VERIFIER)
    rows = [{"question": "so ?", "word": ""}, {"question": "but ?", "word": "never written"}]
    flags = f"--config demo --model_name_or_path {tiny_policy} --output_dir run --max_steps 1 --max_completion_length 4"
    flags += f" --dataset_name {write_rows(Path('train.jsonl'), rows)} --verifier word_check.has_word"
    gsm8k_grpo.run_from_command_line(flags.split())
    assert "has_word" in read_record(Path("run/run.json"))["rewards"]
    outputs = evaluate("run", "eval", rows=rows)
    assert [(output["accuracy"], output["strict_accuracy"]) for output in outputs] == [(1, None), (0, None)]
    with pytest.raises(SystemExit, match="columns was"):
        evaluate("run", "eval", rows=[rows[0], rows[1] | {"word": ""}])

    record = read_record(Path("run/run.json"))
    Path("run/planted.py").write_text(VERIFIER)
    Path("edited.py").write_text(VERIFIER.replace(" in turns", " not in turns"))
    for name in ("run.planted.has_word", "edited.has_word", "os:abort"):
        write_record(Path("run/run.json"), record | {"config": record["config"] | {"verifier": name}})
        with pytest.raises(SystemExit, match="pass that name as --verifier"):
            evaluate("run", "other", rows=rows)
    assert not {"run.planted", "edited"} & sys.modules.keys()
    assert [output["accuracy"] for output in evaluate("run", "other", "--verifier edited.has_word", rows)] == [0, 1]


def test_an_evaluation_that_took_nothing_from_its_run_stays_finished(run, evaluate, tmp_path):
    rows = [{"question": "so ?", "answer": 1}]
    settings = {"dataset_name": str(write_rows(tmp_path / "old.jsonl", rows)), "use_cpu": True, "dtype": "float32"}
    gsm8k_eval.main(
        EvalArguments(
            model_name_or_path=str(run), output_dir=str(tmp_path / "old"), max_completion_length=3, **settings
        )
    )
    record, before = read_record(tmp_path / "old/eval.json"), read_outputs(tmp_path / "old")
    write_record(tmp_path / "old/eval.json", record | {"from_run": []})
    with pytest.warns(UserWarning, match="differ in instruction and system_prompt"):
        assert evaluate(run, "old", "--max_completion_length 3", rows) == before


@pytest.mark.parametrize("merged", [False, True])
def test_a_users_own_script_may_train_the_language_model_alone(qwen, evaluate, tmp_path, merged):
    lora = LoraConfig(target_modules=["down_proj"], init_lora_weights=False, task_type="CAUSAL_LM")
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(qwen), lora)
    model = model.merge_and_unload() if merged else model
    for part in (model, AutoTokenizer.from_pretrained(qwen)):
        part.save_pretrained(folder := tmp_path / "own")
    outputs = evaluate(folder, "eval", f"--question_column task --answer_column gold --max_completion_length {LENGTH}")
    assert [output["completion"] for output in outputs] == greedy(model, folder, outputs)
    assert read_record(tmp_path / "eval/eval.json")["trained_on"] is None
    if not merged:
        under_vllm = EvalArguments(model_name_or_path=str(folder), output_dir="", use_vllm=True)
        with pytest.raises(ValueError, match="language model alone: pass --use_vllm false"):
            model_class(under_vllm, *base_and_adapter(str(folder)))


@pytest.mark.parametrize(
    "edit",
    [
        lambda weights, last: weights.pop(last),
        lambda weights, last: weights.update({last.replace("lora_B", "other.lora_B"): weights[last].clone()}),
        lambda weights, last: weights.update({last: weights[last][1:]}),
    ],
    ids=["missing", "left over", "other size"],
)
def test_an_adapter_that_does_not_load_whole_is_an_error(run, evaluate, tmp_path, edit):
    copy = shutil.copytree(run, tmp_path / "copy")
    edit(weights := load_file(copy / "adapter_model.safetensors"), max(load_file(run / "adapter_model.safetensors")))
    save_file(weights, tmp_path / "edited")
    (tmp_path / "edited").replace(copy / "adapter_model.safetensors")
    with pytest.raises(SystemExit, match="does not fit"):
        evaluate(copy, "eval")


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"finished": False}, "has not finished.*checkpoint-2"), ({"weights": "0"}, "does not hold the weights")],
)
def test_weights_that_are_not_the_runs_are_an_error(run, evaluate, tmp_path, changes, message):
    copy = shutil.copytree(run, tmp_path / "copy")
    write_record(copy / "run.json", read_record(copy / "run.json") | changes)
    with pytest.raises(SystemExit, match=message):
        evaluate(copy, "eval")
