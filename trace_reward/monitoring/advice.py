"""What to do about a gamed reward. The advice never names a cure that the mix already has."""

from collections.abc import Collection


def advice(trained: Collection[str], has_accuracy: bool | None) -> str:
    """Return what to try, as one sentence.

    Args:
        trained: The rewards that have a weight, under their built-in names: a verifier is `accuracy`, and a gated
            reward begins with `gated_`. A reward of the user's may have any other name.
        has_accuracy: Whether the run knows which answers are right, whatever weight that has. It is None where
            `trained` is only one reward of a mix that is not known.
    """
    ungated = [name for name in trained if name not in ("accuracy", "length") and not name.startswith("gated_")]
    cures = []
    if {"trace", "gated_trace"} & set(trained):
        cures.append("train on guarded_trace_reward in place of trace_reward")
    if has_accuracy is False:
        if "consensus" in trained:
            cures.append('reward agreement only where the work is shown, as reward_mix("no_gold") does')
        cures.append("measure accuracy on a few problems with `trace-reward audit --golds`")
    elif has_accuracy and "accuracy" not in trained and len(ungated) == len(trained):
        cures.append('train on accuracy too, as reward_mix("gated") does')
    elif ungated:
        cures.append(f"gate {' and '.join(ungated)} on accuracy with GatedReward")
    else:
        cures.append("check that the answers marked right are right, and try a lower learning rate or a higher beta")
    return f"Read the completions; {', and '.join(cures)}."
