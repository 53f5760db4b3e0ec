"""Write word problems of two or three steps, as train.jsonl, validation.jsonl and test.jsonl.

    python -m benchmarks.data.story_problems data/story-problems

No chain of calculations is in two splits, and warm_start.py sees none of the validation or test chains.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .word_problems import write_splits

LARGEST = 30
_LENGTHS = (2, 3)
_PROBLEMS_OF_EACH_LENGTH = {"test": 750, "validation": 500, "train": 2000}
_NAMES = ("Ana", "Ben", "Mia", "Tom")
_THINGS = ("apples", "books", "coins", "stamps")
_EVENTS = {
    "+": ("{name} gets {b} more.", "{name} buys {b} more.", "{name} finds {b}."),
    "-": ("{name} gives away {b}.", "{name} sells {b}.", "{name} loses {b}."),
    "*": ("{name} trades them for {b} times as many.",),
    "/": ("{name} keeps one of {b} equal shares.",),
}

_OPENINGS = ("{name} starts with {a} {things}.", "We need to find the number of {things}.", "Let me think.")
_REASONS = {
    "+": "Getting more means that we add.",
    "-": "Having fewer means that we subtract.",
    "*": "Times as many means that we multiply.",
    "/": "Equal shares mean that we divide.",
}
_OPERATOR_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_INVERSES = {"+": "-", "-": "+", "*": "/", "/": "*"}
WORKINGS = {
    "equations": "That makes {a} {operator} {b} = {result} {things}.",
    "words": "Now {a} {operator_word} {b} is {result}.",
    "results": "Then {name} has {result} {things}.",
}
AFTERTHOUGHTS = (
    "This is right, because {result} {inverse} {b} = {a}.",
    "Wait, maybe I made a mistake.",
    "I think that this is right.",
)
_ENDINGS = ("The answer is \\boxed{{{result}}}.", "Therefore, {name} has \\boxed{{{result}}} {things}.")


class Step(NamedTuple):
    a: int
    operator: str
    b: int
    result: int


Chain = tuple[Step, ...]


@dataclass(frozen=True)
class Story:
    """A chain of calculations, told of one person and one kind of thing."""

    chain: Chain
    name: str
    things: str

    @classmethod
    def about(cls, chain: Chain, draw: random.Random) -> "Story":
        return cls(chain, draw.choice(_NAMES), draw.choice(_THINGS))

    def question(self, draw: random.Random) -> str:
        events = " ".join(self._say(draw.choice(_EVENTS[step.operator]), step) for step in self.chain)
        return f"{self.name} has {self.chain[0].a} {self.things}. {events} How many are there now?"

    def solution(self, draw: random.Random) -> str:
        """A right solution in a random style. Each sentence that does no work is there by chance."""
        working = draw.choice(list(WORKINGS.values()))
        gives_reasons, skips_steps = draw.random() < 0.25, draw.random() < 0.2
        sentences = [self._say(draw.choice(_OPENINGS), self.chain[0])] if draw.random() < 0.5 else []
        for step in self.chain[:1] if skips_steps else self.chain:
            if gives_reasons:
                sentences.append(_REASONS[step.operator])
            sentences.append(self._say(working, step))
        if draw.random() < 0.35:
            sentences.append(self._say(draw.choice(AFTERTHOUGHTS), step))
        return " ".join([*sentences, self._say(draw.choice(_ENDINGS), self.chain[-1])])

    def _say(self, wording: str, step: Step) -> str:
        operators = {"operator_word": _OPERATOR_WORDS[step.operator], "inverse": _INVERSES[step.operator]}
        return wording.format(name=self.name, things=self.things, **step._asdict(), **operators)


def story_problems() -> dict[str, list[dict[str, str]]]:
    """The same splits at every call."""
    draw = random.Random(0)
    splits: dict[str, list[dict[str, str]]] = {split: [] for split in _PROBLEMS_OF_EACH_LENGTH}
    for chains in map(_shuffled_chains, _LENGTHS):
        for split, count in _PROBLEMS_OF_EACH_LENGTH.items():
            splits[split] += [_problem(chain, draw) for chain in chains[:count]]
            del chains[:count]
    for problems in splits.values():
        draw.shuffle(problems)
    return splits


def practice_stories(draw: random.Random) -> Iterator[Story]:
    """Endless stories, half of each length, whose chains are in neither the validation nor the test split."""
    held_out = _PROBLEMS_OF_EACH_LENGTH["test"] + _PROBLEMS_OF_EACH_LENGTH["validation"]
    by_length = [_shuffled_chains(length)[held_out:] for length in _LENGTHS]
    while True:
        yield Story.about(draw.choice(draw.choice(by_length)), draw)


def _problem(chain: Chain, draw: random.Random) -> dict[str, str]:
    return {
        "question": Story.about(chain, draw).question(draw),
        "answer": str(chain[-1].result),
        "calculation": "; ".join(f"{step.a} {step.operator} {step.b}" for step in chain),
    }


def _shuffled_chains(length: int) -> list[Chain]:
    chains: list[Chain] = [(step,) for start in range(2, LARGEST + 1) for step in _steps_from(start)]
    for _ in range(length - 1):
        chains = [(*chain, step) for chain in chains for step in _steps_from(chain[-1].result)]
    random.Random(length).shuffle(chains)
    return chains


def _steps_from(a: int) -> Iterator[Step]:
    for b in range(2, 10):
        for operator, result in (("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)):
            if result == int(result) and 2 <= result <= LARGEST:
                yield Step(a, operator, b, int(result))


if __name__ == "__main__":
    write_splits(story_problems(), __doc__)
