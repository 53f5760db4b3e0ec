"""TRACE, a reference-free score of reasoning structure, as a reward for TRL. Importing it loads no model or torch."""

from .chat.completions import split_completion
from .elements import Element
from .guards.arithmetic import check_steps
from .rewards.accuracy import AccuracyReward
from .rewards.base import Reward, RewardResult
from .rewards.consensus import ConsensusReward
from .rewards.gated import GatedReward
from .rewards.guarded import GuardedTraceReward
from .rewards.length import LengthReward
from .rewards.mixes import reward_mix
from .rewards.rollout import Rollout
from .rewards.trace import TraceReward
from .rules import Rules, score_labels
from .scorer import TraceResult, TraceScorer
from .segmentation import split_sentences
from .signature import Signature
from .tagging import Tagger

__version__ = "0.5.0"

trace_reward = TraceReward()
guarded_trace_reward = GuardedTraceReward()
accuracy_reward = AccuracyReward()
consensus_reward = ConsensusReward()
length_reward = LengthReward()

__all__ = [
    "AccuracyReward",
    "ConsensusReward",
    "Element",
    "GatedReward",
    "GuardedTraceReward",
    "LengthReward",
    "Reward",
    "RewardResult",
    "Rollout",
    "Rules",
    "Signature",
    "Tagger",
    "TraceResult",
    "TraceReward",
    "TraceScorer",
    "accuracy_reward",
    "check_steps",
    "consensus_reward",
    "guarded_trace_reward",
    "length_reward",
    "reward_mix",
    "score_labels",
    "split_completion",
    "split_sentences",
    "trace_reward",
]
