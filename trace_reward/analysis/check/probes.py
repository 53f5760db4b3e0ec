"""The sentences on which a tagger is checked."""

from itertools import islice
from pathlib import Path

from ...runs.rollouts import input_settings, read_input
from ...segmentation import split_sentences

_SENTENCES = (
    "The tank holds 240 litres and drains at 8 litres a minute.",
    "So it is empty after 30 minutes.",
    "Time equals volume divided by rate, because the rate is constant.",
    "By Torricelli's law, the outflow depends on the height of the water.",
    "That is probably only a rough estimate.",
    "However, this fails if the tank is refilled meanwhile.",
    "Wait, let me read the question again.",
    "Both methods agree, so the result is correct.",
    "Hmm.",
    "Maybe the answer is 12, but I am not sure.",
    "Since 91 = 7 × 13, it is not prime.",
    "**Step 2:** substitute \\( x = 3 \\) to get \\[ y = 2 \\cdot 3^2 - 1 = 17 \\]",
    "- The loop `for i in range(n)` runs n times, so the cost is O(n).",
    "The patient has had a fever for three days and a stiff neck since this morning.",
    "A contract requires an offer, acceptance and consideration.",
    "Unless the witness was mistaken, the defendant cannot have been there.",
    "Let me check: 17 + 25 = 42, which matches.",
    "That approach was clumsy, and I should look for a shorter one.",
    "因此，答案是 24。",
    "The final answer is $\\boxed{\\frac{3}{4}}$.",
)


def builtin_sentences() -> list[str]:
    """Return the sentences alone and joined. A joined one lies between two labels, where rounding shows first."""
    pairs = (pair for gap in (1, 3, 7, 11) for pair in zip(_SENTENCES, _SENTENCES[gap:] + _SENTENCES, strict=False))
    runs = ((_SENTENCES * 3)[:count] for count in (6, 12, 24, 60))  # The longest exceeds the tagger's limit.
    return [*_SENTENCES, *map(" ".join, pairs), *map(" ".join, runs)]


def file_sentences(path: Path, column: str | None, tags: list[str] | None, limit: int) -> list[str]:
    traces = read_input(path, input_settings(path, tags), column=column)
    spans = (span for trace in traces for span in split_sentences(trace.reasoning))
    if not (sentences := [span.text for span in islice(spans, limit)]):
        raise ValueError(f"The traces in {path} are all empty. Name another column with --column.")
    return sentences
