"""Save a DeBERTa-v3 of the paper's layout with random weights, and a SentencePiece model trained on given text.

    python recipes/random_deberta.py sentences.jsonl runs/small-deberta --layers 4 --heads 2

It stands in for the paper's tagger in timings, and is a backbone that `train_tagger.py` can train with no download.
"""

import argparse
from pathlib import Path

from trace_reward.experiments.benchmark.random_model import PIECES, save_random_deberta
from trace_reward.files.tables import read_rows

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path, help="A table with a `text` column.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--heads", type=int, default=12, help="Each adds 64 to the width.")
    args = parser.parse_args()
    texts = [row.values["text"] for row in read_rows(args.sentences)]
    save_random_deberta(args.folder, texts, args.layers, args.heads, PIECES)
