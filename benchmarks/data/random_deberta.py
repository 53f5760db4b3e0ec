"""Save a DeBERTa-v3 of the paper's layout with random weights, and a SentencePiece model trained on given text.

    python -m benchmarks.data.random_deberta sentences.jsonl runs/small-deberta --layers 4 --heads 2

It stands in for the paper's tagger in timings, and is a backbone that `train_tagger.py` can train with no download.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

import sentencepiece
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from trace_reward.elements import ELEMENTS
from trace_reward.files.tables import read_rows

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path, help="A table with a `text` column.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--heads", type=int, default=12, help="Each adds 64 to the width.")
    args = parser.parse_args()
    texts = [row.values["text"] for row in read_rows(args.sentences)]
    save_random_deberta(args.folder, texts, args.layers, args.heads, PIECES)
