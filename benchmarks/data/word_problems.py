"""Write one-step word problems that a very small policy sometimes solves, as train.jsonl and test.jsonl.

    python -m benchmarks.data.word_problems data/word-problems

Each sum, difference, product or quotient is asked once, so no test problem is a training problem in other words.
The package ships a copy of the result, recipes/data/word_problems.
"""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import combinations_with_replacement
from pathlib import Path

TEST_PROBLEMS = 200
_NAMES = ("Ana", "Ben", "Dan", "Eva", "Kim", "Leo", "Max", "Mia", "Sam", "Tom")
_THINGS = ("apples", "books", "cards", "coins", "eggs", "pens", "shells", "stamps")
_WORDINGS = {
    "+": (
        "{name} has {a} {things} and gets {b} more. How many {things} does {name} have now?",
        "One box holds {a} {things} and another holds {b}. How many {things} are there in all?",
    ),
    "-": (
        "{name} has {a} {things} and gives away {b}. How many {things} are left?",
        "A box holds {a} {things}. {name} takes {b} out. How many are left in the box?",
    ),
    "*": (
        "{name} has {a} bags with {b} {things} in each. How many {things} are there in all?",
        "{name} buys {a} {things} a day for {b} days. How many {things} is that in all?",
    ),
    "/": (
        "{name} shares {a} {things} equally among {b} friends. How many does each friend get?",
        "{name} packs {a} {things} into boxes of {b}. How many boxes does {name} fill?",
    ),
}


def word_problems() -> dict[str, list[dict[str, str]]]:
    """The same splits at every call."""
    draw = random.Random(0)
    problems = [
        {
            "question": draw.choice(_WORDINGS[operator]).format(
                a=a, b=b, name=draw.choice(_NAMES), things=draw.choice(_THINGS)
            ),
            "answer": str(answer),
            "calculation": f"{a} {operator} {b}",
        }
        for a, operator, b, answer in _calculations()
    ]
    draw.shuffle(problems)
    return {"train": problems[TEST_PROBLEMS:], "test": problems[:TEST_PROBLEMS]}


def _calculations() -> Iterator[tuple[int, str, int, int]]:
    for small, large in combinations_with_replacement(range(2, 17), 2):
        yield large, "+", small, large + small
        yield large + small, "-", small, large
        if large <= 12:
            yield large, "*", small, large * small
            yield large * small, "/", small, large


def write_splits(splits: dict[str, list[dict[str, str]]], description: str) -> None:
    """The command: write each split to the folder that the command line names."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="A new folder, to give as dataset_name.")
    folder = parser.parse_args().folder
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        parser.error(f"{error}. Name a folder that does not exist yet.")
    for split, rows in splits.items():
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        print(f"Wrote {len(rows)} problems to {folder / split}.jsonl.")


if __name__ == "__main__":
    write_splits(word_problems(), __doc__)
