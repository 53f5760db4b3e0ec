"""Our token ids against the sentencepiece library's, however the tokenizer was saved."""

import json
import shutil

import pytest
import sentencepiece
from tokenizers import Regex, Tokenizer, normalizers

from tiny_models import save_sentencepiece
from trace_reward import TraceScorer
from trace_reward.tagging.model_tagger import ModelTagger
from trace_reward.tagging.tokenizing import load_tokenizer

TEXTS = [
    "so the area is 4²",
    "the ﬁrst … ２４ apples",
    "so\u00a0the\u2009total",
    "so\u200b\u200b the",
    "  so the\n\ntotal\tis \n 24 \r\n",
    "6 ≤ 24 × ½",
    "",
]


@pytest.fixture
def folder(paper_layout, tmp_path):
    return shutil.copytree(paper_layout, tmp_path / "tagger")


def sentencepiece_ids(folder):
    processor = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spm.model"))
    return processor.encode(TEXTS, add_bos=True, add_eos=True)


def save_json(folder, drop_map=False):
    """With `drop_map`, as transformers 5.x up to 5.24 write it."""
    load_tokenizer(folder).save_pretrained(folder)
    if drop_map:
        backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        spaces = normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " ")
        backend.normalizer = normalizers.Sequence([spaces, normalizers.NFC(), normalizers.Strip(left=False)])
        backend.save(str(folder / "tokenizer.json"))


@pytest.mark.parametrize(
    ("json_file", "spm_file"), [(None, True), ("whole", True), ("whole", False), ("no map", True), ("no map", False)]
)
def test_the_ids_are_sentencepieces(paper_layout, folder, caplog, json_file, spm_file):
    if json_file:
        save_json(folder, drop_map=json_file == "no map")
    if not spm_file:
        (folder / "spm.model").unlink()
    tagger = ModelTagger(str(folder), "cpu", "float32")
    assert tagger.tokenize(TEXTS) == sentencepiece_ids(paper_layout)
    assert tagger.signature_fields == ModelTagger(str(paper_layout), "cpu", "float32").signature_fields
    assert ("without its character map" in caplog.text) == (json_file == "no map" and not spm_file)


@pytest.mark.parametrize("rule", ["nmt_nfkc_cf", "identity"])
def test_a_model_keeps_its_own_map_and_the_signature_names_it(paper_layout, folder, rule):
    save_sentencepiece(folder, normalization_rule_name=rule)
    expected = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spm.model")).encode("SO 4²")
    save_json(folder)
    (folder / "spm.model").unlink()
    tagger = ModelTagger(str(folder), "cpu", "float32")
    assert tagger.tokenize(["SO 4²"]) == [[1, *expected, 2]]
    assert tagger.signature_fields != ModelTagger(str(paper_layout), "cpu", "float32").signature_fields


def test_lower_casing_is_kept(folder):
    config = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"do_lower_case": True}))
    upper, lower = ModelTagger(str(folder), "cpu", "float32").tokenize(["SO THE 4²", "so the 42"])
    assert upper == lower


def test_the_normalizer_is_the_last_field_of_the_signature(paper_layout):
    *_, rules, normalizer = TraceScorer(paper_layout).signature.split("|")
    assert rules == "rules:paper" and normalizer.startswith("normalizer:")
