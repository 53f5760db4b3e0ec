"""Warn of each fault once, however long a run is."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from ..text.language import looks_english

_LANGUAGE_SAMPLE = 32  # About so many completions of a batch tell its language.
_WINDOW = 8  # A rank's slice can be tiny, so "most" is judged over at least this many completions.


class Warner:
    """Base class of a reward or an adapter. Its warnings start with its `__name__`."""

    __name__: str

    def _forget_calls(self) -> None:
        self._warned: set[str] = set()
        self._windows: dict[str, list[bool]] = {}

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(f"{self.__name__}: {message}", stacklevel=2)

    def _warn_if_most(self, flags: Iterable[bool], problem: str, hint: str) -> None:
        window = [*self._windows.pop(problem, ()), *flags]
        if len(window) < _WINDOW:
            self._windows[problem] = window
        elif 2 * sum(window) > len(window):
            self._warn_once(problem, f"{sum(window)} of {len(window)} completions {problem}. {hint}")

    def _warn_if_truncated(self, rollouts: Iterable[Any]) -> None:
        self._warn_if_most(
            (bool(rollout.cut_off) for rollout in rollouts),
            "were truncated",
            "Raise max_completion_length, or ask for shorter reasoning.",
        )

    def _warn_of_answers(self, rollouts: Sequence[Any], is_unreadable: Sequence[bool]) -> None:
        """Warn if most answers are missing, or if one may have been read from an unfinished thought."""
        pairs = list(zip(rollouts, is_unreadable, strict=True))
        self._warn_if_truncated(rollouts)
        self._warn_if_most(
            (unreadable and not rollout.cut_off for rollout, unreadable in pairs),
            "have no readable answer",
            "Ask in the prompt for the final answer in \\boxed{}.",
        )
        if any(rollout.may_be_thinking and not unreadable for rollout, unreadable in pairs):
            self._warn_once(
                "template",
                "An answer was read from a completion that was cut off and has no <think> tag. If the chat template "
                "writes that tag, the answer is only a guess in an unfinished thought. So that we can tell, give the "
                "reward the policy's tokenizer, or give Rollout.from_completion the rendered_prompt.",
            )

    def _warn_if_unscorable(self, reasonings: Sequence[str]) -> None:
        self._warn_if_most(
            (not text for text in reasonings),
            "have empty reasoning, which scores 0",
            "Turn on the chat template's thinking mode, or ask in the prompt for step-by-step reasoning.",
        )
        sample = reasonings[:: 1 + len(reasonings) // _LANGUAGE_SAMPLE]
        self._warn_if_most(
            (looks_english(text) is False for text in sample),
            "reason in a language other than English, which the taggers do not know",
            "Ask for reasoning in English, or train a tagger for that language.",
        )
