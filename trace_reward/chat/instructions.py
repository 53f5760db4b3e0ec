"""Tell the problem in a prompt from the instructions and worked examples around it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..segmentation import split_sentences
from ..text.vocabulary import ASKS_QUANTITY
from ..text.words import is_number, read_sentence

MAX_PROMPT_CHARACTERS = 20_000  # Of a longer text, the end is read.

_LABEL = r"(?:q|question|problem|exercise|task|input|user|human|example)(?: \d{1,3})?\**:"
# Blank lines, the tokens of a rendered chat template, and the start of a labelled question.
_BLOCK_END = re.compile(
    rf"\n[ \t\r]*+\n|<[|｜][^<>\n]{{1,30}}[|｜]>(?:system|user|assistant)?|\[/?INST\]"
    rf"|^(?=[#* ]{{0,6}}{_LABEL})|(?<=\s)(?:user:|assistant:\s*+\Z|a:\s*+\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_LEADING_LABEL = re.compile(rf"\A[#* ]{{0,6}}{_LABEL}", re.IGNORECASE)
_ANSWER = r"(?:\\boxed\{|#### |<answer>|\banswer is:? \$?)-?\d"
_ANSWER_LINE = re.compile(rf"({_ANSWER}[^\n]{{0,80}}+\n)", re.IGNORECASE)
_WORKED = re.compile(
    r"^[#* ]{0,6}(?:a|answer|solution|output|assistant)\**:[ \t*]*+\n?(?!let's think|<think>\s*+\Z)[^\s]"
    rf"|{_ANSWER}|\?[^?]{{0,300}}?\d ?[-+*/×] ?\$?\d+ ?= ?\$?\d",
    re.IGNORECASE | re.MULTILINE,
)
_TASK = re.compile(
    r"[?？]|\b(?:how (?:many|much)|find|calculate|compute|determine|solve|evaluate|simplify|prove|convert|count)\b",
    re.IGNORECASE,
)
_COMMAND = re.compile(
    r"""\A[\W\d]*+(?:(?:please|first|then|finally|now|and|also|only),?[ ])*+
    (?: always|never|do[ ]not|don't|be|use|write|put|give|respond|reply|answer|reason|think|explain|show|make
      | keep|end|format|return|output|provide|include|state|round|express|wrap|enclose|place|present|begin|start
      | finish|avoid|remember|ensure|follow|act|read|work|check|verify|take|let's|speak|mention|report
      | for[ ]example|here[ ](?:is|are)
    )\b
    | \Ayou(?:r|'re|[ ]are[ ](?:an?|the)|[ ](?:must|should|will|may))\b
    | \b(?:your[ ](?:\w+[ ])?(?:answer|respon|repl|reason|work|output|solution|th)|assistant\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_THE_REPLY = re.compile(
    r"\b(?:answers?|respon\w+|reply|reasoning|steps?|format|words|sentences|tokens|lines|decimals?|digits|tags?"
    r"|examples?|assistant|tutor|expert|teacher|solution|units|times|twice)\b",
    re.IGNORECASE,
)
_FORMAT_MARK = re.compile(r"\\boxed|</?(?:think|answer|reasoning)>|####|step[ -]by[ -]step", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?<=[^\W\d]):[ \t]")
_OPTION = re.compile(r"(?:^|\s)\(?[A-E][).:]\s|^\(?[a-e]\)\s", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class _Block:
    """A paragraph without its instructions."""

    sentences: list[str]
    terms: frozenset[str]
    asks: bool
    is_worked: bool  # It holds an answer, so it belongs to an example.

    @property
    def words(self) -> frozenset[str]:
        return frozenset(term for term in self.terms if not is_number(term))

    @property
    def is_question(self) -> bool:
        return any("?" in sentence for sentence in self.sentences)

    @property
    def lacks_numbers(self) -> bool:
        """Whether it asks for a quantity, and leaves the numbers to other paragraphs."""
        return len(self.terms - self.words) < 2 and any(map(ASKS_QUANTITY.search, self.sentences))

    def is_aside_from(self, subject: frozenset[str]) -> bool:
        """Whether it speaks of something else, and has too few numbers to be the problem's data."""
        return bool(self.words) and subject.isdisjoint(self.words) and len(self.terms - self.words) < 3

    @property
    def has_givens(self) -> bool:
        return any(map(is_number, self.terms)) or any(map(_OPTION.search, self.sentences))


def problem_sentences(text: str) -> list[str]:
    """The sentences of a prompt that pose its problem.

    Left out are sentences that say how to reply, worked examples, and paragraphs that hold no number, no option and no
    word of the paragraph that asks.

    >>> problem_sentences("You are a tutor.\\n\\nAl has 3 bags of 4 figs. How many figs? Use at most 50 words.")
    ['Al has 3 bags of 4 figs.', 'How many figs?']
    """
    return [sentence for block in _problem_blocks(text[-MAX_PROMPT_CHARACTERS:]) for sentence in block.sentences]


def asks_something(text: str) -> bool:
    """Whether a text asks a question or sets a task, unlike "Are you sure?" or an instruction."""
    return any(block.asks for block in _problem_blocks(text[-MAX_PROMPT_CHARACTERS:]))


def gives_numbers(text: str) -> bool:
    """Whether a text holds numbers or options outside its instructions and worked examples."""
    blocks = _problem_blocks(text[-MAX_PROMPT_CHARACTERS:])
    return any(block.has_givens for block in blocks) and not any(block.is_worked for block in blocks)


def has_options(text: str) -> bool:
    return len(_OPTION.findall(text)) >= 3


@lru_cache(maxsize=256)  # The rollouts of a problem share its prompt.
def _problem_blocks(text: str) -> tuple[_Block, ...]:
    paragraphs = _BLOCK_END.split(_ANSWER_LINE.sub(r"\1\n", text))
    blocks = _without_examples([_read_block(part) for part in paragraphs if part.strip()])
    if not any(block.asks for block in blocks):
        return tuple(blocks)
    # The problem grows from the paragraph that asks, by shared words. A task with no numbers may be an instruction.
    asking = {block for block in blocks if block.asks and (block.has_givens or block.is_question)}
    asking = asking or {block for block in blocks if block.asks}
    subject = frozenset().union(*(block.words for block in asking))
    lacks_numbers = all(block.lacks_numbers for block in asking)
    strangers = {block for block in blocks if not lacks_numbers and block.is_aside_from(subject)}
    core = asking | {block for block in blocks if block.has_givens and block not in strangers}
    subject = subject.union(*(block.words for block in core))
    return tuple(block for block in blocks if block in core or not subject.isdisjoint(block.words))


def _read_block(text: str) -> _Block:
    spans = split_sentences(_LEADING_LABEL.sub("", text.strip()))
    sentences = list(filter(None, (_without_instruction(span.text) for span in spans)))
    statements = "\n".join(span.text for span in spans if not _COMMAND.match(span.text))
    terms = frozenset().union(*(read_sentence(sentence).terms for sentence in sentences))
    asks = bool(terms) and any(map(_TASK.search, sentences))
    return _Block(sentences, terms, asks, bool(_WORKED.search(statements)) and not has_options(text))


def _without_instruction(sentence: str) -> str:
    """The sentence; or nothing if it is an instruction; or what follows the colon of "Think hard: ..."."""
    lead_in, *rest = _LEAD_IN.split(sentence, maxsplit=1)
    if (
        rest
        and _is_instruction(lead_in)
        and not _WORKED.search(rest[0])
        and (_TASK.search(rest[0]) or re.search(r"\d", rest[0]))
    ):
        sentence = rest[0]
    return "" if _is_instruction(sentence) else sentence


def _is_instruction(sentence: str) -> bool:
    if re.search(r"[?？]|\bhow (?:many|much)\b", sentence, re.IGNORECASE):
        return False
    has_number = bool(re.search(r"\d", sentence))
    if _TASK.search(sentence) and has_number and not _COMMAND.match(sentence):
        return False
    if _FORMAT_MARK.search(sentence):
        return True
    return bool(_COMMAND.search(sentence)) and (not has_number or bool(_ABOUT_THE_REPLY.search(sentence)))


def _without_examples(blocks: list[_Block]) -> list[_Block]:
    """The last stretch of paragraphs that asks something and is not followed by its answer."""
    stretches: list[list[_Block]] = [[]]
    for block in blocks:
        if not block.is_worked:
            stretches[-1].append(block)
            continue
        if not block.asks:  # Its question came in a paragraph before it.
            asked = [index for index, earlier in enumerate(stretches[-1]) if earlier.asks]
            del stretches[-1][asked[-1] if asked else len(stretches[-1]) :]
        stretches.append([])
    posed = [stretch for stretch in stretches if any(block.asks for block in stretch)]
    if posed:
        return posed[-1]
    return stretches[-1] if any(block.has_givens for block in stretches[-1]) else blocks
