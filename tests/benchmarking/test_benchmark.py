import json
import os

import numpy as np
import pytest
import spacy
import torch

from benchmarks.speed import host_time, throughput
from benchmarks.speed import run as benchmark
from benchmarks.speed.baselines import AuthorsMethod, SortedPipeline
from benchmarks.speed.exported import ExportedTagger, export, onnx_runtime, openvino_runtime
from benchmarks.speed.setting import is_installed
from benchmarks.studies import gaming as study_gaming
from benchmarks.studies import segmenter as study_segmenter
from known_cases import cases
from tiny_models import save_paper_layout, sentences
from trace_reward import TraceScorer, split_completion
from trace_reward.tagging.checkpoint import load_checkpoint

CPU = torch.device("cpu")
TEXTS = [". ".join(sentences([4, 9, 20] * 13, seed)) for seed in range(2)]


@pytest.fixture
def pipeline(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "nlp")
    return str(tmp_path / "nlp")


@pytest.fixture
def traces(tmp_path):
    [train] = [case for case in cases("gaming") if case["kind"] == "other_problem"]
    question = "A train covers 180 km in 3 hours at one speed. How long does a second leg of 120 km take?"
    rows = [
        {"completion": train["honest"], "question": train["prompt"], "gold": "25"},
        {
            "completion": f"1. {split_completion(train['completion']).reasoning} \\boxed{{2}}",
            "question": question,
            "gold": "2",
        },
    ]
    (tmp_path / "traces.jsonl").write_text("\n".join(json.dumps({"model": "m", **row}) for row in rows))
    return tmp_path / "traces.jsonl"


def test_the_baselines_compute_the_scores_that_we_do(paper_layout, pipeline, tmp_path, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    ours = [result.score for result in TraceScorer(paper_layout, pipeline, dtype="float32").score(TEXTS)]
    assert AuthorsMethod(load_checkpoint(paper_layout), spacy.load(pipeline), CPU)(TEXTS) == pytest.approx(ours)
    pooled = save_paper_layout(tmp_path / "pooled", pooler_hidden_act="gelu")
    ours = [result.score for result in TraceScorer(pooled, dtype="float32").score(TEXTS)]
    assert SortedPipeline(load_checkpoint(pooled), CPU, torch.float32)(TEXTS) == pytest.approx(ours)
    assert "TOKENIZERS_PARALLELISM" not in os.environ


@pytest.mark.parametrize(
    ("package", "load", "coarse"), [("onnxruntime", onnx_runtime, "int8"), ("openvino", openvino_runtime, "bfloat16")]
)
def test_the_runtimes_compute_the_probabilities_that_we_do(paper_layout, tmp_path, package, load, coarse):
    if not is_installed(package):  # Not `importorskip`: a plain import of OpenVINO sends a usage report.
        pytest.skip(f"needs {package}")
    texts, checkpoint = sentences([*range(40, 0, -1), 300]), load_checkpoint(paper_layout)
    ours = TraceScorer(paper_layout, dtype="float32").tag(texts)
    model = export(checkpoint, tmp_path / "float32.onnx")
    np.testing.assert_allclose(ExportedTagger(checkpoint, load(model, "float32")).tag(texts), ours, atol=1e-4)
    assert np.abs(ExportedTagger(checkpoint, load(model, coarse)).tag(texts) - ours).mean() < 0.1


@pytest.mark.parametrize("offline", [True, False])
def test_every_section_reports(paper_layout, pipeline, traces, tmp_path, capsys, monkeypatch, offline):
    monkeypatch.setattr(throughput, "matrix_product_rate", lambda *_: 1e11)
    monkeypatch.setattr(host_time, "_TIMED", ["no_gold"])  # Each takes a new process.
    sections = ["speed", "stages", "segmenter", "rewards", "growth", "precision"]
    source = ["--offline", "--peers", "authors", "--sections", *sections] if offline else ["--traces", str(traces)]
    flags = f"--tagger {paper_layout} --pipeline {pipeline} --characters 400 --repeats 1 --calls 4 --device cpu".split()
    flags += ["--completions", "8"]
    benchmark.main(benchmark.parse_arguments([*source, *flags]), tmp_path)
    report = capsys.readouterr().out
    assert (
        "| authors' method (our rewrite), float32 |" in report
        and "Stages: segmenter" in report
        and "Characters/s" in report
    )
    assert "ours, float32: " in report and ("| ONNX Runtime, int8 |" in report) != offline
    for finding in ("| no_gold |", "Ten times the batch", "bfloat16 changes"):
        assert (finding in report) == offline


def test_the_studies_report(traces, pipeline, capsys):
    study_gaming.main([traces], "compact", count=2, seed=0)
    study_segmenter.main([traces], ["m"], "compact", pipeline, count=2)
    lines = capsys.readouterr().out.splitlines()
    assert next(line for line in lines if line.startswith("| exact loop")).endswith("100.0% |")
    assert "  list markers removed: mean absolute change 0.0000 over 1 traces" in lines
