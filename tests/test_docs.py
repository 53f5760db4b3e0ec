"""The manual's Python blocks run and do what their pages say, and its generated pages are up to date."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM
from typer.testing import CliRunner

import trace_reward
from trace_reward.cli import app
from trace_reward.experiments.ablation.plan import read_plan

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
ROOT = Path(__file__).parents[1]
POLICY = "HuggingFaceTB/SmolLM2-135M-Instruct"
THINKING_GUIDE = "docs/thinking-models.md"


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def command_output(page, holding):
    """Run the page's one `trace-reward` command that holds these words, in this process."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    [command] = [line for line in lines if holding in line]
    result = CliRunner().invoke(app, shlex.split(command)[1:])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def run(tiny_policy, tmp_path, monkeypatch, capsys):
    """Run a page's blocks in order, on a tiny policy, and return their variables.

    A block of text that directly follows a block of Python must be what that prints.
    """
    monkeypatch.chdir(tmp_path)

    def run_page(page, *changes):
        variables = {}
        for code, printed in re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text_of(page), re.DOTALL):
            for old, new in [(POLICY, str(tiny_policy)), *changes]:
                code = code.replace(old, new)
            capsys.readouterr()
            exec(code, variables)
            assert not printed or capsys.readouterr().out == printed
        return variables

    return run_page


@pytest.fixture
def judge_server():
    """Stands in for a server with OpenAI's API. It rates everything 6, and keeps what it was asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(request["messages"][0]["content"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", "content": "6"}}]}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def logged_steps(run_folder, step):
    return json.loads((run_folder / f"checkpoint-{step}/trainer_state.json").read_text())["log_history"]


def test_the_readmes_programs_train(run, tmp_path):
    run("README.md")
    for name in ("first", "trace"):
        log = logged_steps(tmp_path / "runs" / name, 2)
        assert all(any(re.fullmatch(r"rewards/\w*trace_reward/mean", key) for key in step) for step in log[:2])


def test_the_readmes_picture_shows_what_explain_gives(run):
    command_output("docs/watch.md", "--text")
    page = Path("explain.html").read_text("utf-8")
    worked, bare = re.search(r"The worked one scores (\S+), and the bare one (\S+)\.\]", text_of("README.md")).groups()
    assert f"guarded {worked}, from TRACE 0.823" in page and f"guarded {bare}, from TRACE 0.925" in page


@pytest.mark.parametrize("page", ["quickstart", "score", "frameworks"])
def test_a_page_prints_what_it_shows(run, page):
    assert "```\n\n```text\n" in text_of(f"docs/{page}.md")
    run(f"docs/{page}.md")


def test_the_guide_for_thinking_models(run, tmp_path, tiny_policy, judge_server):
    address = ("localhost:8000", f"127.0.0.1:{judge_server.server_port}")
    small = (
        'GRPOConfig(max_steps=1, logging_steps=1, use_cpu=True, bf16=False, generation_kwargs={"max_new_tokens": 9}, '
    )
    page = run(
        THINKING_GUIDE, ("deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B", str(tiny_policy)), ("GRPOConfig(", small), address
    )
    table = text_of(THINKING_GUIDE).partition("## What to chart")[2].partition("\n## ")[0]
    keys = re.findall(r"`(\S+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    charted = {key.replace("...", "gated_guarded_trace_reward/guarded_trace_reward") for key in keys}
    assert len(charted) > 10 and charted <= logged_steps(tmp_path / "runs/think", 1)[0].keys()

    texts = [page["completions"][name].replace(">25", ">\\boxed{25}") for name in ("sound work", "a wrong answer")]
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    batch = {"question": [page["question"]] * 2, "solution": [25] * 2, "completion_ids": [[7] * 99] * 2}
    assert page["with_judge"].summed(completions, **batch) == pytest.approx([1.1 + 6 / 9, 0.1])
    assert len(judge_server.asked) == 1 and "84 - 59 = 25" in judge_server.asked[0]
    assert page["control"].summed(completions, **batch) == pytest.approx([1.1, 0.1])
    assert page["with_format"].summed(completions, **batch) == pytest.approx([2.2, 0.1])
    assert page["gated_trace"](completions, **batch) == pytest.approx([0.9, 0])

    Path("judge.yaml").write_text(blocks(THINKING_GUIDE, "yaml")[0])
    plan = read_plan(Path("judge.yaml"))
    assert plan.described("judge")["reward"] == "1 accuracy + 0.1 length + 1 my_rewards:gated_judge"


def test_the_page_on_frameworks_shows_the_example_that_verifiers_runs():
    assert text_of("examples/verifiers_taskset.py") in blocks("docs/frameworks.md", "py")


def test_the_reference_pages_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs/make_reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run `python docs/make_reference.py`, and commit the pages."
    assert all(f"`{name}`" in text_of("docs/api.md") for name in trace_reward.__all__)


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
    assert page["lenient_mix"].signature.values_of("derivation") == ["True", "False"]


def test_the_methods_worked_example_is_what_the_tagger_gives(compact):
    page = text_of("docs/method.md")
    rows = re.findall(r"^\| (.*\.) \| ([A-Z][\w/, ]+) \|$", page.partition("\n## ")[0], re.MULTILINE)
    first, whole = compact.score(" ".join(text for text, _ in rows[:count]) for count in (3, 4))
    assert [sentence.labels for sentence in whole.sentences] == [set(labels.split(", ")) for _, labels in rows]
    assert f"score {first.score}:" in page and f"the score is {whole.score:.3f}." in page
    check, score = re.search(
        r'Add "(.*?)" to the first three sentences .* falls to (\S+)\.\n', page, re.DOTALL
    ).groups()
    [checked] = compact.score([" ".join([*(text for text, _ in rows[:3]), *check.split()])])
    assert f"{checked.score:.2f}" == score


def test_the_verifier_guide_builds_a_mix_with_both_rewards(run):
    mix = run("docs/verifier.md")["mix"]
    batch = {"word": ["stop"] * 2, "completion_ids": [[7] * 99] * 2, "prompts": ["Reverse the word stop."] * 2}
    right, wrong = mix.summed(["pots", "spot"], **batch)
    assert right >= 1.2 and wrong == pytest.approx(0.2)


def test_the_best_of_n_is_the_right_and_worked_one(run):
    page = run("docs/best-of-n.md")
    assert page["best_of"](page["question"], page["samples"]) == page["samples"][1]
    assert page["best_of"](page["question"], ["It is 25."]) == "It is 25."
