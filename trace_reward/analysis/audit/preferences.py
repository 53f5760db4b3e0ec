"""Say what a mix teaches beyond being right: what it prefers among right answers, and how much that weighs."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...elements import is_self_check
from ...rewards.guarded import GuardedTraceReward
from ...rewards.rollout import Rollout
from ...scorer import TraceScorer
from ..intervals import FEWEST, mean_interval, proportion, resample, share_interval
from ..numbers import counted
from ..penalties import guard_penalties
from ..ranking import Floats

_PLAIN = "the TRACE score"
_CAUSES = 3


def right_pairs(table: pd.DataFrame, advantage: pd.Series) -> list[tuple[int, int]]:
    """Return the rows of each group's most and least favoured right answers, where the two differ in advantage."""
    right = advantage[table.correct == 1].round(6).groupby(table.group)
    return [pair for pair in zip(right.idxmax(), right.idxmin(), strict=True) if pair[0] != pair[1]]


def habits(rollout: Rollout, scorer: TraceScorer | None, guarded: GuardedTraceReward | None) -> dict[str, float]:
    """Count a rollout's habits. With `guarded`, add the terms of its guarded score: TRACE, less each penalty."""
    found: dict[str, float] = {"written calculations": len(rollout.parsed.equations)}
    if scorer:
        [result] = scorer.score([rollout.parsed.text])
        found["self-checks"] = sum(is_self_check(sentence.labels) for sentence in result.sentences)
        if guarded:
            [report] = guarded.explain([rollout])
            penalties = {f"the guard {each.guard}": -each.amount for each in guard_penalties(report, result)}
            found |= {_PLAIN: report.value - sum(penalties.values()), **penalties}
    return found


def preferences(gaps: pd.DataFrame, deciders: pd.Series) -> Iterator[str]:
    """Word what sets the preferred answers apart. `gaps` has their `habits` and `length`, less the rejected ones'.

    Both arguments have a row for each pair, and its problem as their index. A problem counts once, however many pairs.
    """
    if gaps.index.nunique() < FEWEST:
        yield (
            "There are too few samples to say what the mix prefers among right answers. That needs "
            f"{FEWEST} problems on which it ranks one above another, and these samples have {gaps.index.nunique()}."
        )
        return
    for habit in filter(gaps.__contains__, ("length", "self-checks", "written calculations")):
        differences = gaps[habit][gaps[habit] != 0]
        more_wins = (differences > 0).groupby(level=0).mean()
        problems = counted(len(more_wins), "problem")
        if len(more_wins) < FEWEST:
            yield f"Right answers differ in {habit} on {problems}, which is too few to show a preference."
            continue
        more, fewer = ("longer ones", "shorter ones") if habit == "length" else (f"more {habit}", f"fewer {habit}")
        side, share = (more, proportion(more_wins)) if more_wins.mean() > 0.5 else (fewer, proportion(1 - more_wins))
        finding = "prefers" if share.low > 0.5 else "shows no clear preference for"
        yield f"Among right answers, the mix {finding} {side}: those rank higher on {share:.0%} of {problems}."
    if "self-checks" not in gaps:
        yield "Self-checks were not counted, because no tagger was loaded. To count them, name one with --tagger."
    if _PLAIN in gaps:
        shares = {name: proportion((deciders == name).groupby(level=0).mean()) for name in deciders.unique()}
        commonest = sorted(shares, key=shares.__getitem__, reverse=True)[:_CAUSES]
        causes = "; ".join(f"{name} on {shares[name]:.0%} of the problems" for name in commonest)
        yield f"The main reason why one right answer ranks above another is {causes}."


def decider(reward_gaps: pd.Series, gaps: pd.Series) -> str:
    """Name the largest cause of a pair's gap in advantage: a reward or, within the guarded one, TRACE or a guard."""
    reward = str(reward_gaps.idxmax())
    terms = gaps.filter(regex=f"^{_PLAIN}|^the guard ")
    return str(terms.idxmax()) if reward.endswith("guarded_trace") and len(terms) else reward


def shaping_share(table: pd.DataFrame, shaping: pd.Series, advantage: pd.Series) -> str:
    """Word the shaping's share of the advantage. Behind a gate, most of that only pays again for being right."""
    apart = advantage - advantage.groupby([table.group, table.credit], dropna=False).transform("mean")
    terms = np.array([shaping * advantage, apart**2, advantage**2])
    if not terms[2].any():
        return "In every group all rollouts get the same reward, so the mix teaches nothing on these samples."
    problems = table.problem[advantage != 0].nunique()
    enough = problems >= FEWEST

    def shares(draws: Floats) -> Sequence[float]:
        return terms[:2] @ draws / (terms[2] @ draws)

    share, own = resample(shares, (mean_interval, share_interval), table.problem, problems if enough else 0)
    said = f"The rewards other than accuracy make up {share:z.1%} of the training signal."
    if table.credit.count():
        said += (
            f" Of the whole signal, {own:z.1%} ranks one right answer above another, or one wrong answer above "
            "another. The rest separates right from wrong."
        )
    return said if enough else f"{said} There are too few samples for an interval."
