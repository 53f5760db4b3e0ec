"""Score one chain of thought, and show each sentence's labels."""

from trace_reward import TraceScorer

REASONING = (
    "There are 6 trays with 14 rolls each. To get the total, multiply: 6 * 14 = 84. "
    "Wait, 59 of them are sold. So 25 rolls are left. That checks out."
)

scorer = TraceScorer("compact")
[result] = scorer.score([REASONING])
for sentence in result.sentences:
    print(f"{', '.join(sorted(sentence.labels)):<36} {sentence.text}")
print(f"TRACE {result.score:.3f} ({scorer.signature})")
