"""The rewards by name, as mixes, configs and the command line give them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..locks import cached_property
from ..scorer import TraceScorer
from ..user_code.loading import import_object, with_colon
from .accuracy import AccuracyReward
from .base import Reward
from .consensus import ConsensusReward
from .functions import FunctionReward, RewardFunction, Verifier, as_reward
from .gated import GatedReward
from .guarded import GuardedTraceReward
from .length import LengthReward
from .mix_rules import MixRules
from .trace import TraceReward


@dataclass
class RewardBuilder:
    """Builds rewards by name, with shared settings. Each is built once, and they share their work on a batch.

    `load_scorer` is called only if a reward needs a tagger; by default the rewards take the process's own scorer.
    """

    load_scorer: Callable[[], TraceScorer | None] = lambda: None
    length: LengthReward = field(default_factory=LengthReward)
    strict: bool = False
    gold_column: str | None = None
    guards: dict[str, Any] = field(default_factory=dict)  # Arguments of the guarded reward.
    reasoning_tags: Iterable[Any] = REASONING_TAGS
    tokenizer: Any = None
    verifier: RewardFunction | None = None
    _built: dict[str, Reward] = field(default_factory=dict, init=False, repr=False)
    rules: MixRules = field(default_factory=MixRules, init=False, repr=False)

    def build(self, name: str) -> Reward:
        """Return the reward of this name. Ours are logged as `<name>_reward`, a spelling that `name` may use too.

        A name such as `my_package.rewards:brevity` is imported. So pass only what the user gave, and never a name that
        was read from a stored run.
        """
        [name] = checked_names([name])
        if name not in self._built:
            reward = _REWARDS[name](self) if name in _REWARDS else _imported_reward(name)
            self._built[name] = reward
            if name in _REWARDS or type(reward) is FunctionReward:  # An imported Reward may serve elsewhere too.
                self.rules.add(reward)
        return self._built[name]

    @cached_property
    def scorer(self) -> TraceScorer | None:
        return self.load_scorer()

    @property
    def parsing(self) -> dict[str, Any]:
        """The arguments with which a reward reads a completion."""
        return {"reasoning_tags": self.reasoning_tags, "tokenizer": self.tokenizer}


_REWARDS: dict[str, Callable[[RewardBuilder], Reward]] = {
    "trace": lambda b: TraceReward(b.scorer, **b.parsing),
    "guarded_trace": lambda b: GuardedTraceReward(b.scorer, **b.guards, **b.parsing),
    "gated_trace": lambda b: GatedReward(b.build("trace"), b.build("accuracy")),
    "gated_guarded_trace": lambda b: GatedReward(b.build("guarded_trace"), b.build("accuracy")),
    "accuracy": lambda b: (
        AccuracyReward(strict=b.strict, gold_column=b.gold_column, **b.parsing)
        if b.verifier is None
        else Verifier(b.verifier)
    ),
    "consensus": lambda b: ConsensusReward(**b.parsing),
    "worked_consensus": lambda b: ConsensusReward(require_work=True, name="worked_consensus_reward", **b.parsing),
    "length": lambda b: b.length,
}
REWARD_NAMES = tuple(_REWARDS)


def checked_names(given: Sequence[str], known: Sequence[str] = REWARD_NAMES) -> list[str]:
    """Return each name in its one spelling. It must be known, or be an import path, which then has a colon.

    >>> checked_names(["Trace_reward", "my.rewards.brevity"])
    ['trace', 'my.rewards:brevity']
    """
    names = [with_colon(str(name).strip()) for name in given]
    names = [name if ":" in name else name.lower().removesuffix("_reward") for name in names]
    for name in names:
        if name not in known and ":" not in name:
            raise ValueError(
                f"Unknown reward {name!r}. The rewards are: {', '.join(known)}. Name one of your own as "
                "package.module.function."
            )
        if names.count(name) > 1:
            raise ValueError(f"The reward {name!r} is listed twice. List it once, with its weight.")
    return names


def _imported_reward(path: str) -> Reward:
    found = import_object(path)
    try:
        return as_reward(found() if isinstance(found, type) else found)
    except TypeError as error:
        raise ValueError(
            f"{path} is no reward: {error} Name a TRL reward function, a Reward, or a class that needs no arguments."
        ) from error
