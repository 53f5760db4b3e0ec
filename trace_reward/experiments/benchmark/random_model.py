"""Make a DeBERTa-v3 of the paper's layout with random weights, to stand in for the paper's tagger in timings."""

import json
from collections.abc import Iterable
from pathlib import Path

import sentencepiece
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from ...elements import ELEMENTS

PIECES = 8000


def save_random_deberta(
    folder: Path, sentences: Iterable[str], layers: int = 12, heads: int = 12, vocab_size: int = 128_100
) -> None:
    """Save the model, with a tokenizer trained on the sentences. The defaults give the size of DeBERTa-v3-base."""
    folder.mkdir(parents=True)
    with (folder / "spm.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences), model_writer=file, vocab_size=PIECES, hard_vocab_limit=False,
            pad_id=0, bos_id=1, eos_id=2, unk_id=3, pad_piece="[PAD]", bos_piece="[CLS]", eos_piece="[SEP]",
            unk_piece="[UNK]", user_defined_symbols=["[MASK]"], minloglevel=2,
        )  # fmt: skip
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "DebertaV2Tokenizer"}))
    config = DebertaV2Config(
        vocab_size=vocab_size, num_hidden_layers=layers, num_attention_heads=heads, hidden_size=64 * heads,
        intermediate_size=256 * heads, layer_norm_eps=1e-7, relative_attention=True, position_buckets=256,
        pos_att_type=["p2c", "c2p"], share_att_key=True, norm_rel_ebd="layer_norm", position_biased_input=False,
        type_vocab_size=0, pooler_hidden_size=64 * heads, pooler_hidden_act="linear",
        problem_type="multi_label_classification", id2label=dict(enumerate(map(str, ELEMENTS))),
    )  # fmt: skip
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
