import json

import numpy as np
import pytest
import torch

from benchmarks.data.random_deberta import save_random_deberta
from trace_reward import TraceScorer
from trace_reward.experiments import tagger_training as train_tagger

EXAMPLES = {"so the total is {}.": ["Claim"], "wait, maybe {}?": ["Qualifier", "Monitoring"], "{} bags": []}
ROWS = [{"text": text.format(number), "labels": labels} for number in range(20) for text, labels in EXAMPLES.items()]
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone") / "model"
    save_random_deberta(folder, TEXTS, layers=1, heads=1, vocab_size=200)
    return folder


def train(backbone, folder, rows=ROWS, **options):
    data = folder / "train.jsonl"
    data.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8")
    train_tagger.main(
        train_tagger.TaggerArguments([str(data)], str(data), str(backbone), **options),
        train_tagger.TaggerTrainingArguments(
            output_dir=str(folder / "out"),
            learning_rate=5e-3,
            max_steps=100,
            per_device_train_batch_size=12,
            use_cpu=True,
        ),
    )
    return TraceScorer(folder / "out", dtype="float32")


@pytest.mark.parametrize("lora_r", [0, 4])
def test_a_tagger_learns_and_its_folder_holds_what_was_trained(backbone, tmp_path, capsys, monkeypatch, lora_r):
    models, build = [], train_tagger.build_model
    monkeypatch.setattr(train_tagger, "build_model", lambda *args: models.append(build(*args)) or models[0])
    scorer = train(backbone, tmp_path, lora_r=lora_r)
    assert "Monitoring 1.000 1.000 1.000 20" in " ".join(capsys.readouterr().out.split())
    inputs = train_tagger.load_tokenizer(backbone)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        np.testing.assert_allclose(scorer.tag(TEXTS), models[0].eval()(**inputs).logits.sigmoid(), atol=2e-3)
    with pytest.raises(FileExistsError, match="already holds a model"):
        train(backbone, tmp_path)


def test_a_teacher_supplies_the_labels(backbone, tmp_path, compact):
    student = train(backbone, tmp_path, [{"text": text} for text in TEXTS], teacher="compact")
    taught = compact.tag(TEXTS) >= 0.5
    assert (student.tag(TEXTS) >= 0.5)[taught].mean() > 0.9


def test_a_bad_row_is_named_by_its_line(backbone, tmp_path):
    with pytest.raises(ValueError, match=r"line 3.*Unknown label 'Fact'"):
        train(backbone, tmp_path, [ROWS[0], {"text": "x", "labels": ["Fact"]}])
