"""Say what a mix teaches beyond being right: what it prefers among right answers, and how much that weighs."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...elements import Element
from ...rewards.guarded import GuardedTraceReward
from ...rewards.rollout import Rollout
from ...scorer import TraceScorer
from ..intervals import FEWEST, proportion, resample
from ..numbers import counted
from ..penalties import guard_penalties

_SELF_CHECKS = {Element.MONITORING, Element.EVALUATION}
_PLAIN = "plain TRACE"


def right_pairs(table: pd.DataFrame, advantage: pd.Series) -> list[tuple[int, int]]:
    """Return the rows of each group's most and least favoured right answers, where the two differ in advantage."""
    right = advantage[table.correct == 1].round(6).groupby(table.group)
    return [pair for pair in zip(right.idxmax(), right.idxmin(), strict=True) if pair[0] != pair[1]]


def habits(rollout: Rollout, scorer: TraceScorer | None, guarded: GuardedTraceReward | None) -> dict[str, float]:
    """Count a rollout's habits. With `guarded`, add the terms of its guarded score: TRACE, less each penalty."""
    found: dict[str, float] = {"written calculations": len(rollout.parsed.equations)}
    if scorer:
        [result] = scorer.score([rollout.parsed.text])
        found["self-checks"] = sum(bool(sentence.labels & _SELF_CHECKS) for sentence in result.sentences)
        if guarded:
            penalties = guard_penalties(guarded.explain([rollout])[0], result)
            found |= {_PLAIN: result.score, **{f"the guard {each.guard}": -each.amount for each in penalties}}
    return found


def preferences(gaps: pd.DataFrame, deciders: Sequence[str]) -> Iterator[str]:
    """Word what sets the preferred answers apart. `gaps` has their `habits` and `length`, less the rejected ones'."""
    if len(gaps) < FEWEST:
        yield (
            f"The samples are too few to say what the mix prefers among right answers: it puts one above another in "
            f"{counted(len(gaps), 'group')}, and it takes {FEWEST}."
        )
        return
    for habit in filter(gaps.__contains__, ("length", "self-checks", "written calculations")):
        more, fewer = ("longer ones", "shorter ones") if habit == "length" else (f"more {habit}", f"fewer {habit}")
        above, differing = int((gaps[habit] > 0).sum()), int((gaps[habit] != 0).sum())
        if differing < FEWEST:
            yield f"Right answers differ in {habit} in {counted(differing, 'group')}, too few to show a preference."
            continue
        side, share = (more if 2 * above > differing else fewer), proportion(max(above, differing - above), differing)
        finding = "prefers" if share.low > 0.5 else "shows no clear preference for"
        yield f"Among right answers, the mix {finding} {side}: they win in {share:.0%} of {differing:,} groups."
    if _PLAIN in gaps:
        counts = Counter(deciders)
        shares = [(name, f"{proportion(count, len(gaps)):.0%}") for name, count in counts.most_common()]
        guard = next((each for each in shares if each[0].startswith("the guard")), None)
        rest = "".join(f"; {name} in {share}" for name, share in shares if not name.startswith("the guard"))
        opening = "Of the guards, {} decides most often, in {}" if guard else "No guard decides in any"
        yield f"{opening.format(*(guard or ())).replace('the guard ', '')} of {len(gaps):,} groups{rest}."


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
        return "Every group is tied, so the mix teaches nothing on these samples."
    enough = table.problem[advantage != 0].nunique() >= FEWEST
    share, own = resample(lambda draws: list(terms[:2] @ draws / (terms[2] @ draws)), table.problem, enough)
    beyond = f", and {own:z.1%} of the advantage tells apart answers with the same verdict"
    ending = "." if enough else ". The samples are too few for an interval."
    return f"The shaping makes {share:z.1%} of the advantage{beyond if table.credit.count() else ''}{ending}"
