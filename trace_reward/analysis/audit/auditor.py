"""Audit saved rollouts under a mix."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mode

import pandas as pd

from ...files import columns
from ...files.records import Record
from ...files.row import listed
from ...files.traces import Trace
from ...files.verdicts import verdict_columns
from ...monitoring.monitor import Monitor
from ...rewards.mix_rules import MixRules
from ...rewards.mixes import mix_judges
from ...rewards.registry import REWARD_NAMES
from ...rewards.rollout import Rollout
from ...runs.rollouts import LoggedRollouts, as_batch
from ...runs.settings import RunSettings, reward_name
from ..baselines import load_tokenizer
from ..intervals import against_length
from ..saved import ColumnReward, SavedRewards, saved_rollout
from .advantages import advantage_parts
from .figures import audit_rewards, before_gate
from .majority import match_golds, measure_majority
from .measures import run_measures, sample_guards
from .mix import GUESSED
from .preferences import decider, habits, preferences, right_pairs, shaping_share
from .table import Parse, read_table, sample_stride, whole_text
from .timeline import Timeline, follow

_TOLERANCE = 0.01  # TRL computes in float32, and dividing by a small deviation magnifies the rounding.
_ONE_SCORE = (
    "No shares of the training signal are given, because the only reward is {}, which may already include accuracy. "
    "To see the shares, name its parts with --mix or --reward."
)


def parser(
    logged: LoggedRollouts, gold_column: str | None, golds: Path | None, tokenizer: str | None, notes: list[str]
) -> tuple[Parse, Rollout]:
    """Return the function that makes a trace a Rollout, and the first Rollout for which `golds` has a gold."""
    matched = match_golds(golds, (trace.question for trace in logged.traces), notes) if golds else {}
    tokenize = tokenizer and load_tokenizer(tokenizer)

    def parse(trace: Trace) -> Rollout:
        rollout = saved_rollout(trace, gold_column)
        gold = {str(golds): matched[trace.question]} if trace.question in matched else rollout.gold
        end_tokens = 0 if rollout.cut_off else 1  # A trainer counts the end token, which the text lacks.
        tokens = len(tokenize(whole_text(trace))) + end_tokens if tokenize else rollout.tokens
        return replace(rollout, gold=gold, tokens=tokens)

    return parse, parse(next(trace for trace in logged.traces if not golds or trace.question in matched))


def run_verdicts(logged: LoggedRollouts, run: RunSettings, strict: bool, notes: list[str]) -> list[str] | None:
    """Return the user's reward that stands for the verdict, where the rows hold no other; else None."""
    rows, weights = [trace.row for trace in logged.traces], {n.rpartition(":")[2]: w for n, w in run.weights.items()}
    own = {column: weights.get(reward_name(column), 0.0) for column in columns.reward_columns(rows[0])}
    if (found := verdict_columns(rows, own)) == verdict_columns(rows):
        return None
    hint = "To choose the column yourself, pass --correct-column."
    if len(found) == 1:
        notes.append(f"Right and wrong are read from your reward {found[0]!r}, which looks like a verifier. {hint}")
        return found
    unclear = f"It is unclear whether {listed(found, ' or ')} says which answers are right"
    if strict:
        raise ValueError(f"{unclear}, and --strict needs to know. {hint}")
    notes.append(f"{unclear}, so accuracy is left out. {hint}")
    return None


class Auditor:
    """Gives the rollouts their rewards and advantages under the mix of `run`, and reports on the `last` steps.

    With `vote`, or a reward of consensus, it also judges the groups' majorities. A named `mix` skips the rollouts that
    have no verdict, as in training. `has_labels` says that the rows hold labels, or that the user named a tagger.
    """

    def __init__(
        self,
        logged: LoggedRollouts,
        parse: Parse,
        builder: SavedRewards,
        run: RunSettings,
        last: int | None,
        vote: bool,
        mix: str | None,
        has_labels: bool,
    ) -> None:
        self._logged, self._parse, self._builder, self._run = logged, parse, builder, run
        rewards = {name: builder.build(name) for name in run.weights}  # Every mistake shows before a slow one starts.
        for name in filter(REWARD_NAMES.__contains__, run.weights):
            # A run logs no shaping for its wrong answers, and tagging them all would take as long as in training.
            if not (logged.is_run and isinstance(rewards[name], ColumnReward)):
                ungated = name.removeprefix("gated_")
                rewards.setdefault(ungated, builder.build(ungated))
        # Logged rewards need no tagger, so none is loaded for the labels alone.
        has_loaded_scorer = "scorer" in vars(builder)
        self._has_labels = has_labels or has_loaded_scorer
        self._vote = vote or any("consensus" in name for name in run.weights)
        rules = MixRules(*mix_judges(mix, run.weights, rewards)) if mix else MixRules()
        table, self._values = read_table(logged, parse, builder.verdicts, rewards, rules, self._vote)
        self._whole = table
        self._unit = "words" if table.tokens.isna().any() else "tokens"
        table["length"] = table[self._unit]
        settings = run.scale_rewards, run.multi_objective_aggregation
        weighted = self._values[list(run.weights)]
        self._parts = advantage_parts(weighted, run.weights, table.group, table.batch, *settings)
        self._advantage = self._parts.sum(axis=1)
        self._table = table[table.batch.isin(list(logged.steps)[-(last or 0) :])]
        verdicts = reward_name(builder.verdicts.column_of(logged.traces[0].row) or "")
        self._shaping = [name for name in run.weights if name.rpartition(":")[2] not in ("accuracy", verdicts)]

    def report(self, suspects: int) -> Record:
        """Return all that `audit` shows, under the keys of its `--json`."""
        run, table, rows = self._run, self._table, self._table.index
        audit = audit_rewards(table, self._values.loc[rows], run.weights, self._parts.loc[rows])
        preferred, examples = self._preferences()
        weighted = [name for name in run.weights if run.weights[name]]
        is_one_score = len(weighted) == 1 and weighted[0] in self._shaping and weighted[0] not in REWARD_NAMES
        if is_one_score:
            share = _ONE_SCORE.format(*weighted)
            for reward in (*audit["rewards"], audit["mix"]):
                reward["share"] = math.nan
        else:
            share = shaping_share(table, self._parts.loc[rows, self._shaping].sum(axis=1), self._advantage[rows])
        return {
            "findings": [*map(self._against_length, self._shaping), *preferred, share],
            "examples": examples,
            "mix_from": run.origin,
            "scale_rewards": run.scale_rewards,
            "multi_objective_aggregation": run.multi_objective_aggregation,
            "length_unit": self._unit,
            "sources": {"verdicts": self._builder.verdict_source, **self._builder.sources},
            **audit,
            "suspects": self._suspects(suspects) if suspects else [],
            "notes": [*self._builder.verdicts.notes, *self._notes(audit["logged_advantage_error"])],
            "logged_twice": self._logged.repeats,
            "majority": measure_majority(table) if self._vote else None,
            "timeline": self._timeline() if self._logged.is_run else None,
        }

    def _against_length(self, name: str) -> str:
        if (ungated := name.removeprefix("gated_")) not in self._values:
            return (
                f"{name} was logged for right answers only, so it is not known how it ranks wrong ones. To find out, "
                f"pass your --mix together with --reward {ungated}=0, which computes it but gives it no weight."
            )
        subject = f"the reward {ungated}" + ("" if ungated == name else ", computed here for wrong answers too,")
        return against_length(subject, self._table.assign(value=before_gate(self._values, name)))

    def _preferences(self) -> tuple[list[str], list[Record]]:
        """Word what the mix prefers among right answers. The example is the median pair of the commonest decider."""
        table, builder = self._table, self._builder
        pairs = right_pairs(table, self._advantage[table.index])
        pairs = pairs[:: sample_stride(table.characters[[row for pair in pairs for row in pair]])]
        scorer = builder.scorer if pairs and self._has_labels else None
        guarded = builder.guarded(self._run.weights) if scorer else None
        rows = [row for pair in pairs for row in pair]
        found = pd.DataFrame([habits(self._parse(self._logged.traces[row]), scorer, guarded) for row in rows])
        found = found.fillna(0.0).assign(length=table.length[rows].to_numpy())
        gaps, reward_gaps = (each.iloc[::2] - each.iloc[1::2].to_numpy() for each in (found, self._parts.loc[rows]))
        deciders = [decider(reward_gaps.iloc[n], gaps.iloc[n]) for n in range(len(pairs))]
        commonest = mode(deciders or [""])
        typical = [pair for pair, name in zip(pairs, deciders, strict=True) if name == commonest]
        typical.sort(key=lambda pair: self._advantage[pair[0]] - self._advantage[pair[1]])
        shown = typical[len(typical) // 2] if pairs else ()
        reasons = [["the mix prefers this answer"], [f"ranked lower because of {commonest}"]]
        gaps.index = pd.Index(table.problem[rows[::2]])
        return list(preferences(gaps, pd.Series(deciders, gaps.index))), list(map(self._example, shown, reasons))

    def _suspects(self, count: int) -> list[Record]:
        rows = self._table.index
        batch = as_batch(self._logged.groups[self._table.group.iloc[0] :], list(self._advantage[rows].round(9)), {})
        worst = batch.by_faults(list(self._table.credit))[:count]
        return [self._example(rows[row], reasons) for row, reasons in worst if reasons]

    def _example(self, row: int, reasons: list[str]) -> Record:
        trace, advantage = self._logged.traces[row], float(self._advantage[row])
        source = (self._parts.loc[row] * math.copysign(1, advantage)).idxmax()
        texts = {"text": whole_text(trace), "question": trace.question, "reasons": reasons}
        return {"id": trace.id, "place": trace.row.place, "advantage": advantage, "paid_most_by": source, **texts}

    def _timeline(self) -> Timeline:
        run, table = self._run, self._whole
        scorer = self._builder.scorer if self._has_labels else None
        guards = sample_guards(table, self._logged.traces, self._parse, run, scorer)
        measures = run_measures(table, self._values, self._parts, guards, self._unit)
        trained = {name if name in self._shaping else "accuracy": name for name in run.weights if run.weights[name]}
        monitor = Monitor(trained, "accuracy" if table.credit.notna().any() else None)
        # The verdict is on the run as it was trained, whichever mix is audited.
        taught = table.logged_advantage.fillna(self._advantage)
        batches = self._logged.batches(self._values.assign(accuracy=table.credit).to_dict("list"), list(taught))
        timeline = follow(table, measures, monitor, batches, run.alarms, self._table.step.min(), list(self._unpaid()))
        return replace(timeline, advice="") if run.origin == GUESSED or {*trained} - {*REWARD_NAMES} else timeline

    def _unpaid(self) -> Iterator[str]:
        """Name our rewards that never paid, as they were logged. One of the user's may be a penalty, and best at 0."""
        for name in filter(self._run.weights.get, REWARD_NAMES):
            values = pd.Series(self._logged.column(f"{name}_reward")).fillna(self._values[name])
            if not values[self._table.index].any():
                yield f"The reward `{name}` has a weight, but is 0 or None for every rollout. Run `explain` to see why."

    def _notes(self, error: float) -> list[str]:
        notes, table, rows = [], self._whole, [trace.row for trace in self._logged.traces]
        if self._unit == "words" and table.tokens.notna().any():
            uncounted = rows[table.tokens.isna().idxmax()]
            notes.append(f"Lengths are in words, because {uncounted.place} has no count of tokens.")
        for row in {tuple(row.values): row for row in rows}.values():
            if unread := [name for name in columns.reward_columns(row) if not rows[0].find(name)]:
                notes.append(f"{listed(unread, ' and ')} in {row.place} is not read: the first row lacks it.")
        if self._logged.is_run and not self._has_labels:
            notes.append(
                "No tagger was loaded, so the guards' figures may count a doubt or a check as repeated or off topic. "
                "For the figures of training, name the run's tagger with --tagger."
            )
        if self._run.changed_after:
            notes.append(f"The mix was changed after {', '.join(self._run.changed_after)}. This is the last mix.")
        if differing := int(((table.credit - self._logged.column("accuracy_reward")).abs() > 0).sum()):
            notes.append(f"{differing:,} answers are graded differently here than by the logged accuracy reward.")
        if error < _TOLERANCE:
            notes.append("The advantages computed here match the ones that the trainer logged.")
        elif not math.isnan(error):
            notes.append(
                f"The advantages computed here differ from the logged ones by up to {error:.2f}, so the run had other "
                "rewards, weights, settings or groups. To audit it as it was trained, pass its mix with --mix or "
                "--reward NAME=WEIGHT."
            )
        return notes
