import json
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import trl

import gsm8k_grpo
from ablating import run_ablation
from trace_reward.experiments.ablation import ablate, dry_run
from trace_reward.experiments.ablation.plan import read_plan
from trace_reward.experiments.evaluation import evaluate as gsm8k_eval
from trace_reward.experiments.training.arguments import parse_arguments
from trace_reward.runs.folder import RunFolder

pytestmark = pytest.mark.filterwarnings("ignore:The training data holds")


@pytest.fixture
def launched(monkeypatch, compact):
    """Runs the jobs in this process, and lists them. Those of an arm named `stop` stand for a kill."""
    jobs = []
    for module in (ablate, gsm8k_eval, gsm8k_grpo):
        monkeypatch.setattr(module, "TraceScorer", lambda *_, **__: compact)

    def execute(job):
        jobs.append("/".join(job.folder.parts[-3:]))
        if "stop" in job.folder.parts:
            raise KeyboardInterrupt
        argv = ["--config", str(job.config)]
        job.log.write_text("sampler.py:1: UserWarning: What the job warned of.\n")
        try:
            if job.trains:
                gsm8k_grpo.main(*parse_arguments(argv))
            else:
                gsm8k_eval.run_from_command_line(argv)
        except (ValueError, SystemExit):
            return False
        return True

    monkeypatch.setattr(ablate, "execute", execute)
    monkeypatch.setattr(dry_run, "execute", execute)
    return jobs


def test_the_smoke_ablation_in_real_processes(smoke, tmp_path, monkeypatch):
    def edit(config):
        config["eval"].update(instruction="<b>`Hi`")
        config["train"] |= {"hub_token": "hf_sesame", "model_init_kwargs": {"token": "hf_sesame_1"}}
        config["arms"]["accuracy_length"] |= {"hub_token": "hf_sesame_2", "vllm_server_base_url": "http://me:sesame@a"}
        config["arms"]["trace_accuracy_length"] = {"reward_weights": {"token_probe.has_token": 0}}

    (tmp_path / "token_probe.py").write_text(
        "import os\ndef has_token(completions, **_): return [os.environ['HF_TOKEN'] == 'hf_sesame'] * len(completions)"
    )
    monkeypatch.chdir(tmp_path)
    results = run_ablation(smoke(edit), tmp_path / "out")
    assert not [path for path in (tmp_path / "out").rglob("*.*") if path.is_file() and b"sesame" in path.read_bytes()]
    assert not results["failed"], [log.read_text()[-2000:] for log in tmp_path.rglob("*.log")]
    assert json.loads((tmp_path / "out/results.json").read_text()) == {"format_version": 2, **results}
    assert results["arms"]["trace_accuracy_length"]["runs"][0]["curves"]["rewards/has_token"] == [1, 1]
    plain = results["arms"]["accuracy_length"]
    assert dict(zip(plain["reward_funcs"], plain["reward_weights"], strict=True))["trace"] == 0
    assert plain["runs"][0]["curves"]["step"] == [1, 2] and min(plain["runs"][0]["curves"]["trace"]) > 0
    assert min(plain["runs"][0]["curves"]["sentences"]) > 0.5
    assert results["untrained"]["problems"] == 8 and len(results["differences"]) == 3
    assert "| `trace_accuracy_length` | `accuracy_length` | 1 |" in (tmp_path / "out/report.md").read_text("utf-8")
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")

    cost = plain["runs"][0]["cost"]
    assert cost["train_seconds"] > 2 * cost["step_seconds"] > 0 and cost["eval_seconds"] > 0
    assert 0 < cost["reward_share"] < 1 and 1e8 < cost["host_memory"] < 1e10
    tokens = sum(plain["runs"][0]["curves"]["tokens"]) * 4
    assert cost["tokens_per_second"] == pytest.approx(tokens / (2 * cost["step_seconds"]))
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<li>trace_accuracy_length is not shown to be better or worse than" in page
    assert "<svg" in page and "&lt;b&gt;`Hi`" in page and "<b>" not in page


def test_flags_choose_arms_and_seeds_and_override_the_config():
    flags = "--learning_rate 1e-4 --use_vllm false --max_problems=9 --eval.max_problems 3 --instruction a:"
    plan = read_plan("ablation", ["guarded", "accuracy"], [7], flags.split())
    assert {name: arm.seeds for name, arm in plan.arms.items()} == {"guarded": [7], "accuracy": [7]}
    assert plan.baseline == "guarded" and read_plan("ablation", ["guarded", "accuracy_length"]).baseline != "guarded"
    shared, whole = {"use_vllm": False, "instruction": "a:"}, read_plan("ablation")
    assert plan.train == whole.train | shared | {"learning_rate": 1e-4, "max_problems": 9}
    assert plan.eval == whole.eval | shared | {"max_problems": 3}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arms gated", "'gated' is not an arm.*gated_trace.*gated_mix"),
        ("--seeds 1 1", "different whole numbers"),
        ("--max_step 1", "does not know --max_step 1"),
        ("--eval.max_steps 1", "does not know --max_steps 1"),
        ("--use_dora --dataset_name easy_problems", "vLLM cannot evaluate a DoRA adapter.*--eval.use_vllm false"),
        ("--reward_mix gated", "train cannot set 'reward_mix'"),
    ],
)
def test_mistakes_in_the_flags(tmp_path, flags, message):
    with pytest.raises(SystemExit, match=message):
        ablate.run_from_command_line(["--config", "ablation", "--output_dir", str(tmp_path), *flags.split()])


def test_the_paper_config_is_the_start_of_the_ablation():
    assert read_plan("paper") == read_plan("ablation", ["accuracy_length", "trace_accuracy_length"])


def test_a_dry_run_shows_every_arms_rewards_and_keeps_nothing(smoke, tmp_path, launched, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    config = smoke(lambda config: config["arms"].update(votes={"reward_funcs": ["consensus"]}))
    flags = ["--config", config, "--output_dir", tmp_path / "out", "--dry_run", "--seeds", 0, 1, "--max_steps", 7]
    ablate.run_from_command_line(list(map(str, flags)))
    before, _, shown = capsys.readouterr().out.partition("as the policy reads it")
    assert "Warning: What the job warned of." in before
    for words in ("<eos>", "consensus", "length", "of 7 steps", "Trainings left: 6", "Evaluations left: 7"):
        assert words in shown
    assert len(launched) == 2 and not (tmp_path / "out").exists()


def test_the_workers_of_a_job_end_with_a_killed_ablation(tmp_path):
    script = (
        "import sys; from pathlib import Path; from trace_reward.experiments.ablation.jobs import Job, execute; "
        "execute(Job(Path(sys.argv[1]), {}, {}, ['--num_processes', '1']))"
    )
    os.mkfifo(tmp_path / "train.yaml")  # The worker would wait for its config for ever.
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "train"]) as process:
        while len(started := psutil.Process(process.pid).children(recursive=True)) < 3:  # With the watchdog.
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    _, left = psutil.wait_procs(started, timeout=3)
    alive = [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE]
    for worker in alive:
        worker.kill()
    assert alive == []


def test_resuming_failing_and_changing(smoke, tmp_path, launched):
    out, good = tmp_path / "out", {"reward_funcs": ["length"]}
    broken = {**good, "scale_rewards": "sideways", "seeds": [0]}

    def run(edit=lambda config: None, **arms):
        launched.clear()
        return run_ablation(smoke(lambda config: (config.update(arms=arms, baseline="good"), edit(config))), out)

    with pytest.raises(KeyboardInterrupt):
        run(good=good, stop=good)
    results = run(lambda config: config.update(seeds=[0, 1]), broken=broken, good=good)
    assert launched == ["broken/seed-0/train", "good/seed-1/train", "good/seed-1/eval"]
    assert results["failed"] == [{"arm": "broken", "seed": 0, "log": "broken/seed-0/train.log"}]
    assert results["arms"]["good"]["sd"]["trace"] > 0
    assert "A run failed" in (out / "report.md").read_text("utf-8")

    out = shutil.move(out, tmp_path / "moved")
    run(lambda config: config["eval"].update(batch_size=2), good=good)
    assert launched == []

    renamed = {"arms": {"fine": {**good, "former_name": "good"}}, "baseline": "fine"}
    assert len(run(lambda config: config.update(renamed))["arms"]["fine"]["runs"]) == 1 and launched == []

    with pytest.raises(ValueError, match="reward_weights was"):
        run(good={**good, "reward_weights": [2]})
    for section, change, message in [
        ("train", {"learning_rate": 0.1}, "learning_rate was"),
        ("train", {"dataset_name": str(tmp_path / "other.jsonl")}, "problems was"),
        ("eval", {"temperature": 1.0}, "temperature was"),
    ]:
        (tmp_path / "other.jsonl").write_text('{"question": "One?", "answer": 1}')
        with pytest.raises(ValueError, match=message):
            run(lambda config: config[section].update(change), good=good)  # noqa: B023

    assert run(broken={**good, "seeds": [0]}, good=good)["failed"] == []  # It had kept nothing, so it may be mended.


def test_problems_that_change_under_a_running_ablation_stop_it(smoke, tmp_path, launched, monkeypatch):
    data, execute = tmp_path / "test.jsonl", ablate.execute
    data.write_text(original := '{"question": "One?", "answer": 1}')
    config = smoke(lambda config: config["eval"].update(dataset_name=str(data)))
    monkeypatch.setattr(ablate, "execute", lambda job: data.write_text(original.replace("1", "2")) and execute(job))
    for _ in range(2):
        with pytest.raises(ValueError, match=r"untrained/eval holds work under other settings: problems was"):
            run_ablation(config, tmp_path / "out")
        data.write_text(original)
    assert len(launched) == 1


def test_an_ablation_trains_and_tests_with_a_verifier(smoke, tmp_path, launched, monkeypatch):
    (tmp_path / "arm_check.py").write_text("def is_easy(level, **_): return [float(each == 'easy') for each in level]")
    monkeypatch.syspath_prepend(tmp_path)
    (data := tmp_path / "a.csv").write_text("question,level\nso ?,easy\nbut ?,hard\n")

    def edit(config):
        config.update(arms={"a": {}}, baseline="a")
        config["train"] |= {"verifier": "arm_check.is_easy", "dataset_name": str(data), "max_steps": 1}
        config["eval"] |= {"group_by": ["level"]}

    assert not run_ablation(smoke(edit), tmp_path / "out")["failed"]
    assert "| `easy` | 1 | 100.0 | 100.0 |" in (tmp_path / "out/report.md").read_text("utf-8")


def test_an_arm_changes_a_mix_and_keeps_its_settings(tmp_path):
    arms = read_plan("ablation").arms
    for name, weight in (("gated_mix_trace_0", 0), ("gated_mix_trace_quarter", 0.25), ("gated_mix", 1)):
        assert arms[name].settings == arms["gated_mix"].settings | {"reward_weights": [1, weight, 0.1, 0]}
    (tmp_path / "plan.yaml").write_text(
        "train: {reward_mix: gated, reward_weights: {length: 0}}\n"
        "arms: {a: {beta: 1}, b: {reward_weights: {accuracy: 2}}, c: {reward_funcs: [length]}}"
    )
    described = [read_plan(tmp_path / "plan.yaml").described(name) for name in "abc"]
    assert [(arm["reward"], arm["scale_rewards"]) for arm in described] == [
        ("1 accuracy + 1 gated_guarded_trace", "none"),
        ("2 accuracy + 1 gated_guarded_trace", "none"),
        ("1 length", "group"),
    ]


def test_arms_differ_in_any_setting_and_an_edited_reward_is_noticed(smoke, tmp_path, launched, monkeypatch):
    def run(divisor):
        code = f"def brevity(completions, **_):\n    return [len(str(c)) / {divisor} for c in completions]\n"
        (tmp_path / "arm_rewards.py").write_text(code)
        monkeypatch.delitem(sys.modules, "arm_rewards", raising=False)
        arms = {"a": {}, "b": {"beta": 0.5, "instruction": "wait", "reward_weights": {"arm_rewards.brevity": 1}}}
        return run_ablation(smoke(lambda config: config.update(arms=arms, baseline="a")), tmp_path / "out")

    monkeypatch.syspath_prepend(tmp_path)
    results = run(10)
    assert results["differing_settings"].keys() == {"reward", "beta", "instruction"}
    assert [(pair["arm"], pair["against"]) for pair in results["differences"]] == [("a", "untrained"), ("b", "a")]
    [own] = results["arms"]["b"]["runs"]
    assert min(own["curves"]["rewards/brevity"]) > 0 and own["example"]["prompt"].endswith("wait <eos> ")
    assert RunFolder(tmp_path / "out/b/seed-0/train").settings["beta"] == 0.5
    report = (tmp_path / "out/report.md").read_text("utf-8")
    assert report.startswith("# Ablation\n\nThe arms differ in `reward`, ") and f"trl {trl.__version__}" in report
    assert len(results["trained_on"]) == 8 and f"- `{own['example']['question']}`: `a`, `b`" in report

    launched.clear()
    assert run(10) == results and launched == []
    with pytest.raises(ValueError, match="the reward brevity has changed meaning"):
        run(1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arms: {a: {reward_funcs: [trace], seed: 1}}", "The arm a cannot set 'seed'"),
        ("arms: {a: {reward_funcs: [trace]}, a: {reward_funcs: [length]}}", "given twice"),
        ("arms: {../a: {reward_funcs: [trace]}}", "name may hold"),
        ("arms: {a: {reward_funcs: [trice]}}", "Unknown reward"),
        ("arms: {a: {reward_mix: gated, reward_funcs: [trace]}}", "Give it or reward_funcs"),
        ("arms: {a: {reward_funcs: [trace], reward_weights: [1, 2]}}", "one weight for each"),
        ("arms: {a: {reward_funcs: [trace], guard_min_contribution: 2}}", "no guarded reward"),
        ("arms: {a: {reward_mix: gated, guards_off: [sums]}}", "The guards are"),
        ("arms: {a: {reward_funcs: [trace]}}\nseeds: 3", "seeds must list"),
        ("arms: {a: {reward_funcs: [trace]}}\nbaseline: b", "not an arm"),
        ("train: {max_step: 1}", "train cannot set 'max_step'"),
        ("eval: {samples: 1}", "eval cannot set 'samples'"),
        ("", "needs `arms`"),
        ("arms: [", "not valid YAML"),
    ],
)
def test_mistakes_in_a_plan(tmp_path, text, message):
    (tmp_path / "plan.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_plan(tmp_path / "plan.yaml")
