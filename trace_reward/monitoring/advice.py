"""What to do about a gamed reward. The advice never names a cure that the mix already has."""

from collections.abc import Collection


def advice(trained: Collection[str], has_accuracy: bool | None) -> str:
    """Return what to try, in a few sentences.

    Args:
        trained: The rewards that have a weight, under their built-in names: a verifier is `accuracy`, and a gated
            reward begins with `gated_`. A reward of the user's may have any other name.
        has_accuracy: Whether the run knows which answers are right, whatever weight that has. It is None where
            `trained` is only one reward of a mix that is not known.
    """
    ungated = [name for name in trained if name not in ("accuracy", "length") and not name.startswith("gated_")]
    cures = ["Read some of the completions."]
    if {"trace", "gated_trace"} & set(trained):
        cures.append("Train on guarded_trace_reward, which is harder to game than trace_reward.")
    if has_accuracy is False:
        if "consensus" in trained:
            cures.append('Reward agreement only for answers that show their work, as reward_mix("no_gold") does.')
        cures.append("Measure accuracy on a few problems with known answers: `trace-reward audit --golds FILE`.")
    elif has_accuracy and "accuracy" not in trained and len(ungated) == len(trained):
        cures.append('Train on accuracy too, as reward_mix("gated") does.')
    elif ungated:
        cures.append(f"Pay {' and '.join(ungated)} only for right answers, with GatedReward.")
    else:
        cures.append("Check that the answers marked right really are. Then try a lower learning rate or a higher beta.")
    return " ".join(cures)
