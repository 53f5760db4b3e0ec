"""Store the guards' terms on fixed traces: `PYTHONPATH=tests python tests/pinned/pin_guards.py`.

It adds new traces, and moves a stored term only under a new version of the guarded reward or of the parser.
"""

import json
from pathlib import Path

import numpy as np

from pinned.guard_traces import guard_traces
from trace_reward import GuardedTraceReward, TraceScorer
from trace_reward.guards.work import read_work
from trace_reward.rewards.rollout import Rollout


class WaitTagger:
    """Labels a sentence that starts with "Wait" as Monitoring, and any other as a Claim."""

    def tag(self, sentences):
        return np.eye(8, dtype=np.float32)[[6 * sentence.startswith("Wait") for sentence in sentences]]


TERMS = Path(__file__).with_name("guard_terms.json")
REWARD = GuardedTraceReward(TraceScorer(WaitTagger()))
WITHOUT_MINIMUM = GuardedTraceReward(REWARD.scorer, min_contribution=0)


def terms_of(prompt, completion):
    """Return the terms that show a penalty or a skipped guard, and the work that consensus sees."""
    rollout = Rollout.from_completion(completion, prompt=prompt)
    [report] = REWARD.explain([rollout])
    terms = {name: value for name, value in report.terms.items() if value != name.endswith("_factor")}
    terms = {name: value for name, value in terms.items() if name not in ("plain", "unguarded")}
    if "min_contribution_factor" in terms:  # As the strictest guard of missing work, it hides the decoy's factor.
        terms["hidden_decoy_factor"] = WITHOUT_MINIMUM.explain([rollout])[0].factors["decoy"]
    return {name: round(value, 6) for name, value in (terms | read_work(rollout.parsed)._asdict()).items()}


def stored_terms():
    """Return each trace's terms by name, or nothing if they were stored under another signature."""
    stored = json.loads(TERMS.read_text("utf-8"))
    return stored if stored.pop("signature") == REWARD.signature else {}


if __name__ == "__main__":
    stored = stored_terms()
    terms = {name: stored.get(name) or terms_of(*trace) for name, trace in guard_traces().items()}
    lines = (
        f"{json.dumps(key)}: {json.dumps(value)}" for key, value in {"signature": REWARD.signature, **terms}.items()
    )
    TERMS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
