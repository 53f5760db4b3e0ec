import json
import os
import random
import shutil
import socket
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tiny_models import sentences
from trace_reward import TraceScorer
from trace_reward.tagging import checkpoint
from trace_reward.tagging.checkpoint import load_checkpoint
from trace_reward.tagging.manifest import Manifest
from trace_reward.tagging.sources import COMPACT_FOLDER

TEXTS = sentences([3, 9, 20])


@pytest.fixture
def folder(paper_layout, tmp_path):
    return shutil.copytree(paper_layout, tmp_path / "tagger")


def relabel(folder, change):
    config = json.loads((folder / "config.json").read_text())
    names = change(list(config["id2label"].values()))
    config |= {"id2label": dict(enumerate(names)), "label2id": {name: index for index, name in enumerate(names)}}
    (folder / "config.json").write_text(json.dumps(config))


def cache_offline(model, name, cache, monkeypatch):
    """Put a model in the hub's cache, cut the connection, and return the snapshot's folder."""
    repository, commit = cache / f"models--{name.replace('/', '--')}", "ab" * 20
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return shutil.copytree(model, repository / "snapshots" / commit)


def drop_weights(folder, prefix):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {name: w.clone() for name, w in weights.items() if not name.startswith(prefix)}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: drop_weights(folder, "classifier."), "classifier.bias"),
        (lambda folder: drop_weights(folder, "deberta.encoder.layer.1."), "would be random"),
        (lambda folder: relabel(folder, lambda names: [f"LABEL_{i}" for i in range(8)]), "LABEL_0.*Data/Evidence"),
        (lambda folder: (folder / "model.safetensors").unlink(), "Cannot read the weights"),
        (
            lambda folder: (folder / "model.safetensors").write_bytes(b"version https://git-lfs"),
            "Cannot read the weights",
        ),
        (lambda folder: (folder / "spm.model").unlink(), "no tokenizer"),
        (lambda folder: (folder / "config.json").unlink(), "config.json is missing"),
        (lambda folder: (folder / "tagger.json").write_text('{"format_version": 2}'), "Upgrade"),
        (lambda folder: (folder / "tagger.json").write_text('{"format_ver'), "tagger.json is damaged"),
        (lambda folder: (folder / "tagger.json").write_text("[]"), "tagger.json is damaged"),
        (lambda folder: (folder / "config.json").write_text("{"), r"configuration in .*tagger \(config.json"),
        (lambda folder: (folder / "spm.model").write_text("version https://git-lfs"), "tokenizer in .*spm.model"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "tokenizer in .*tokenizer.json"),
        (shutil.rmtree, "no model folder.*TRACE_REWARD_TAGGER"),
    ],
)
def test_a_damaged_tagger_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises((OSError, ValueError), match=message):
        TraceScorer(folder)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("snapshot/model.safetensors", r"weights in .*snapshots.*\(model.safetensors\). Delete \S*models--a--b, and"),
        ("snapshot/spm.model", r"tokenizer in .*snapshots.*spm.model\). Delete \S*models--a--b, and"),
        ("lora/delta.safetensors", r"weights in \S*lora \(delta.safetensors\)"),
    ],
)
def test_damage_is_blamed_on_the_tagger_or_its_cached_backbone(paper_layout, tmp_path, monkeypatch, file, message):
    snapshot = cache_offline(paper_layout, "a/b", tmp_path, monkeypatch)
    (lora := tmp_path / "lora").mkdir()
    shutil.copy(paper_layout / "config.json", lora)
    save_file({"classifier.bias": torch.zeros(8)}, lora / "delta.safetensors")
    Manifest(backbone="a/b").write(lora)
    TraceScorer(lora)
    owner, name = file.split("/")
    ({"snapshot": snapshot, "lora": lora}[owner] / name).write_bytes(b"cut short")
    with pytest.raises(OSError, match=message):
        TraceScorer(lora)


@pytest.mark.parametrize("loader", ["AutoConfig", "AutoModelForSequenceClassification", "AutoTokenizer"])
def test_whole_files_are_not_blamed_for_the_environment(paper_layout, tmp_path, monkeypatch, loader):
    cache_offline(paper_layout, "a/b", tmp_path, monkeypatch)
    failure = ValueError("Either a revision or a version must be specified.")  # As with an unsuited `kernels`.
    monkeypatch.setattr(f"transformers.{loader}.from_pretrained", mock.Mock(side_effect=failure))
    with pytest.raises(OSError, match=r"torch 2\S+ and transformers 5\S+, although.*Either a revision") as raised:
        TraceScorer("a/b")
    assert "Delete" not in str(raised.value)


def test_a_lost_or_cut_shard_is_blamed(folder):
    model = load_checkpoint(folder).model
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="500KB")
    shard = min(folder.glob("model-*.safetensors"))
    os.truncate(shard, shard.stat().st_size - 1)
    with pytest.raises(OSError, match=rf"\({shard.name}\). Copy or save"):
        TraceScorer(folder)
    shard.unlink()
    with pytest.raises(OSError, match=rf"a file is missing\). Copy or save.*{shard.name}"):
        TraceScorer(folder)


def test_the_versions_that_cannot_import_deberta_are_refused_by_name(paper_layout, monkeypatch):
    TraceScorer(paper_layout)  # Imports DeBERTa, while it can be.
    installed = {"torch": "2.16.0", "transformers": "5.22.1"}
    monkeypatch.setattr(checkpoint, "version", installed.get)
    monkeypatch.delattr(torch.jit, "script", raising=False)
    with pytest.raises(OSError, match=r"torch 2.16.0 and transformers 5.22.1.*Install transformers>=5.23"):
        TraceScorer(paper_layout)
    TraceScorer("compact")
    installed["transformers"] = "5.23.0.dev0"
    TraceScorer(paper_layout)


def test_a_missing_backbone_is_named_as_one(folder):
    Manifest(backbone=str(folder / "gone")).write(folder)
    with pytest.raises(FileNotFoundError, match=r"gone.*backbone that the tagger's tagger\.json names"):
        TraceScorer(folder)


def test_weights_that_give_nan_are_an_error(folder):
    weights = {name: weight.clone() for name, weight in load_file(folder / "model.safetensors").items()}
    save_file(weights | {"classifier.bias": torch.full((8,), torch.nan)}, folder / "model.safetensors")
    with pytest.raises(ValueError, match=r"returned nan.*damaged weights"):
        TraceScorer(folder).score(["so the total is 24."])


def test_overwriting_the_weights_does_not_reach_a_loaded_tagger(folder):
    scorer = TraceScorer(folder, dtype="float32", cache_size=0)
    expected = scorer.tag(TEXTS)
    with (folder / "model.safetensors").open("r+b") as file:
        file.write(bytes((folder / "model.safetensors").stat().st_size))
    np.testing.assert_array_equal(scorer.tag(TEXTS), expected)


def test_labels_are_read_by_name_and_an_unused_pooler_may_be_absent(folder):
    original = TraceScorer(folder)
    relabel(folder, lambda names: [name.lower() for name in reversed(names)])
    drop_weights(folder, "pooler.")
    changed = TraceScorer(folder)
    np.testing.assert_array_equal(changed.tag(TEXTS), original.tag(TEXTS)[:, ::-1])
    assert changed.signature != original.signature


def test_the_default_is_the_papers_tagger_and_names_the_ways_out(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        env = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{unused.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        del env["TRACE_REWARD_TAGGER"]
        code = "from trace_reward import trace_reward; trace_reward(['Hi.'])"
        error = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stderr
    for named in ("hyyangkisti/TRACE-DeBERTa-v3-base", "compact", "folder", "TRACE_REWARD_TAGGER"):
        assert named in error.splitlines()[-1]


def test_compact_keeps_its_released_signature(compact):
    released = "tagger:compact@d9085a973a6f|segmenter:builtin@1|dtype:float32|threshold:0.5|alpha:0.7|rules:paper"
    assert compact.signature == released


def test_compact_is_small():
    assert sum(path.stat().st_size for path in COMPACT_FOLDER.iterdir()) < 8e6


def test_loading_and_scoring_leave_the_random_state_alone():
    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    assert draws(lambda: TraceScorer("compact").score(["So it is 4."])) == draws(lambda: None)


def test_the_tagger_stays_whole_under_zero3(paper_layout, monkeypatch):
    from accelerate.utils.deepspeed import HfDeepSpeedConfig
    from transformers.integrations import deepspeed

    expected = TraceScorer(paper_layout).tag(TEXTS)
    config = HfDeepSpeedConfig({"zero_optimization": {"stage": 3}})
    monkeypatch.setattr(deepspeed, "_hf_deepspeed_config_weak_ref", None)
    deepspeed.set_hf_deepspeed_config(config)
    np.testing.assert_array_equal(TraceScorer(paper_layout).tag(TEXTS), expected)
    assert deepspeed.is_deepspeed_zero3_enabled()
