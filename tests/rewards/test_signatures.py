import json
import pickle
import re

import pytest

from trace_reward import (
    AccuracyReward,
    GatedReward,
    GuardedTraceReward,
    LengthReward,
    Signature,
    TraceReward,
    TraceScorer,
    accuracy_reward,
    reward_mix,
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


def test_a_signature_is_text_with_fields_and_a_short_form(compact):
    mix = reward_mix("gated", 256, scorer=compact, reasoning_tags=[("<|think|>", "|end:"), ("(Plan:", "|Reply:")])
    for signature in (compact.signature, mix.signature, *(reward.signature for reward in mix.reward_funcs)):
        stored = json.loads(json.dumps({signature: signature}))
        assert stored == {str(signature): f"{signature}"} == {pickle.loads(pickle.dumps(signature)): signature}
        assert isinstance(signature, Signature) and Signature(stored[signature]).fields == signature.fields
    gate = mix.signature.fields["part_2"]
    assert gate == mix.reward_funcs[1].signature == Signature.of(gate.fields)
    assert (mix.signature.fields["weight_3"], gate.fields["gate"].fields["strict"]) == ("0.1", "False")
    assert gate.values_of("tagger") == [compact.signature.fields["tagger"]]
    assert re.fullmatch(
        r"compact#\w{8} gated@1#\w{8} mix#\w{8}", f"{compact.signature.short} {gate.short} {mix.signature.short}"
    )
    assert AccuracyReward().signature.short != AccuracyReward(strict=True).signature.short


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("reward:gated@2|gate:(reward:a@3|parser:9|k:1)|pays:(reward:f@1|code:c|constants:d)|new:1", True),
        ("reward:gated@1|gate:(reward:a@1|parser:2|k:2)|pays:(reward:f@1|code:c)", False),
        ("reward:gated@1|gate:(reward:a@1|parser:2)|pays:(reward:f@1|code:c|k:1)", False),
        ("reward:gated@1|gate:(reward:a@1|parser:2|k:1)|pays:(reward:f@1|code:c|arguments:a)", False),
    ],
)
def test_a_release_only_raises_versions_and_adds_fields(now, expected):
    earlier = "reward:gated@1|gate:(reward:a@1|parser:2|k:1)|pays:(reward:f@1|code:c)"
    assert Signature(now).has_same_choices(earlier) is expected
