"""Tell the problem in a prompt from the instructions and worked examples around it."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..segmentation import split_sentences
from ..text.numbers import find_numbers
from ..text.sentences import ParsedSentence
from ..text.tokens import with_plain_spaces
from ..text.vocabulary import ASKS_QUANTITY, SYMBOLS

_END_CHARACTERS = 10_000  # Of a long text, this much of each end is read.
_LONGEST_PROBLEM = 2000  # Characters.

_LABEL = r"(?:q|question|problem|exercise|task|instruction|input|user|human|example)(?: \d{1,3})?\**:"
# Blank lines, the tokens of a rendered chat template, and the start of a labelled question.
_BLOCK_END = re.compile(
    rf"\n[ \t\r]*+\n|<[|｜][^<>\n]{{1,30}}[|｜]>(?:system|user|assistant)?|<<SYS>>[^<]*+<</SYS>>"
    rf"|^(?=[#* ]{{0,6}}{_LABEL})|(?<=\s)(?:user:|(?:assistant|a):\s*+\Z)|^[#* ]{{0,6}}\w+:[*\s]*+\Z",
    re.IGNORECASE | re.MULTILINE,
)
_LEADING_LABEL = re.compile(rf"\A[#* ]{{0,6}}{_LABEL}", re.IGNORECASE)
_PROBLEM_LABEL = re.compile(rf"\s*[#* ]{{0,6}}(?!example){_LABEL}", re.IGNORECASE)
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
    | \b(?:your[ ](?:\w+[ ])?(?:answer|respon|repl|reason|work|output|solution|th)|assistant\b)
    | \b(?:answer|result)s?\b.{0,60}\b(?:must|should)[ ]be\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_THE_REPLY = re.compile(
    r"\b(?:answers?|respon\w+|reply|reasoning|steps?|format|words|sentences|tokens|lines|decimals?|digits|tags?"
    r"|examples?|assistant|tutor|expert|teacher|solution|units|times|twice)\b",
    re.IGNORECASE,
)
_FORMAT_MARK = re.compile(r"\\boxed|</?(?:think|answer|reasoning)>|####|step[ -]by[ -]step", re.IGNORECASE)
_EXAMPLE = re.compile(r"\bfor (?:example|instance)\b|\be\.g\.", re.IGNORECASE)
_LEAD_IN = re.compile(r"(?<=[^\W\d]):[ \t]")
_OPTION = re.compile(
    r"^\W{0,3}[A-E][).:]\s|^\(?[a-e]\)\s|[\s(][A-E]\)|[?:] A[.:] .{1,80} B[.:] .{1,80} C[.:] ", re.MULTILINE
)


class BareProblem(NamedTuple):
    """What is left of a prompt without its worked examples and instructions."""

    sentences: list[ParsedSentence]
    has_options: bool


class _Block(NamedTuple):
    """A paragraph without its instructions."""

    text: str
    sentences: list[ParsedSentence]
    asks: bool
    is_worked: bool  # It holds an answer, so it belongs to an example.
    instructs: bool  # Some of it is about the reply.

    @property
    def has_givens(self) -> bool:
        return any(sentence.numbers or _OPTION.search(sentence.text) for sentence in self.sentences)

    @property
    def statements(self) -> list[ParsedSentence]:
        """The sentences but for commands, such as "Keep 1/3 exact", whose numbers may or may not be the problem's."""
        return [each for each in self.sentences if sets_a_task(each.text) or not _COMMAND.match(each.text)]

    @property
    def topics(self) -> set[str]:
        return set().union(*(sentence.topics for sentence in self.statements))

    @property
    def is_word_problem(self) -> bool:
        text = " ".join(sentence.text for sentence in self.statements)
        asks = self.asks and bool("?" in text or ASKS_QUANTITY.search(text))
        return asks and len(find_numbers(text)) >= (1 if self.statements[1:] else 2) and not SYMBOLS.search(text)


@lru_cache(maxsize=256)
def read_problem(text: str) -> BareProblem:
    """Find the problem in a prompt. It is empty where it cannot be told for sure from what stands around it.

    >>> [each.text for each in read_problem("You are a tutor.\\n\\nAl has 3 figs. How many? Use 50 words.").sentences]
    ['Al has 3 figs.', 'How many?']
    """
    blocks = [block for block in _problem_blocks(text) if block.sentences]
    is_word_problem = any(block.is_word_problem for block in blocks) and not has_options(_joined(blocks))
    if is_word_problem:
        blocks = _around_word_problem(blocks)
    # In so much text, a word problem's numbers are lost among others, and a question may lie in what was not read.
    if len(_joined(blocks)) > _LONGEST_PROBLEM and (is_word_problem or len(text) > 2 * _END_CHARACTERS):
        blocks = []
    return BareProblem([sentence for block in blocks for sentence in block.sentences], has_options(_joined(blocks)))


def sets_a_task(sentence: str) -> bool:
    return bool(_TASK.search(sentence))


def asks_something(text: str) -> bool:
    """Whether a text asks a question or sets a task, unlike "Are you sure?" or an instruction."""
    return any(block.asks for block in _problem_blocks(text))


def gives_numbers(text: str) -> bool:
    """Whether a text holds numbers or options outside its instructions and worked examples."""
    blocks = _problem_blocks(text)
    return any(block.has_givens for block in blocks) and not any(block.is_worked for block in blocks)


def has_options(text: str) -> bool:
    found = _OPTION.findall(text)
    return len(found) >= 3 or any(" B" in option and " C" in option for option in found)


@lru_cache(maxsize=256)  # The rollouts of a problem share its prompt.
def _problem_blocks(text: str) -> tuple[_Block, ...]:
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n\n{text[-_END_CHARACTERS:]}"
    paragraphs = _BLOCK_END.split(_ANSWER_LINE.sub(r"\1\n", with_plain_spaces(text)))
    return tuple(_without_examples([_read_block(part) for part in paragraphs if part.strip()]))


def _read_block(text: str) -> _Block:
    spans = split_sentences(_LEADING_LABEL.sub("", text.strip()))
    sentences = [
        ParsedSentence(span.text, len(span.text) - len(kept))
        for span in spans
        if (kept := _without_instruction(span.text))
    ]
    tasks = [sentence for sentence in sentences if sets_a_task(sentence.text)]
    # "What is the correct answer?" sets no task of its own.
    own_tasks = [each for each in tasks if each.terms or each.has_variable or "how" in each.words]
    asks = bool(own_tasks or (tasks and has_options(text))) and any(sentence.terms for sentence in sentences)
    statements = "\n".join(span.text for span in spans if not _COMMAND.match(span.text))
    is_worked = bool(_WORKED.search(statements)) and not has_options(text)
    instructs = len(sentences) < len(spans) or tasks != own_tasks or bool(_EXAMPLE.search(text))
    return _Block(text, sentences, asks, is_worked, instructs)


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


def _around_word_problem(blocks: list[_Block]) -> list[_Block]:
    """Keep the paragraph that is a whole word problem, and those that add to it; or none, if that is not certain."""
    candidates = [block for block in blocks if block.is_word_problem]
    labelled = [block for block in candidates if _PROBLEM_LABEL.match(block.text)]
    *rivals, main = labelled or candidates
    kept = []
    is_certain = bool(labelled or not rivals)
    is_before = True
    topics = main.topics
    for block in (block for block in blocks if block not in rivals):  # Labelled ones are examples.
        has_numbers = any(sentence.numbers for sentence in block.statements)
        is_linked = not block.topics or not topics.isdisjoint(block.topics)
        if block is main:
            idle = {each for each in main.sentences if topics.isdisjoint(each.topics) or SYMBOLS.search(each.text)}
            idle.difference_update(main.statements)
            kept.append(main._replace(sentences=[each for each in main.sentences if each not in idle]))
            is_before = False
        elif block.instructs or (block.topics and SYMBOLS.search(block.text)):
            may_belong = block.asks or (has_numbers and (is_linked or not block.instructs))
            is_certain &= not (may_belong and is_before and not labelled)
        elif block.asks or (has_numbers and (is_linked or (is_before and not labelled))):
            kept.append(block)
    return kept if is_certain else []


def _joined(blocks: list[_Block]) -> str:
    return "\n".join(block.text for block in blocks)
