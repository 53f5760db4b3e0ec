import json
import shutil

import pytest
from trl import TrlParser

import gsm8k_grpo
from trace_reward.experiments.ablation import ablate
from trace_reward.experiments.ablation.plan import read_plan
from trace_reward.experiments.ablation.results import COMPARED, paired_differences
from trace_reward.experiments.evaluation import evaluate as gsm8k_eval
from trace_reward.experiments.evaluation.arguments import EvalArguments
from trace_reward.experiments.training.arguments import parse_arguments

pytestmark = pytest.mark.filterwarnings("ignore:.*also trained on")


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
        try:
            if job.trains:
                gsm8k_grpo.main(*parse_arguments(argv))
            else:
                gsm8k_eval.main(*TrlParser(EvalArguments).parse_args_and_config(argv))
        except ValueError:
            return False
        return True

    monkeypatch.setattr(ablate, "execute", execute)
    return jobs


def test_the_smoke_ablation_in_real_processes(smoke, tmp_path):
    results = ablate.main(smoke(), tmp_path / "out")
    assert not results["failed"], [log.read_text()[-2000:] for log in tmp_path.rglob("*.log")]
    assert json.loads((tmp_path / "out/results.json").read_text()) == {"format_version": 1, **results}
    plain = results["arms"]["accuracy_length"]
    assert dict(zip(plain["reward_funcs"], plain["reward_weights"], strict=True))["trace"] == 0
    assert plain["runs"][0]["curves"]["step"] == [1, 2] and min(plain["runs"][0]["curves"]["trace"]) > 0
    assert min(plain["runs"][0]["curves"]["sentences"]) > 0.5
    assert results["untrained"]["problems"] == 8 and len(results["differences"]) == 3
    assert "| `trace_accuracy_length` | `accuracy_length` | 1 |" in (tmp_path / "out/report.md").read_text("utf-8")
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")


def test_resuming_failing_and_changing(smoke, tmp_path, launched):
    out, good = tmp_path / "out", {"reward_funcs": ["length"]}
    broken = {**good, "scale_rewards": "sideways", "seeds": [0]}

    def run(edit=lambda config: None, **arms):
        launched.clear()
        return ablate.main(smoke(lambda config: (config.update(arms=arms, baseline="good"), edit(config))), out)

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


def scores(*values):
    return dict.fromkeys(COMPARED, values)


def test_differences_leave_out_the_problems_to_which_a_figure_does_not_apply():
    nan = float("nan")
    assert paired_differences({0: scores(1, nan, 1)}, {0: scores(0, nan, 1)})["derived"]["mean"] == 0.5
    assert set(paired_differences({0: scores(nan)}, {0: scores(nan)})["derived"].values()) == {None}


def test_differences_are_paired_by_seed_and_by_problem():
    runs = {0: scores(11, 22), 1: scores(52, 63), 2: scores(93, 104), 9: scores(0, 0)}
    result = paired_differences(runs, {2: scores(90, 100), 1: scores(50, 60), 0: scores(10, 20)})
    assert result["seeds"] == [0, 1, 2]
    assert result["tokens"] == {
        "mean": 2.5,
        "interval_over_seeds": pytest.approx([2.5 - 4.3027 / 3**0.5, 2.5 + 4.3027 / 3**0.5], abs=1e-3),
        "interval_over_problems": pytest.approx([2.5 - 12.706 / 2, 2.5 + 12.706 / 2], abs=1e-3),
    }
    assert paired_differences({0: scores(1, 2)}, {0: scores(0, 0)})["trace"]["interval_over_seeds"] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arms: {a: {reward_funcs: [trace], learning_rate: 1}}", "Arms differ only in"),
        ("arms: {a: {reward_funcs: [trace]}, a: {reward_funcs: [length]}}", "given twice"),
        ("arms: {../a: {reward_funcs: [trace]}}", "names a folder"),
        ("arms: {a: {reward_funcs: [trice]}}", "Unknown reward"),
        ("arms: {a: {reward_mix: gated, reward_funcs: [trace]}}", "Give it or reward_funcs"),
        ("arms: {a: {reward_funcs: [trace], reward_weights: [1, 2]}}", "one of reward_weights"),
        ("arms: {a: {reward_funcs: [trace], guard_min_sentences: 2}}", "no guarded reward"),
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
