"""What all rewards share: a name, logging under it, and warnings that come once."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

_WINDOW = 8  # A rank's slice can be tiny, so "most" is judged over at least this many completions.


class Reward:
    """A picklable callable. Trainers log it under `__name__`, and would take an `nn.Module` for a reward model."""

    __call__: Callable[..., Sequence[float | None]]

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self._warned: set[str] = set()
        self._windows: dict[str, list[bool]] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.__name__!r})"

    def _log(self, kwargs: Mapping[str, Any], metrics: Mapping[str, float]) -> None:
        """Every call must log the same keys: some TRL releases hang when ranks differ."""
        if log_metric := kwargs.get("log_metric"):
            for key, value in metrics.items():
                log_metric(f"{self.__name__}/{key}", float(value))

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(f"{self.__name__}: {message}", stacklevel=2)

    def _warn_if_most(self, flags: Iterable[bool], problem: str, cure: str) -> None:
        window = [*self._windows.pop(problem, ()), *flags]
        if len(window) < _WINDOW:
            self._windows[problem] = window
        elif 2 * sum(window) > len(window):
            self._warn_once(problem, f"{sum(window)} of {len(window)} completions {problem}. {cure}")

    def _warn_if_truncated(self, cut_off: Iterable[bool]) -> None:
        self._warn_if_most(cut_off, "were truncated", "Raise max_completion_length, or ask for shorter reasoning.")


def mean(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)


def check_batch(completions: Sequence[Any], **columns: Any) -> None:
    if isinstance(completions, str | Mapping):
        raise TypeError("`completions` must be a list with one entry per rollout. Wrap a single one in a list.")
    for name, column in columns.items():
        if column is None:
            continue
        if isinstance(column, str) or not hasattr(column, "__len__") or len(column) != len(completions):
            raise ValueError(f"`{name}` must be a list with one entry for each of the {len(completions)} completions.")
