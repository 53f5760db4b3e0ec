"""The measures that the paper sets beside TRACE: length, lexical diversity and perplexity."""

import math
import re
from collections.abc import Callable, Sequence

from ..surrogates import spelled_out

Tokenize = Callable[[str], Sequence[int]]

_WORD = re.compile(r"[^\W\d_]+")
_MTLD_THRESHOLD = 0.72


def load_tokenizer(name: str) -> Tokenize:
    """Return a function from text to its token ids, without special tokens."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    return lambda text: tokenizer(spelled_out(text), add_special_tokens=False, verbose=False)["input_ids"]


def mtld(text: str) -> float:
    """Return McCarthy and Jarvis's lexical diversity: the words it takes for the type-token ratio to fall to 0.72.

    It is the mean of a forward and a backward pass over the lower-cased words, without numbers; NaN with no words.
    """
    words = _WORD.findall(text.lower())
    return (_mtld_pass(words) + _mtld_pass(words[::-1])) / 2 if words else math.nan


def _mtld_pass(words: list[str]) -> float:
    factors, count = 0.0, 0
    seen: set[str] = set()
    for word in words:
        seen.add(word)
        count += 1
        if len(seen) / count <= _MTLD_THRESHOLD:
            factors, count, seen = factors + 1, 0, set()
    if count:
        factors += (1 - len(seen) / count) / (1 - _MTLD_THRESHOLD)
    return len(words) / (factors or 1)


class Perplexity:
    """A causal language model's perplexity on a text's first `max_tokens` tokens; NaN with fewer than two."""

    def __init__(self, model: str, max_tokens: int, device: str | None = None) -> None:
        from transformers import AutoModelForCausalLM

        from ..tagging.devices import resolve_device

        self._tokenize = load_tokenizer(model)
        self._model = AutoModelForCausalLM.from_pretrained(model, dtype="float32").to(resolve_device(device))
        context = getattr(self._model.config, "max_position_embeddings", max_tokens)
        if max_tokens > context:
            raise ValueError(f"{model} reads {context} tokens at most. Give --perplexity-tokens {context} or fewer.")
        self._max_tokens = max_tokens

    def __call__(self, text: str) -> float:
        import torch

        tokens = list(self._tokenize(text)[: self._max_tokens])
        if len(tokens) < 2:
            return math.nan
        ids = torch.tensor([tokens], device=self._model.device)
        with torch.inference_mode():
            logits = self._model(ids, use_cache=False).logits
        return math.exp(torch.nn.functional.cross_entropy(logits[0, :-1], ids[0, 1:]))
