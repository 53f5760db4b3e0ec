import json
import re
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from tiny_models import save_paper_layout
from trace_reward import TraceScorer
from trace_reward.analysis.check.probes import builtin_sentences, file_sentences
from trace_reward.cli import app
from trace_reward.tagging.backends.int8 import can_run_int8
from trace_reward.tagging.backends.packed import PackedClassifier


@pytest.fixture
def traces(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"think": "There are 4 bags. **So** the total is 24. Wait."}))
    return path


def check(*arguments):
    done = CliRunner().invoke(app, ["check", "--device", "cpu", *map(str, arguments)], catch_exceptions=False)
    return done, dict(re.findall(r"^(\w+): +(.*)", done.stdout, re.MULTILINE))


def with_pooler(source, folder, pooler):
    shutil.copytree(source, folder)
    weights = {name: w for name, w in load_file(source / "model.safetensors").items() if not name.startswith("pooler.")}
    save_file(weights | pooler, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def test_the_papers_layout_matches_and_its_random_pooler_is_noticed(paper_layout):
    done, lines = check("--tagger", paper_layout)
    assert done.exit_code == 0
    assert "deberta-v2" in lines["Loads"]
    assert lines["Forward"].startswith("the fast forward pass matches stock transformers in float32: 0 of")
    assert re.match(r"not the identity .* applied, [1-9]", lines["Pooler"])
    full, half = (TraceScorer(paper_layout, None, "cpu", t).tag(builtin_sentences()) for t in ("float32", "bfloat16"))
    assert lines["Labels"].startswith(f"{(full >= 0.5).any(1).sum()} of the {len(full)} sentences")
    assert lines["bfloat16"].startswith(f"{((full >= 0.5) != (half >= 0.5)).sum()} of {full.size} labels")
    assert lines["bfloat16"].endswith(f"{abs(full - half).max():.1e}")


@pytest.mark.skipif(not can_run_int8(torch.device("cpu")), reason="needs an x86 CPU")
def test_int8s_changes_and_speed_are_reported(paper_layout, traces):
    _, lines = check("--tagger", paper_layout, "--input", traces)
    texts = file_sentences(traces, None, None, 10)
    full, int8 = (TraceScorer(paper_layout, None, "cpu", t).tag(texts) for t in ("float32", "int8"))
    assert lines["int8"].startswith(f"{((full >= 0.5) != (int8 >= 0.5)).sum()} of {full.size} labels")
    assert re.search(rf"{abs(full - int8).max():.1e}; \d+\.\d times as fast as b?float", lines["int8"])


def test_a_tagger_without_int8_still_passes(tmp_path, traces):
    done, lines = check("--tagger", save_paper_layout(tmp_path / "tagger", conv_kernel_size=3), "--input", traces)
    assert done.exit_code == 0 and lines["int8"].startswith('not checked. dtype="int8" is supported')


@pytest.mark.parametrize(
    ("pooler", "finding"),
    [
        ({"pooler.dense.weight": torch.eye(128), "pooler.dense.bias": torch.zeros(128)}, "the identity"),
        ({"pooler.dense.weight": torch.eye(128), "pooler.dense.bias": torch.ones(128)}, "not the identity"),
        ({}, "absent"),
    ],
)
def test_the_pooler_is_judged_by_its_weights(paper_layout, tmp_path, traces, pooler, finding):
    done, lines = check("--tagger", with_pooler(paper_layout, tmp_path / "tagger", pooler), "--input", traces)
    assert done.exit_code == 0 and lines["Pooler"].startswith(finding)


def test_the_compact_tagger_matches_on_a_users_sentences(traces):
    done, lines = check("--input", traces)
    assert done.exit_code == 0
    assert lines["Loads"].startswith("compact@") and "0 of 24 labels" in lines["Forward"]
    assert "own head" in lines["Pooler"]


@pytest.mark.parametrize("fault", [0.01, float("nan")])
def test_a_wrong_forward_fails(paper_layout, traces, monkeypatch, fault):
    real = PackedClassifier.forward
    monkeypatch.setattr(PackedClassifier, "forward", lambda self, batch: real(self, batch) + fault)
    done, lines = check("--tagger", paper_layout, "--input", traces)
    assert done.exit_code == 1 and "DOES NOT MATCH" in lines["Forward"]


def test_a_tagger_that_does_not_load_fails_with_the_cause(tmp_path):
    done, lines = check("--tagger", tmp_path)
    assert done.exit_code == 1 and not lines and "config.json is missing" in done.stderr
