"""Warn of each fault once, however long a run is."""

import warnings
from collections.abc import Iterable
from typing import Any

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
