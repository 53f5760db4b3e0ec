"""What the rewards read from one rollout's text. Each part is worked out once, when it is first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..chat.completions import Completion
from ..chat.prompts import has_media
from ..grading import final_answer
from ..locks import cached_property
from ..segmentation import Span, SplitText
from ..text.numbers import find_numbers
from ..text.sentences import ParsedSentence
from .derivation import Derivation, follow_numbers, shows_algebra
from .equations import Equation, find_equations
from .grounding import shared_terms
from .question import Kind, Question, read_question
from .repetition import loops_within


@dataclass(eq=False)
class ParsedTrace:
    """One rollout's texts, and what has been read from them. All the rewards of a mix share it."""

    question_text: str
    prompt: Completion
    reasoning: str
    reply: str
    cut_off: bool | None
    spans: Sequence[Span] | None = None  # Where a segmenter other than the built-in one split the reasoning.
    tool_steps: Sequence[tuple[str, str]] = ()  # Each tool call's arguments and result: ("48 / 2", "24.0").

    @cached_property
    def text(self) -> SplitText:
        """The reasoning. A scorer that is given this string shares its split into sentences."""
        return SplitText(self.reasoning)

    def split_as(self, spans: Sequence[Span]) -> "ParsedTrace":
        """Return this trace, or a new one if a scorer split the reasoning into other sentences."""
        is_same = [span.end for span in spans] == [span.end for span in self.text.spans]
        return self if is_same else replace(self, spans=spans)

    def release(self) -> None:
        """Free the many small objects of the parse. Kept for a whole batch, they slow down garbage collection."""
        vars(self).pop("sentences", None)
        vars(self).pop("equations", None)

    @cached_property
    def sentences(self) -> list[ParsedSentence]:
        spans = self.text.spans if self.spans is None else self.spans
        return [ParsedSentence(self.reasoning, span.start, span.end) for span in spans]

    @cached_property
    def tool_sentences(self) -> list[ParsedSentence]:
        """Each tool call that returned a new number, written out as "48 / 2 = 24.0". An echo is no work."""
        return [
            ParsedSentence(f" {arguments} = {result[number.start : number.end]}")
            for arguments, result in self.tool_steps
            for number in find_numbers(result)[-1:]
            if all(number.value != argument.value for argument in find_numbers(arguments))
        ]

    @property
    def has_media(self) -> bool:
        """Whether the problem lies in an image or the like, which the guards cannot see."""
        return has_media(self.prompt) or has_media(self.question_text)

    @cached_property
    def question(self) -> Question:
        return read_question(self.question_text, self.has_media)

    @cached_property
    def answer(self) -> str | None:
        """The one answer that the reply commits to."""
        return final_answer(self.reply, cut_off=self.cut_off, question=self.question_text)

    @cached_property
    def answer_sentence(self) -> ParsedSentence:
        return ParsedSentence(f" {self.answer or ''}")  # The space keeps "- 3" from passing for a list.

    @cached_property
    def inner_loops(self) -> list[bool]:
        return [loops_within(sentence, self.question) for sentence in self.sentences]

    @cached_property
    def equations(self) -> list[Equation]:
        return find_equations(self.sentences)

    @property
    def steps(self) -> list[ParsedSentence]:
        """The tools' steps, and each sentence once, unless it loops within itself or is copied from the question."""
        straight = (each for each, loops in zip(self.sentences, self.inner_loops, strict=True) if not loops)
        return [*self.tool_sentences, *self.question.uncopied(straight)]

    @cached_property
    def derivation(self) -> Derivation:
        return follow_numbers(self.steps, self.question, self.answer_sentence)

    @cached_property
    def is_derived(self) -> bool | None:
        """Whether the reasoning works the answer out; None where the question's answer is not computed."""
        if self.question.kind is Kind.OTHER:
            return None
        return shows_algebra(self.steps, self.question, self.answer_sentence) or self.derivation.reaches_answer

    def relevance(self, sentences: Sequence[ParsedSentence]) -> float:
        """Return how far the sentences are to the point. Steps that lead to the answer are, in any language."""
        overlap = shared_terms(sentences, self.question)
        return 1.0 if overlap == 1 or (self.is_derived and self.derivation.is_beyond_chance) else overlap

    @cached_property
    def results(self) -> set[float]:
        """The intermediate numbers: neither the question's nor the answer's, nor those that every trace has."""
        written = set().union(*(sentence.values for sentence in self.sentences if "0" in sentence.shape))
        return written.difference(self.question.terms, self.answer_sentence.values, (0, 1, 2))
