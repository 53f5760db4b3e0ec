"""The models and problems of the check. Each is made by the first part that needs it, with no download."""

import json
import random
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen2Config

from ..data.random_deberta import save_random_deberta
from ..speed.setting import sentences_of
from ..speed.workloads import generated_text

_CHAT_TEMPLATE = "{% for message in messages %}{{ message['content'] }}<end>{% endfor %}"


@dataclass(frozen=True)
class Size:
    """How large the check is."""

    tests: str  # A filter for pytest's `-k`.
    tagger: tuple[int, int, int]  # Layers, heads and rows of embeddings.
    completions: int  # Those that `rewards` times, and their length in the tagger's tokens.
    tokens: int
    policy: tuple[int, int, int]  # Layers, heads and the inner width.
    problems_per_step: int
    generated_tokens: int


# In full, the tagger has the size of the paper's, and the policy the layers of the default one, of 1.5B parameters.
SIZES = {
    "full": Size("", (12, 12, 128_100), 512, 1000, (28, 12, 8960), 8, 256),
    "tiny": Size("authors_scorer", (2, 1, 8000), 8, 100, (2, 2, 64), 1, 16),
}


@dataclass(frozen=True)
class Inputs:
    """The one argument of every part."""

    device: torch.device
    size: Size
    scratch: Path

    def tagger(self) -> str:
        """A DeBERTa of the paper's layout, with random weights."""
        sentences = sentences_of([generated_text(100_000, random.Random(0))])
        return self._made("tagger", lambda folder: save_random_deberta(folder, sentences, *self.size.tagger))

    def policy(self) -> str:
        """A Qwen2 with random weights."""
        return self._made("policy", self._save_policy)

    def problems(self, count: int, first: int = 2) -> str:
        """A file of questions with their answers."""
        rows = ({"question": f"What is {n} times 6?", "answer": str(6 * n)} for n in range(first, first + count))
        path = self.scratch / f"problems-{first}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(path)

    def _made(self, name: str, save: Callable[[Path], None]) -> str:
        if not (folder := self.scratch / name).exists():
            draft = Path(tempfile.mkdtemp(dir=self.scratch), name)  # A part that dies leaves no half of a model.
            save(draft)
            draft.rename(folder)
        return str(folder)

    def _save_policy(self, folder: Path) -> None:
        tokenizer, (layers, heads, inner) = _tokenizer_of_words(), self.size.policy
        tokenizer.save_pretrained(folder)
        config = Qwen2Config(
            vocab_size=len(tokenizer), num_hidden_layers=layers, num_attention_heads=heads, num_key_value_heads=2,
            hidden_size=128 * heads, intermediate_size=inner, eos_token_id=tokenizer.eos_token_id, bos_token_id=None,
        )  # fmt: skip
        torch.manual_seed(0)
        with self.device:
            model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        model.save_pretrained(folder)
        del model
        torch.cuda.empty_cache()


def _tokenizer_of_words() -> PreTrainedTokenizerFast:
    """A tokenizer whose tokens, drawn at random, make sentences of a usual length for the rewards to read."""
    text = generated_text(5000, random.Random(0))
    words = sorted(set(re.findall(r"\b[a-z]{2,}", text)))
    pieces = [
        *map(chr, range(32, 127)),
        *(f" {word}" for word in words),
        *(f". {word.capitalize()}" for word in words[::6]),
    ]
    vocabulary = {piece.replace(" ", "Ġ"): index for index, piece in enumerate(dict.fromkeys(pieces))}
    backend = Tokenizer(models.BPE(vocabulary, merges=[]))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<end>", pad_token="<pad>", chat_template=_CHAT_TEMPLATE
    )
