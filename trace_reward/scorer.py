"""Score texts: split them into sentences, tag those, turn probabilities into labels, and apply the rules."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from itertools import tee
from typing import Any

import numpy as np

from .elements import ELEMENTS, Element
from .locks import ProcessLock
from .rules import PAPER_RULES, Rules, Score, check_alpha, rules_name, score_matrix
from .segmentation import Span, load_segmenter
from .signature import Signature
from .tagging import MEMORY_BUDGET_MB, Probabilities, Tagger, identify
from .tagging.cache import CachedTagger
from .tagging.remote import RemoteTagger, is_address

MAX_CHARACTERS = 1_000_000  # About twice a thought of 128k tokens.

# Every set of labels, at the index whose bits say which elements it holds.
_LABEL_SETS = [frozenset(e for bit, e in enumerate(ELEMENTS) if code >> bit & 1) for code in range(1 << len(ELEMENTS))]


@dataclass(frozen=True, slots=True)
class Sentence(Span):
    """A sentence of a scored text, with its labels."""

    labels: frozenset[Element]


@dataclass(frozen=True)
class TraceResult(Score):
    """A text's TRACE score, with what it was computed from.

    Attributes:
        score (float): The TRACE score, in [0, 1].
        state_validity (float): How closely the sentences' labels match the allowed states, in [0, 1].
        transition_coherence (float): The share of good transitions minus the share of bad ones, in [-1, 1].
        sentences: Each sentence's `text`, its offsets `start` and `end`, and its `labels`, a set of `Element`.
    """

    sentences: list[Sentence]


def default_tagger() -> str:
    """The tagger that is used when none is named."""
    return os.environ.get("TRACE_REWARD_TAGGER") or "paper"


class TraceScorer:
    """Scores the structure of reasoning with TRACE (https://huggingface.co/papers/2605.29656).

    It splits a text into sentences, has a tagger give each sentence its labels, and scores the sequence of labels. The
    tagger loads at once, so that a mistake shows before training starts. A scorer is safe to share between threads. A
    pickled scorer holds only the settings, and loads the tagger again at its first use.

    Args:
        tagger: The model that labels sentences: `"paper"`, `"compact"`, a hub id (optionally `id@revision`), a folder,
            a `Tagger`, or the address of a `trace-reward serve`, which then decides the device, cache and memory. By
            default `$TRACE_REWARD_TAGGER`, else `"paper"`.
        segmenter: A spaCy pipeline that splits sentences, by name or folder. By default `split_sentences` does.
        device: Where the tagger runs. By default `$TRACE_REWARD_DEVICE`, else this rank's GPU, else MPS, else the CPU.
        dtype: The tagger's precision: `"float32"`, `"bfloat16"`, `"auto"` for bfloat16 where the hardware has it, or
            `"int8"`, which is faster on x86 CPUs and changes a few labels (`trace-reward check` says how many).
        alpha: The weight of state validity in the score. Transition coherence has the rest.
        threshold: A sentence gets each label whose probability is at least this.
        rules: The tables of allowed states and of good and bad transitions. By default the paper's.
        cache_size: How many sentences' probabilities to remember. 0 turns the cache off.
        memory_budget_mb: The memory that the tagger's weights and activations may use on an accelerator. On a CPU,
            only activations count.
        offload: Whether to keep the weights off the accelerator between calls.

    Examples:
        >>> scorer = TraceScorer("compact")
        >>> [result] = scorer.score(["There are 4 bags of 6 apples. So there are 24 apples."])
        >>> result.score
        1.0
    """

    def __init__(
        self,
        tagger: str | os.PathLike[str] | Tagger | None = None,
        segmenter: str | os.PathLike[str] | None = None,
        device: str | None = None,
        dtype: str = "auto",
        alpha: float = 0.7,
        threshold: float = 0.5,
        *,
        rules: Rules = PAPER_RULES,
        cache_size: int = 100_000,
        memory_budget_mb: float = MEMORY_BUDGET_MB,
        offload: bool = False,
    ) -> None:
        check_alpha(alpha)
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is a probability and must lie in [0, 1], got {threshold}.")
        if cache_size < 0:
            raise ValueError(f"cache_size must be 0 (no cache) or more, got {cache_size}.")
        if not isinstance(tagger, str | os.PathLike | Tagger | None):
            raise TypeError(
                f'tagger must be "paper", "compact", a hub id, a folder, or an object with a `tag(sentences)` method; '
                f"got a {type(tagger).__name__}."
            )
        self.alpha = alpha
        self.threshold = threshold
        self.rules = rules
        self._source = default_tagger() if tagger is None else tagger
        if is_address(self._source):  # A pickle then holds the server's signature, and accepts no other.
            self._source = RemoteTagger(str(self._source), dtype)
        self._segmenter_name = None if segmenter is None else os.fspath(segmenter)
        self._model_options = (device, dtype, memory_budget_mb, offload)
        self._cache_size = cache_size
        self._lock = ProcessLock()
        self._loaded: _Pipeline | None = None
        self._pipeline()

    def score(self, texts: Iterable[str]) -> list[TraceResult]:
        """Score texts of up to 1,000,000 characters each. Their sentences are tagged together, in batches."""
        texts = _checked_strings(texts, "texts")
        for index, text in enumerate(texts):
            if len(text) > MAX_CHARACTERS:
                raise ValueError(
                    f"Text {index} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Split it."
                )
        pipeline = self._pipeline()
        with pipeline.lock:
            spans, ahead = tee(pipeline.segment(texts))
            labels = pipeline.cached.tag(span.text for text in ahead for span in text) >= self.threshold
        codes = iter(np.packbits(labels, axis=1, bitorder="little").ravel().tolist())
        results = []
        start = 0
        for text_spans in spans:
            score = score_matrix(labels[start : start + len(text_spans)], self.alpha, self.rules)
            sentences = [Sentence(span.text, span.start, span.end, _LABEL_SETS[next(codes)]) for span in text_spans]
            results.append(TraceResult(score.score, score.state_validity, score.transition_coherence, sentences))
            start += len(text_spans)
        return results

    def tag(self, sentences: Iterable[str]) -> Probabilities:
        """Return the labels' probabilities: a row for each sentence, and a column for each `Element` in order."""
        sentences = _checked_strings(sentences, "sentences")
        pipeline = self._pipeline()
        with pipeline.lock:
            return pipeline.cached.tag(sentences)

    @property
    def signature(self) -> Signature:
        """A line that names everything that decides a score. Compare scores only if their signatures are equal."""
        pipeline = self._pipeline()
        tagger = identify(pipeline.tagger)
        parts = {
            "tagger": tagger.name,
            "segmenter": pipeline.segment.name,
            "dtype": tagger.dtype,
            "threshold": float(self.threshold),
            "alpha": float(self.alpha),
            "rules": rules_name(self.rules),
            **tagger.signature_fields,
        }
        return Signature.of(parts)

    def _pipeline(self) -> "_Pipeline":
        with self._lock:
            if self._loaded is None:
                self._loaded = _Pipeline(self._source, self._segmenter_name, self._model_options, self._cache_size)
            return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_loaded": None}


_default_scorers: dict[str, TraceScorer] = {}
_default_lock = ProcessLock()


def default_scorer() -> TraceScorer:
    """Return the process's one scorer, so that the ready rewards share weights and cache."""
    with _default_lock:
        if (tagger := default_tagger()) not in _default_scorers:
            _default_scorers[tagger] = TraceScorer(tagger)
        return _default_scorers[tagger]


@cache
def signature_on_cpu(tagger: str) -> str:
    """Sign the default scorer without starting CUDA, which a process that is forked afterwards could not use."""
    return TraceScorer(tagger, device="cpu").signature


class _Pipeline:
    """A scorer's loaded parts: segmenter, tagger and cache. A pickle leaves them out."""

    def __init__(
        self,
        tagger: str | os.PathLike[str] | Tagger,
        segmenter: str | None,
        model_options: tuple[str | None, str, float, bool],
        cache_size: int,
    ) -> None:
        self.lock: AbstractContextManager[Any] = ProcessLock()
        isolation: AbstractContextManager[Any] = nullcontext()
        if isinstance(tagger, RemoteTagger) and segmenter is None:
            # No model is loaded here. The cache is the server's, and threads call at once, to share its batches.
            self.lock = nullcontext()
            cache_size = 0
        else:
            from .tagging.isolation import preserved_random_state

            isolation = preserved_random_state()
        with isolation:
            self.segment = load_segmenter(segmenter)
            if isinstance(tagger, str | os.PathLike):
                from .tagging.model_tagger import ModelTagger

                tagger = ModelTagger(os.fspath(tagger), *model_options)
        self.tagger = tagger
        self.cached = CachedTagger(tagger, cache_size)


def _checked_strings(values: Iterable[str], name: str) -> list[str]:
    """The values as a list, or a `TypeError` that calls them `name`."""
    if isinstance(values, str):
        raise TypeError(f"`{name}` must be a list of strings. Wrap a single string in a list.")
    values = list(values)
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(
                f"{name}[{index}] is a {type(value).__name__}, not a string. For a chat completion, pass "
                "`split_completion(completion).reasoning`."
            )
    return values
