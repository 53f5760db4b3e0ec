"""What holds for the rewards of a mix together, although a trainer calls them one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..ranks import others_in_group, problem_key
from ..trainer_info import TrainerInfo
from .base import Reward, RewardResult
from .batch import Batch, BatchCache
from .composite import BorrowedReward
from .functions import FunctionReward, RewardFunction


@dataclass(eq=False)
class MixRules:
    """The members share their work, run their async functions together, and all skip a rollout that has no verdict.

    Attributes:
        accuracy: The reward whose None skips a rollout, if the mix trains on one.
        graders: The rewards that the user added. They still train on a problem for which accuracy has no verdict.
        weighted: Each reward that the trainer calls, with its weight.
        settings: The trainer's settings that give those weights their meaning.
    """

    accuracy: Reward | None = None
    graders: Sequence[Reward] = ()
    weighted: Sequence[tuple[Reward, float]] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    members: list[Reward] = field(default_factory=list)
    cache: BatchCache = field(default_factory=BatchCache)

    def add(self, reward: Reward) -> Reward:
        """Make a reward a member, and return it. It must not serve elsewhere too."""
        self.members.append(reward)
        reward._cache = self.cache
        reward._mix_results = self.results
        return reward

    def member_for(self, reward: RewardFunction) -> Reward:
        """Return a member as it is, and else a new one that stands for this function or Reward."""
        if not isinstance(reward, Reward):
            return self.add(FunctionReward(reward))
        is_member = any(reward is member for member in self.members)
        return reward if is_member else self.add(BorrowedReward(reward))

    def results(self, reward: Reward, batch: Batch, wanted: Sequence[bool] | None = None) -> list[RewardResult]:
        """Return a member's results, with None for the rollouts that the mix skips."""
        if batch.call and (changes := self._changed_settings(batch.call.trainer)):
            self.members[0]._warn_once(
                changes,
                f"The trainer's settings do not fit this reward's mix, which is made for {changes}. Pass "
                "`**mix.config` to the trainer's config. To change a weight, use reward_mix(weights=...).",
            )
        for member in self.members:
            member._start(batch)
        results = reward.results(batch, wanted)
        skipped = batch.once(("skipped", self), lambda: self._skipped(batch))
        return [replace(each, value=None) if skip else each for each, skip in zip(results, skipped, strict=True)]

    def _skipped(self, batch: Batch) -> list[bool]:
        """TRL skips a rollout only if every reward gives None. With any one value left, it ranks last in its group."""
        if self.accuracy is None or _lacks_golds(self.accuracy, batch):
            return [False] * len(batch)
        has_verdict = _has_value([self.accuracy], batch)
        is_graded = _has_value(self.graders, batch)
        is_verifier = not self.accuracy.gold_columns
        if self.graders and is_verifier:
            # A verifier, unlike a gold, may be missing for one rollout. Graders stand in only for a whole group's.
            others = _others(has_verdict, batch)
            is_graded = [graded and not any(verdicts) for graded, verdicts in zip(is_graded, others, strict=True)]
        return [not (verdict or graded) for verdict, graded in zip(has_verdict, is_graded, strict=True)]

    def _changed_settings(self, trainer: TrainerInfo) -> str:
        """List in words the settings that the trainer has, but with other values than the mix's."""
        wanted = dict(self.settings)
        given = dict(trainer.settings)
        weights = given.get("reward_weights") or [1.0] * len(trainer.rewards)
        weight_by_id = dict(zip(map(id, trainer.rewards), weights, strict=False))
        for reward, weight in self.weighted:
            name = f"reward_weights[{reward.__name__}]"
            wanted[name] = weight
            given[name] = weight_by_id.get(id(reward), weight)
        changed = [name for name in wanted if name in given and given[name] != wanted[name]]
        return ", ".join(f"{name}={wanted[name]!r} (not {given[name]!r})" for name in changed)


def _lacks_golds(accuracy: Reward, batch: Batch) -> bool:
    """Whether a call has no gold column for this accuracy, as when a user calls one of the other rewards alone."""
    if batch.call is None or not accuracy.gold_columns:
        return False
    return not any(map(batch.call.has, accuracy.gold_columns))


def _has_value(rewards: Sequence[Reward], batch: Batch) -> list[bool]:
    """Say of each rollout whether any of the rewards gives it a value."""
    columns = [reward.results(batch) for reward in rewards]
    return [any(results[row].value is not None for results in columns) for row in range(len(batch))]


def _others(values: Sequence[bool], batch: Batch) -> list[tuple[bool, ...]]:
    """Return for each rollout the values of the others in its group."""
    if call := batch.call:
        keys = list(map(problem_key, call.column("prompts"), call.column("question")))
        return others_in_group(values, keys, size=call.trainer.group_size, across_ranks=call.is_on_all_ranks)
    # A rollout with no group stands alone, under its row's number.
    keys = [problem_key(each.prompt, each.question) if each.group else row for row, each in enumerate(batch.rollouts)]
    return others_in_group(values, keys)
