"""Tell the problem in a prompt from the instructions and worked examples around it."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..segmentation import split_sentences
from ..text.sentences import ParsedSentence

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
_OPTION = re.compile(
    r"^\W{0,3}[A-E][).:]\s|^\(?[a-e]\)\s|[\s(][A-E]\)|[?:] A[.:] .{1,80} B[.:] .{1,80} C[.:] ", re.MULTILINE
)


class _Block(NamedTuple):
    """A paragraph without its instructions."""

    sentences: list[ParsedSentence]
    asks: bool
    is_worked: bool  # It holds an answer, so it belongs to an example.

    @property
    def has_givens(self) -> bool:
        return any(sentence.numbers or _OPTION.search(sentence.text) for sentence in self.sentences)


def problem_sentences(text: str) -> list[ParsedSentence]:
    """Return the sentences of a prompt without its worked examples, and without those that say how to reply.

    >>> [each.text for each in problem_sentences("You are a tutor.\\n\\nAl has 3 figs. How many? Use 50 words.")]
    ['Al has 3 figs.', 'How many?']
    """
    return [sentence for block in _problem_blocks(text[-MAX_PROMPT_CHARACTERS:]) for sentence in block.sentences]


def sets_a_task(sentence: str) -> bool:
    return bool(_TASK.search(sentence))


def asks_something(text: str) -> bool:
    """Whether a text asks a question or sets a task, unlike "Are you sure?" or an instruction."""
    return any(block.asks for block in _problem_blocks(text[-MAX_PROMPT_CHARACTERS:]))


def gives_numbers(text: str) -> bool:
    """Whether a text holds numbers or options outside its instructions and worked examples."""
    blocks = _problem_blocks(text[-MAX_PROMPT_CHARACTERS:])
    return any(block.has_givens for block in blocks) and not any(block.is_worked for block in blocks)


def has_options(text: str) -> bool:
    found = _OPTION.findall(text)
    return len(found) >= 3 or any(" B" in option and " C" in option for option in found)


@lru_cache(maxsize=256)  # The rollouts of a problem share its prompt.
def _problem_blocks(text: str) -> tuple[_Block, ...]:
    paragraphs = _BLOCK_END.split(_ANSWER_LINE.sub(r"\1\n", text))
    return tuple(_without_examples([_read_block(part) for part in paragraphs if part.strip()]))


def _read_block(text: str) -> _Block:
    spans = split_sentences(_LEADING_LABEL.sub("", text.strip()))
    sentences = [
        ParsedSentence(span.text, len(span.text) - len(kept))
        for span in spans
        if (kept := _without_instruction(span.text))
    ]
    asks = any(sets_a_task(sentence.text) for sentence in sentences) and any(sentence.terms for sentence in sentences)
    statements = "\n".join(span.text for span in spans if not _COMMAND.match(span.text))
    return _Block(sentences, asks, bool(_WORKED.search(statements)) and not has_options(text))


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
