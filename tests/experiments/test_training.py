import errno
import json
import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import trl
from datasets import Dataset
from safetensors.torch import load_file
from trl import GRPOTrainer

from trace_reward import length_reward
from trace_reward.experiments.training.display import show_completion, show_rewards
from trace_reward.experiments.training.dry_run import review_step
from trace_reward.experiments.training.trainer import RecipeTrainer
from trace_reward.files.records import read_record, sole_writer, write_record
from trace_reward.files.tables import read_rows
from trace_reward.runs.folder import RunFolder
from training import build_trainer


def adapter(folder):
    return (folder / "adapter_model.safetensors").read_bytes()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unfinish(folder):
    write_record(folder / "run.json", {**read_record(folder / "run.json"), "finished": False})
    (folder / "adapter_model.safetensors").unlink()
    (folder / "trainer_state.json").unlink()


def test_the_demo_trains_records_and_shows_a_completion(train, tmp_path, capsys):
    train(tmp_path / "demo-{time}")
    [folder] = tmp_path.glob("demo-2*")
    assert any(value.any() for name, value in load_file(folder / "adapter_model.safetensors").items() if "_B" in name)
    record = read_record(folder / "run.json")
    assert record["finished"] and record["signature"].startswith("tagger:compact@")
    assert record["config"]["max_steps"] == 2 and record["problems"]["count"] == 36 and "trl" in record["versions"]
    assert "trace_reward/seconds" in json.loads((folder / "trainer_state.json").read_text())["log_history"][0]
    shown = capsys.readouterr().out.partition("highest advantage at step 2")[2]
    assert all(word in shown for word in ("Labels", "trace_reward", "accuracy_reward", "length_reward"))

    written = (folder / "adapter_model.safetensors").stat().st_mtime_ns
    train(folder, "--logging_steps", 5)
    assert (folder / "adapter_model.safetensors").stat().st_mtime_ns == written


def test_a_dry_run_takes_two_steps_of_the_planned_epochs_and_keeps_nothing(train, tmp_path, capsys):
    train(tmp_path / "run", "--dry_run", "--max_steps", -1, "--num_train_epochs", 2, "--num_generations", 4)
    shown = capsys.readouterr().out
    assert "step 2" in shown and "step 3" not in shown and list(tmp_path.iterdir()) == []
    assert all(words in shown for words in ("sentences. <eos>", "each of 36 steps", "Peak memory", "Expect the whole"))


def test_a_slow_first_step_counts_once_in_the_estimate(train, tmp_path):
    train(tmp_path)
    state = json.loads((tmp_path / "trainer_state.json").read_text())
    for entry, seconds in zip(
        state["log_history"], [{"step_time": 60}, {"step_time": 2}, {"train_runtime": 64}], strict=True
    ):
        entry.update(seconds)
    (tmp_path / "trainer_state.json").write_text(json.dumps(state))
    assert review_step(tmp_path, {"prompt": [{"role": "user", "content": "4"}]}, 500, 100) == 100 + 498 * 3


def test_the_demo_trains_with_the_gated_mix(train, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "enable_cudnn_sdp", (switched := []).append)
    train(tmp_path, "--reward_mix", "gated")
    run = RunFolder(tmp_path)
    assert run.finished and run.holds_model and "rewards/gated_guarded_trace_reward/mean" in run.log[1]
    assert run.settings["scale_rewards"] == "none" and switched == [False]
    assert run.base_model["class"] == "LlamaForCausalLM" and run.tagger == "compact"


def test_the_no_gold_mix_needs_no_answer_column(train, tmp_path):
    (tmp_path / "questions.csv").write_text("question\neach bag holds 4 apples ?\neach bag holds 6 apples ?\n")
    train(tmp_path / "run", "--reward_mix", "no_gold", "--dataset_name", tmp_path / "questions.csv", "--max_steps", 1)
    record = read_record(tmp_path / "run/run.json")
    assert record["finished"] and "worked_consensus_reward" in record["rewards"]
    assert record["config"]["scale_rewards"] == "none"


def test_a_reward_of_ones_own_gets_each_chats_other_columns(train, tmp_path, monkeypatch):
    (tmp_path / "columns_reward.py").write_text(
        "calls = []\ndef f(**keywords):\n  calls.append(keywords)\n  return [0] * 8"
    )
    monkeypatch.syspath_prepend(tmp_path)
    chats = [[{"role": "system", "content": "so"}, {"role": "user", "content": f"{n} apples ?"}] for n in (4, 6)]
    rows = [{"tests": [1, "a"], "answer": "9"}, {"tests": "42", "level": {"of": 2}, "truncated": True}]
    rows = [row | {"prompt": chat, "gold": 4} for row, chat in zip(rows, chats, strict=True)]
    (data := tmp_path / "chats.json").write_text(json.dumps(rows))
    flags = ["--dataset_name", data, "--question_column", "prompt", "--answer_column", "gold", "--instruction", ""]
    flags += ["--reward_funcs", "columns_reward:f", "accuracy", "length", "--num_generations", 4, "--max_steps", 1]
    train(tmp_path / "run", *flags)

    [call] = sys.modules["columns_reward"].calls
    first, second = (call["prompts"].index(chat) for chat in chats)
    assert [call[name][first] for name in ("tests", "level", "answer", "solution")] == [[1, "a"], None, "9", "4"]
    assert [call[name][second] for name in ("tests", "level", "input_truncated")] == ["42", {"of": 2}, True]
    run = RunFolder(tmp_path / "run")
    assert run.settings["system_prompt"] == "so" and run.trained_on(["6  Apples ?", "5 apples ?"]) == ["6  Apples ?"]
    assert "gold_column:solution" in run.record["rewards"]["accuracy_reward"]

    data.write_text(json.dumps([rows[0] | {"tests": []}, rows[1]]))
    with pytest.raises(ValueError, match="columns was"):
        train(tmp_path / "run", *flags)


def test_a_killed_run_ends_with_the_same_adapter(train, tmp_path):
    flags = ["--max_steps", 3, "--save_total_limit", 3, "--reward_funcs", "shuffled_trace", "accuracy", "length"]
    train(tmp_path, *flags)
    whole = adapter(tmp_path)

    unfinish(tmp_path)  # After the last step.
    train(tmp_path, *flags)
    assert adapter(tmp_path) == whole

    unfinish(tmp_path)  # While the second checkpoint was being written.
    shutil.rmtree(tmp_path / "checkpoint-3")
    (tmp_path / "checkpoint-2/trainer_state.json").write_text('{"global_st')
    first_step = (tmp_path / "completions/completions_00001.parquet").stat().st_mtime_ns
    train(tmp_path, *flags)
    assert adapter(tmp_path) == whole
    assert (tmp_path / "completions/completions_00001.parquet").stat().st_mtime_ns == first_step


def test_a_damaged_checkpoint_is_named_and_nothing_is_overwritten(train, tmp_path):
    train(whole := tmp_path / "whole")
    damages = {
        "optimizer.pt": Path.unlink,
        "rng_state.pth": lambda file: os.truncate(file, 100),
        "adapter_model.safetensors": lambda file: os.truncate(file, file.stat().st_size - 1),
    }
    for name, damage in damages.items():
        unfinish(folder := shutil.copytree(whole, tmp_path / name))
        damage(folder / "checkpoint-2" / name)
        before = contents(folder)
        with pytest.raises(ValueError, match=rf"checkpoint-2 is damaged.* {name}\..*checkpoint \S+checkpoint-1\.$"):
            train(folder)
        assert contents(folder) == before
    with pytest.raises(ValueError, match=r"has not finished.*checkpoint-1"):
        RunFolder(folder).check_trained(folder)
    train(folder, "--resume_from_checkpoint", folder / "checkpoint-1")
    assert adapter(folder) == adapter(whole) and len([*folder.glob("abandoned-*/checkpoint-2/optimizer.pt")]) == 1

    unfinish(whole)
    for state in whole.glob("*/trainer_state.json"):
        state.write_text("{")
    before = contents(whole)
    for flags in ([], ["--allow_changes", "--seed", 1]):
        with pytest.raises(ValueError, match=r"checkpoint-1 is damaged.*checkpoint-2 is damaged.*another output_dir"):
            train(whole, *flags)
    assert contents(whole) == before


def test_a_full_disk_in_the_first_checkpoint_starts_again_without_the_old_rollouts(train, tmp_path, monkeypatch):
    def fill_the_disk(trainer, folder):
        Path(folder, "optimizer.pt").write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RecipeTrainer, "_save_optimizer_and_scheduler", fill_the_disk)
        train(tmp_path, "--save_steps", 2)
    same = shutil.copytree(tmp_path, tmp_path / ".same")
    train(same, "--save_steps", 2)
    assert RunFolder(same).finished

    train(tmp_path, "--max_steps", 1)
    assert [table.name for table in RunFolder(tmp_path).tables] == ["completions_00001.parquet"]
    kept = sorted(path.name for path in tmp_path.glob("abandoned-*/*"))
    assert kept == ["checkpoint-2", "completions_00001.parquet", "completions_00002.parquet"]


def test_an_evaluation_leaves_its_steps_logged_rollouts(tiny_policy, tmp_path, monkeypatch):
    held_out = Dataset.from_dict({"prompt": ["area of a circle ?"], "solution": ["4"]})
    monkeypatch.setattr(trl, "GRPOTrainer", partial(RecipeTrainer, eval_dataset=held_out))
    settings = {"eval_strategy": "steps", "eval_steps": 1, "per_device_eval_batch_size": 4, "log_completions": True}
    trainer = build_trainer(tiny_policy, tmp_path, rewards=[length_reward], **settings)
    trainer.train()
    assert "eval_reward" in trainer.state.log_history[1]
    logged = [(row["step"], row["prompt"][:8]) for row in read_rows(tmp_path)]
    assert logged == [(1, "each bag")] * 4 + [(2, "each bag")] * 4


def test_a_run_whose_trainer_saved_no_weights_is_not_finished(train, tmp_path, monkeypatch):
    monkeypatch.setattr(RecipeTrainer, "save_model", lambda *_, **__: None)
    with pytest.raises(OSError, match="saved no weights"):
        train(tmp_path, "--max_steps", 1, "--save_strategy", "no")
    assert not RunFolder(tmp_path).finished


@pytest.mark.parametrize(("trainers", "engines", "batch"), [(1, 2, 64), (2, 1, 32), (2, 2, 32)])
def test_a_tensor_parallel_group_shares_a_seed_and_a_batch(monkeypatch, tmp_path, trainers, engines, batch):
    monkeypatch.setattr(GRPOTrainer, "train", lambda _: torch.initial_seed())
    trainer, seeds, printed = object.__new__(RecipeTrainer), [], []
    vars(trainer).update(save_state=list, save_model=list, accelerator=SimpleNamespace(print=printed.append))
    trainer._tp_size = trainers
    settings = {"use_vllm": True, "seed": 10, "generation_batch_size": 64, "world_size": 4, "hub_token": None}
    trainer.args = SimpleNamespace(**settings, vllm_tensor_parallel_size=engines, output_dir=tmp_path)
    for rank in range(4):
        trainer.args.process_index = rank
        seeds.append(trainer.train())
    assert seeds == [10, 10, 11, 11] and f"A batch is {batch} completions" in printed[0]


def test_another_signature_or_setting_resumes_only_when_allowed(train, tmp_path, paper_layout):
    train(tmp_path, "--max_steps", 1)
    with pytest.raises(ValueError, match=r"signature was 'tagger:compact.*--allow_changes"):
        train(tmp_path, "--max_steps", 1, "--tagger", paper_layout)
    with pytest.raises(ValueError, match="max_steps was 1 and is now 2"):
        train(tmp_path)
    train(tmp_path, "--tagger", paper_layout, "--allow_changes")
    record = read_record(tmp_path / "run.json")
    assert "paper_layout" in record["signature"] and (tmp_path / "checkpoint-2").is_dir()
    assert [(run["until"], run["signature"][:14]) for run in record["earlier"]] == [("checkpoint-1", "tagger:compact")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dataset_name", "absent.jsonl"], "no data at"),
        (["--reward_funcs", "trace", "accuracy", "size"], "Unknown reward"),
        (["--tagger", "./absent"], "no model folder"),
        (["--max_problems", 1, "--gradient_accumulation_steps", 2], "A step takes 2 problems"),
        (["--resume_from_checkpoint", "elsewhere"], "resumes by itself"),
    ],
)
def test_mistakes_show_before_the_policy_loads(train, tmp_path, flags, message):
    with pytest.raises((ValueError, OSError), match=message):
        train(tmp_path / "run", "--model_name_or_path", tmp_path / "no-policy", *flags)


def test_a_folder_in_use_or_with_other_files_is_left_alone(train, tmp_path):
    with sole_writer(tmp_path), pytest.raises(OSError, match="Another process"):
        train(tmp_path)
    (tmp_path / "README.md").write_text("Mine.")
    with pytest.raises(FileExistsError, match="new or empty"):
        train(tmp_path)


def test_a_shown_completion_stays_text(tmp_path, compact, capsys):
    (tmp_path / "completions").mkdir()
    row = {"step": 1, "prompt": "[/b]?", "completion": "So [red]4[/red] \x1b[2J.", "advantage": 0.0, "a_reward": None}
    Dataset.from_list([row]).to_parquet(tmp_path / "completions/completions_00001.parquet")
    show_completion(tmp_path, compact)
    shown = capsys.readouterr().out
    assert "[/b]?" in shown and "[red]4[/red]" in shown and "\x1b[2J" not in shown


def test_messages_that_trl_stored_as_json_text_are_shown(tmp_path, capsys):
    (tmp_path / "completions").mkdir()
    finished = {"role": "assistant", "reasoning_content": "Two and two.", "content": "Four."}
    turns = [[finished], [{"role": "assistant", "content": "Cut of"}]]
    rows = [{"step": 1, "prompt": "2 + 2?", "completion": each, "advantage": 0.0} for each in turns]
    Dataset.from_list(rows, on_mixed_types="use_json").to_parquet(tmp_path / "completions/completions_00001.parquet")
    show_completion(tmp_path, None)
    show_rewards(tmp_path)
    assert re.search(r"(?s)Two and two\..*Four\..*Cut of", capsys.readouterr().out)
