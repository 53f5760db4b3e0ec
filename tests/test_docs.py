"""The manual's Python blocks run, and do what their pages say."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
ROOT = Path(__file__).parents[1]
POLICY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def run(tiny_policy, tmp_path, monkeypatch):
    """Run a page's blocks in order, on a tiny policy, and return their variables."""
    monkeypatch.chdir(tmp_path)

    def run_page(page):
        variables = {}
        for block in blocks(page):
            exec(block.replace(POLICY, str(tiny_policy)), variables)
        return variables

    return run_page


def logged_steps(run_folder, step):
    return json.loads((run_folder / f"checkpoint-{step}/trainer_state.json").read_text())["log_history"]


def test_the_readmes_programs_train(run, tmp_path):
    run("README.md")
    for name in ("first", "trace"):
        log = logged_steps(tmp_path / "runs" / name, 2)
        assert all(any(re.fullmatch(r"rewards/\w*trace_reward/mean", key) for key in step) for step in log[:2])


def test_the_quickstart_prints_what_its_comments_say(run, capsys):
    run("docs/quickstart.md")
    promised = re.findall(r"^print.*  # (.*)$", (ROOT / "docs/quickstart.md").read_text("utf-8"), re.MULTILINE)
    assert capsys.readouterr().out.splitlines() == promised


def test_the_own_script_trains_evaluates_and_merges(run, tmp_path, tiny_policy):
    page = run("docs/own-script.md")
    logged = {key for step in logged_steps(tmp_path / "runs/mine", 3) for key in step}
    assert {"rewards/think_format_reward/mean", "eval_rewards/accuracy_reward/mean", "watch/alarm"} <= logged

    # Three steps hardly move a policy, so the merge is repeated with an adapter that does.
    for name, weight in page["trainer"].model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, generator=torch.Generator().manual_seed(0))
    page["trainer"].save_model()
    exec(blocks("docs/own-script.md")[-1], page)
    merged, base = (AutoModelForCausalLM.from_pretrained(folder) for folder in ("merged", tiny_policy))
    ids = torch.tensor([[5, 6, 7]])
    assert merged.dtype == torch.float32
    assert not torch.allclose(merged(ids).logits, base(ids).logits.float(), atol=1e-2)
    torch.testing.assert_close(merged(ids).logits, page["trainer"].model.eval()(ids).logits)

    page["splits"]["train"].rename_column("target", "solution").to_json("problems/train.jsonl")
    [command] = blocks("docs/own-script.md", "bash")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command.replace(POLICY, str(tiny_policy)), shell=True, check=True, env=os.environ | {"PATH": path})
    assert "rewards/guarded_trace_reward/mean" in logged_steps(tmp_path / "runs/trl", 2)[0]


def test_a_changed_mix_keeps_its_settings(run):
    page = run("docs/mixes.md")
    assert (page["args"].max_completion_length, page["args"].scale_rewards) == (4096, "none")
    assert page["control"].config["reward_weights"] == [1, 0, 0.1]
    assert page["with_format"].reward_funcs[-1].__name__ == "think_format_reward"
    assert page["with_format"].config["scale_rewards"] == "none"


def test_the_readmes_worked_example_is_what_the_tagger_gives(compact):
    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| (.*\.) \| ([A-Z][\w/, ]+) \|$", readme.partition("## Start")[0], re.MULTILINE)
    first, whole = compact.score(" ".join(text for text, _ in rows[:count]) for count in (3, 4))
    assert [sentence.labels for sentence in whole.sentences] == [set(labels.split(", ")) for _, labels in rows]
    assert f"score {first.score}:" in readme and f"the score is {whole.score:.3f}." in readme
    check, score = re.search(
        r'Add "(.*?)" to the first three sentences .* falls to (\S+)\.\n', readme, re.DOTALL
    ).groups()
    [checked] = compact.score([" ".join([*(text for text, _ in rows[:3]), *check.split()])])
    assert f"{checked.score:.2f}" == score


def test_the_verifier_guide_builds_a_mix_with_both_rewards(run):
    mix = run("docs/verifier.md")["mix"]
    batch = {"word": ["stop"] * 2, "completion_ids": [[7] * 99] * 2, "prompts": ["Reverse the word stop."] * 2}
    right, wrong = mix.summed(["pots", "spot"], **batch)
    assert right >= 1.2 and wrong == pytest.approx(0.2)


def test_the_filter_keeps_the_row_that_does_the_work(run):
    assert ["4 * 6" in text for text in run("docs/score.md")["kept"]["completion"]] == [True]


def test_the_best_of_n_is_the_right_and_worked_one(run):
    page = run("docs/best-of-n.md")
    assert page["best_of"](page["question"], page["samples"]) == page["samples"][1]
    assert page["best_of"](page["question"], ["It is 25."]) == "It is 25."


def test_one_call_scores_for_any_framework(run, capsys):
    run("docs/trainers.md")
    assert float(capsys.readouterr().out) > 1.1
