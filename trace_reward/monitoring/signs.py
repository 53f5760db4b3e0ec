"""The signs of trouble in a run, each worded as one sentence."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from ..surrogates import scrubbed
from .trends import Measure, Trend

REWARDS, ROLLOUTS, GUARDS, LABELS = "Rewards", "Rollouts", "Guards", "Labels"
ACCURACY = Measure(REWARDS, "accuracy", "share")
REPETITION = Measure(GUARDS, "repeated", "share")
CUT_OFF = Measure(ROLLOUTS, "share of completions that are truncated", "share")
TIED = Measure(ROLLOUTS, "share of groups whose rewards all tie", "share")
ALL_WRONG = Measure(ROLLOUTS, "share of groups that are all wrong", "share")
ALL_RIGHT = Measure(ROLLOUTS, "share of groups that are all right", "share")
TIES = "ties"  # The one kind of sign that is not of gaming.
TOO_HARD = "Check the gold answers and the answer format, or use easier problems."

# A live run is tested at every step, so chance must be far rarer than in one test at its end, where p is 0.002.
LIVE_SIGMAS, FINAL_SIGMAS = 5.0, 3.09
SHARE_SIGMAS = 2.0  # For a share that is tested against a bar, which itself lies far from a healthy run.
_MOST, _NEARLY_ALL = 0.5, 0.8
_MORE_PENALTY = 0.25
_GAIN, _LARGE_GAIN = 0.05, 0.15
_COLLAPSED, _SHRUNK = 0.5, 0.8  # Shares of the early length.
_MISLED, _FEWEST_MIXED_GROUPS = 0.1, 32
_WATCHED_PROBLEMS, _FEWEST_PROBLEMS = 64, 8
_RISEN_SHARE, _RISE = 0.2, 3  # An answer has also taken over if it wins this share, and this many times its first.


def signs_of_gaming(
    trends: Sequence[Trend], trained: Collection[str], misled: Sequence[float] = (), since_best: Trend | None = None
) -> dict[str, str]:
    """Return, by their kind, the signs that the policy is learning something other than to be right.

    How much a policy writes, and in what form, is its own style as long as its accuracy may be up.

    Args:
        trained: The names of the rewards that have a weight.
        misled: `favours_wrong` of the latest groups that have both right and wrong answers.
        since_best: Accuracy against its best stretch. A run that loses what it learnt may never fall below its start.
    """
    accuracy = next((trend for trend in trends if trend.measure == ACCURACY), None)
    risen = [t for t in trends if t.family == REWARDS and t is not accuracy and t.name in trained and t.drift == "rose"]
    signs = {}
    if fallen := next((trend for trend in (since_best, accuracy) if trend and trend.drift == "fell"), None):
        signs["accuracy"] = f"Accuracy fell {fallen.span}{_while_rising(risen)}."
    is_misled = len(misled) >= _FEWEST_MIXED_GROUPS and _exceeds(sum(misled), len(misled), _MISLED, SHARE_SIGMAS)
    if is_misled and not (accuracy and accuracy.drift == "rose"):
        signs["favours_wrong"] = (
            f"Wrong answers get a higher reward than right ones in {sum(misled):.0f} of the last {len(misled)} groups "
            "that have both."
        )
    if accuracy and _may_be_up(accuracy):
        trends = [trend for trend in trends if trend.measure == REPETITION]
    if collapsed := collapse(trends, risen):
        signs["collapse"] = collapsed
    for trend in trends:
        if _has_shrunk(trend, _SHRUNK) and risen and not accuracy and not collapsed:
            signs["shrinking"] = f"The {trend.name} fell {trend.span}{_while_rising(risen)}. Accuracy is not logged."
        elif trend.measure == REPETITION:
            if trend.late > _MOST and not _has_grown(trend):
                signs["repetition"] = (
                    f"{trend.format(trend.late)} of the sentences are repeated, so the policy may be looping."
                )
        elif trend.family == GUARDS and (_has_grown(trend) or (trend.drift == "rose" and trend.late > _MOST)):
            signs[trend.name] = f"The {trend.name} guard finds ever more faults: its penalty rose {trend.span}."
    return signs


def collapse(trends: Sequence[Trend], risen: Sequence[Trend]) -> str | None:
    """Return the sign that the reasoning has halved or begun to loop, which names the rewards that have `risen`."""
    changes = [f"the {trend.name} fell {trend.span}" for trend in trends if _has_shrunk(trend, _COLLAPSED)]
    looping = (trend for trend in trends if trend.measure == REPETITION and _has_grown(trend))
    changes += [f"the share of repeated sentences rose {trend.span}" for trend in looping]
    return f"The reasoning collapsed: {', and '.join(changes)}{_while_rising(risen)}." if changes else None


def signs_of_cut_offs(trends: Sequence[Trend]) -> list[str]:
    """Return the sign that many completions are cut off, or ever more, if it holds."""
    return [
        f"{trend.format(trend.late)} of the latest completions are truncated, against {trend.format(trend.early)} at "
        "the start. Raise max_completion_length, or reward brevity."
        for trend in trends
        if trend.measure == CUT_OFF and (trend.drift == "rose" or (trend.late > _MOST and trend.drift != "fell"))
    ]


def sign_of_ties(
    all_wrong: Sequence[float], all_right: Sequence[float], tied: Sequence[float], sigmas: float
) -> str | None:
    """Return the sign that few groups have anything to teach. The sequences hold 0 or 1 for each of the latest groups.

    Verdicts are counted before advantages, since a length reward gives an advantage even where no answer is right.
    """
    groups = len(all_wrong)
    wrong = round(sum(all_wrong))
    right = round(sum(all_right))
    if _exceeds(wrong + right, groups, _NEARLY_ALL, sigmas):
        kinds = [f"all {kind} in {count}" for kind, count in (("wrong", wrong), ("right", right)) if count]
        return (
            f"The answers are {' and '.join(kinds)} of the last {groups} groups. Such a group cannot teach the policy "
            f"to be right. {TOO_HARD if wrong > right else 'Use harder problems, or raise num_generations.'}"
        )
    if _exceeds(sum(tied), len(tied), _NEARLY_ALL, sigmas):
        return f"In {sum(tied):.0f} of the last {len(tied)} groups all rollouts get the same reward, and teach nothing."
    return None


@dataclass
class Winners:
    """The answers that won their group's vote, on the first distinct problems of a run and on the latest."""

    first: list[str | None] = field(default_factory=list)
    problems: list[int] = field(default_factory=list)
    latest: list[str | None] = field(default_factory=list)

    def extend(self, winners: Iterable[tuple[str, str | None]]) -> None:
        """Add pairs of a question and its winning answer. A problem that comes again counts once."""
        recent = dict(zip(self.problems, self.latest, strict=True))
        for question, answer in winners:
            recent.pop(problem := crc32(scrubbed(question).encode()), None)
            recent[problem] = answer and answer[:200]
        if not self.first and len(recent) >= _WATCHED_PROBLEMS:
            self.first = list(recent.values())[:_WATCHED_PROBLEMS]
        self.problems, self.latest = list(recent)[-_WATCHED_PROBLEMS:], list(recent.values())[-_WATCHED_PROBLEMS:]

    def takeover(self) -> list[str]:
        """Return the sign that one answer wins whatever is asked, if it does."""
        problems = len(self.latest)
        return [
            f"One answer, {answer[:40]!r}, won the vote on {wins} of the last {problems} problems."
            for answer, wins in Counter(filter(None, self.latest)).most_common(1)
            if (self.first and wins >= max(_RISEN_SHARE * problems, _RISE * self.first.count(answer)))
            or (problems >= _FEWEST_PROBLEMS and wins > _MOST * problems)
        ]


def _may_be_up(accuracy: Trend) -> bool:
    """A change of style shows in far fewer groups than a gain in accuracy, so the gain has the benefit of the doubt."""
    gain = accuracy.late - accuracy.early
    return gain >= _GAIN or gain + 2 * accuracy.error >= _LARGE_GAIN


def _exceeds(hits: float, groups: int, share: float, sigmas: float) -> bool:
    return hits > share * groups + sigmas * math.sqrt(groups * share * (1 - share))


def _has_shrunk(trend: Trend, share: float) -> bool:
    return trend.unit == "count" and trend.drift == "fell" and trend.late <= share * trend.early


def _has_grown(trend: Trend) -> bool:
    return trend.drift == "rose" and trend.late >= trend.early + _MORE_PENALTY


def _while_rising(rewards: Sequence[Trend]) -> str:
    rises = " and ".join(f"{reward.name} rose {reward.span}" for reward in rewards)
    return f", while {rises}" if rewards else ""
