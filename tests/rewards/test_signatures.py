from trace_reward import (
    AccuracyReward,
    GatedReward,
    GuardedTraceReward,
    LengthReward,
    TraceReward,
    TraceScorer,
    accuracy_reward,
)


def test_all_that_decides_a_reward_shows_in_its_signature(compact):
    lenient = TraceScorer(compact, threshold=0.4)
    rewards = [
        TraceReward(compact),
        TraceReward(lenient),
        TraceReward(compact, reasoning_tags=["plan"]),
        GuardedTraceReward(compact),
        GuardedTraceReward(compact, relevance=False),
        GuardedTraceReward(compact, min_contribution=17),
        AccuracyReward(),
        AccuracyReward(strict=True),
        AccuracyReward(gold_column="label"),
        LengthReward(),
        LengthReward(max_tokens=1024),
        LengthReward(min_tokens=8),
        GatedReward(TraceReward(compact), accuracy_reward),
        GatedReward(TraceReward(lenient), accuracy_reward),
        GatedReward(TraceReward(compact), AccuracyReward(strict=True)),
        GatedReward(len, accuracy_reward),
    ]
    assert len({reward.signature for reward in rewards}) == len(rewards)


def test_a_signature_holds_the_scorers_and_not_the_name_in_the_logs(compact):
    assert TraceReward(compact, "mine").signature == TraceReward(compact).signature
    assert TraceReward(compact).signature.endswith(f"|{compact.signature}")
