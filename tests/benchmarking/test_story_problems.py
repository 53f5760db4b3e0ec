import random
import re
from itertools import islice

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.data import warm_start
from benchmarks.data.story_problems import practice_stories, story_problems
from trace_reward import accuracy_reward, check_steps


@pytest.fixture(scope="module")
def splits():
    return story_problems()


@pytest.fixture(scope="module")
def stories():
    return list(islice(practice_stories(random.Random(0)), 2000))


def test_answers_are_right_and_no_chain_is_asked_twice(splits):
    assert {split: len(rows) for split, rows in splits.items()} == {"test": 1500, "validation": 1000, "train": 4000}
    problems = [problem for rows in splits.values() for problem in rows]
    assert len({problem["calculation"] for problem in problems}) == len(problems)
    for problem in problems:
        start, *events, _ = problem["question"].split(". ")
        count = int(start.split()[2])
        for event in events:
            b = int(re.search(r"\d+", event)[0])
            verbs = {"gets buys finds": count + b, "gives sells loses": count - b, "trades": count * b}
            count = next((result for words, result in verbs.items() if event.split()[1] in words), count / b)
        assert count == int(problem["answer"]) and len(events) in (2, 3)


def test_the_warm_start_sees_no_held_out_chain(splits, stories):
    seen = {"; ".join(f"{step.a} {step.operator} {step.b}" for step in story.chain) for story in stories}
    shared = {split for split, rows in splits.items() if seen & {problem["calculation"] for problem in rows}}
    assert shared == {"train"}


def test_solutions_of_every_style_are_right(stories):
    solutions = [story.solution(random.Random(seed)) for seed, story in enumerate(stories[:200])]
    assert set(accuracy_reward(solutions, solution=[story.chain[-1].result for story in stories[:200]])) == {1}
    assert not any(map(check_steps, solutions))


def test_the_policy_loads_and_its_tokens_decode_to_the_text(tmp_path, stories):
    warm_start.warm_start(tmp_path, steps=8)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert AutoModelForCausalLM.from_pretrained(tmp_path).config.eos_token_id == tokenizer.eos_token_id
    for seed, story in enumerate(stories[:50]):
        draw = random.Random(seed)
        text = f"{story.question(draw)} {warm_start.INSTRUCTION} {story.solution(draw)}"
        assert tokenizer.decode(tokenizer.encode(text)) == text
