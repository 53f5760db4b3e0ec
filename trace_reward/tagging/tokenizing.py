"""Load a tagger's tokenizer so that it gives the same ids under every version of transformers.

A SentencePiece model holds a character map, which turns `x²` into `x2` before the text is cut into pieces. The
authors' transformers 4.57 applies it. Versions 5.x up to 5.24 drop it for DeBERTa, also from the files they save.
"""

import base64
import hashlib
import io
import json
import logging
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Regex, models, normalizers

logger = logging.getLogger(__name__)


def load_tokenizer(folder: Path) -> Any:
    """The transformers tokenizer in a folder. DeBERTa's normalizes text as it does in transformers 4.57."""
    from transformers import AutoTokenizer, DebertaV2Tokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if isinstance(tokenizer, DebertaV2Tokenizer):
        steps: list[normalizers.Normalizer] = [normalizers.Lowercase()] if tokenizer.do_lower_case else []
        steps.append(normalizers.Strip())
        if character_map := _character_map(folder):
            steps.append(normalizers.Precompiled(character_map))
        steps.append(normalizers.Replace(Regex(" {2,}"), " "))
        tokenizer.backend_tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer


def tokenizer_signature(tokenizer: Any) -> dict[str, str]:
    """A signature field for the normalizer of a SentencePiece tokenizer, which its files alone do not decide."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None or backend.normalizer is None or not isinstance(backend.model, models.Unigram):
        return {}
    return {"normalizer": hashlib.sha256(backend.normalizer.__getstate__()).hexdigest()[:8]}


def _character_map(folder: Path) -> bytes:
    """The map in `tokenizer.json`, else in `spm.model`, else the default one if transformers dropped it."""
    saved = _saved_normalizers(folder / "tokenizer.json")
    if "Precompiled" in saved:
        return base64.b64decode(saved["Precompiled"]["precompiled_charsmap"])
    if (folder / "spm.model").is_file():
        model = (folder / "spm.model").read_bytes()
    elif "NFC" in saved:  # What the versions that drop the map write in its place.
        logger.warning(
            "%s was saved without its character map, so SentencePiece's default, nmt_nfkc, is used. Add the model's "
            "spm.model to the folder to use its own.",
            folder / "tokenizer.json",
        )
        model = _model_with_default_map()
    else:
        return b""
    return ModelProto.FromString(model).normalizer_spec.precompiled_charsmap


def _model_with_default_map() -> bytes:
    """A trivial model: training one is the way to get the built-in map that works in every sentencepiece release."""
    model = io.BytesIO()
    SentencePieceTrainer.train(sentence_iterator=iter(["a"]), model_writer=model, model_type="char", minloglevel=2)
    return model.getvalue()


def _saved_normalizers(path: Path) -> dict[str, Any]:
    """The normalizing steps in a `tokenizer.json`, by type."""
    normalizer = json.loads(path.read_bytes())["normalizer"] if path.is_file() else None
    steps = normalizer.get("normalizers", [normalizer]) if normalizer else []
    return {step["type"]: step for step in steps}
