"""Choose the turns of a conversation in which its answer stands."""

from ..chat.completions import SplitCompletion, paragraphs
from .grader import final_answer
from .markers import find_markup, find_phrases


def answering_turns(parts: SplitCompletion, question: str, cut_off: bool | None) -> str:
    """Return the last turn. If it only remarks on an earlier answer, return the turns from that answer on."""
    if parts.earlier_turns and parts.answer and final_answer(parts.answer, cut_off=cut_off, question=question) is None:
        turns = [*parts.earlier_turns, parts.answer]
        for start in reversed(range(len(turns))):
            if find_markup(turns[start])[0] or find_phrases(turns[start]):
                return paragraphs(turns[start:])
    return parts.answer
