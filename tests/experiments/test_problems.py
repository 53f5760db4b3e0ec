import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import yaml

from trace_reward import accuracy_reward
from trace_reward.experiments.problems import DataArguments, load_problems, wording

LINES = ['{"question": "Two and 2?", "answer": "2 + 2 = <<2+2=4>>4\\n#### 4"}', '{"question": "Née?", "answer": 0}']
PROBLEMS = [
    {"prompt": [{"role": "user", "content": "Two and 2?\n\nThink."}], "question": "Two and 2?", "solution": "4"},
    {"prompt": [{"role": "user", "content": "Née?\n\nThink."}], "question": "Née?", "solution": "0"},
]
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is 2 + 2?"}]
TEXT = {"type": "text", "text": "How many?"}


def load(path, **settings):
    problems = load_problems(DataArguments(str(path), **{"instruction": "Think."} | settings))
    return [{key: problem[key] for key in PROBLEMS[0]} for problem in problems]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\n \n")])
def test_json_lines_as_people_save_them(tmp_path, encoding, end):
    (tmp_path / "test.jsonl").write_bytes(end.join(LINES).encode(encoding))
    assert load(tmp_path / "test.jsonl") == load(tmp_path, dataset_split="test") == PROBLEMS
    assert load(tmp_path / "test.jsonl", max_problems=1) == PROBLEMS[:1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", "\n".join(LINES)),
        ("a.json", f"\ufeff\n[{','.join(LINES)}]"),
        ("a.txt", "\n".join(LINES)),
        ("a.CSV", "Question;Answer\nTwo and 2?;4\nNée?;0"),
    ],
)
def test_other_names_and_formats(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert load(tmp_path / name) == PROBLEMS


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_a_column_of_chats_is_used_as_it_stands(tmp_path, name):
    table = pd.DataFrame({"prompt": [CHAT], "reward_model": [{"style": "rule", "ground_truth": "4"}], "gold": [4]})
    write = {"a.jsonl": lambda path: table.to_json(path, orient="records", lines=True), "a.csv": table.to_csv}
    write.get(name, table.to_parquet)(tmp_path / name)
    columns = {"question_column": "prompt", "answer_column": "gold" if name == "a.csv" else "reward_model"}
    args = DataArguments(str(tmp_path / name), **columns)
    [problem] = problems = load_problems(args)
    assert (problem["prompt"], problem["question"], problem["solution"]) == (CHAT, "What is 2 + 2?", "4")
    assert wording(args, problems) == {"instruction": "", "system_prompt": "Be brief."}
    with pytest.warns(UserWarning, match="used without the system_prompt"):
        assert load(tmp_path / name, **columns, instruction="", system_prompt="Other.")[0]["prompt"] == CHAT


def test_a_system_prompt_opens_each_plain_question():
    args = DataArguments("easy_problems", max_problems=2, instruction="Think.", system_prompt="Be brief.")
    problems = load_problems(args)
    assert problems[1]["prompt"] == [CHAT[0], {"role": "user", "content": f"{problems[1]['question']}\n\nThink."}]
    assert wording(args, problems) == {"instruction": "Think.", "system_prompt": "Be brief."}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "How many?", "images": ["a.png"]}, "line 2: 'images' holds an image"),
        ({"question": [{"role": "user", "content": [{"type": "image"}, TEXT]}]}, "line 2: 'question' holds an image"),
        ({"question": [*CHAT, {"role": "assistant", "content": "4"}]}, "line 2: .* ends with the assistant's reply"),
        ({"question": []}, "line 2: 'question' must hold"),
    ],
)
def test_a_row_that_would_lose_or_leak_something_is_refused(tmp_path, row, message):
    rows = [{"question": [{"role": "user", "content": [TEXT]}], "images": []}, row]
    (tmp_path / "train.jsonl").write_text("\n".join(json.dumps(each | {"answer": 4}) for each in rows))
    with pytest.raises(ValueError, match=message):
        load(tmp_path)


def test_without_a_need_for_gold_every_question_is_kept(tmp_path):
    (tmp_path / "train.jsonl").write_text('{"question": "Why?"}\n{"question": "How?", "answer": null}')
    problems = load_problems(DataArguments(str(tmp_path)), needs_gold=False)
    assert [problem["question"] for problem in problems] == ["Why?", "How?"]


@pytest.mark.parametrize("instruction", [None, ""])
def test_an_empty_instruction_adds_nothing(instruction):
    [problem] = load_problems(DataArguments("easy_problems", max_problems=1, instruction=instruction))
    assert problem["prompt"][0]["content"] == problem["question"]


@pytest.mark.parametrize("command", ["boxed{}", "frac{a}{b}", "text{m}", "rightarrow"])
def test_a_backslash_that_yaml_took_for_an_escape_is_named(command):
    with pytest.raises(ValueError, match=r"control character.*single quotes"):
        load_problems(DataArguments("easy_problems", instruction=yaml.safe_load(f'"Use \\{command}."')))


def test_parquet_with_other_columns(tmp_path):
    pd.DataFrame({"problem": ["Two and 2?", "Née?"], "gold": [4, 0]}).to_parquet(tmp_path / "train.parquet")
    assert load(tmp_path, question_column="problem", answer_column="gold") == PROBLEMS


def test_a_hub_id_asks_for_gsm8ks_main_configuration(monkeypatch):
    asked = []
    rows = [{"question": "Two and 2?", "answer": "#### 4"}]
    monkeypatch.setattr("datasets.load_dataset", lambda *names, split: asked.append((*names, split)) or rows)
    assert load("openai/gsm8k") == PROBLEMS[:1]
    assert asked == [("openai/gsm8k", "main", "train")]


def test_unusable_answers_are_left_out_aloud(tmp_path):
    (tmp_path / "train.jsonl").write_text("\n".join([*LINES, '{"question": "Why?", "answer": null}']), "utf-8")
    with pytest.warns(UserWarning, match="Left out 1 .* line 3"):
        assert load(tmp_path) == PROBLEMS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no problem with a usable"),
        (b"question,answer\nHow?,1", "line 1: not valid JSON"),
        (LINES[0].encode("utf-16"), "UTF-8"),
        (b"[1]", "line 1: a row must be an object"),
        (b'{"problem": "How?", "answer": 1}', "no column 'question'.*'problem'.*question_column"),
        (b'{"question": "How?"}', "no column 'answer'.*no_gold"),
        (b'\n{"question": " ", "answer": 1}', "line 2: 'question' must hold"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "train.jsonl").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load(tmp_path)


def test_a_missing_file_or_split_is_not_sought_on_the_hub(tmp_path):
    with pytest.raises(FileNotFoundError, match="no data at"):
        load("data/absent.jsonl")
    with pytest.raises(FileNotFoundError, match=r"holds no train\.jsonl"):
        load(tmp_path)


def saved(folder, rows, name="a.jsonl"):
    table = pd.DataFrame(rows)
    write = {".jsonl": partial(table.to_json, orient="records", lines=True), ".csv": table.to_csv}
    write.get(Path(name).suffix, table.to_parquet)(folder / name)
    return folder / name


OPTIONS = ["2", "it's 3", "4", "0"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize(
    "layout",
    [
        {"choices": OPTIONS, "answer": 2},
        {"choices": OPTIONS, "answer": "C"},
        {"options": OPTIONS, "answer": "C", "answer_index": 2},
        {"choices": {"text": OPTIONS, "label": list("ABCD")}, "answerKey": "C"},
        {"choices": {"text": OPTIONS, "label": list("1234")}, "answerKey": "3"},
        {"question": "2 + 2?\nA. 2\nB. it's 3\nC. 4\nD. 0", "choices": OPTIONS, "answer": 2},
    ],
)
def test_every_layout_of_multiple_choice_shows_the_options_and_grades_alike(tmp_path, layout, name):
    [problem] = load(saved(tmp_path, [{"question": "2 + 2?"} | layout], name))
    assert problem["prompt"][0]["content"] == "2 + 2?\nA. 2\nB. it's 3\nC. 4\nD. 0\n\nThink."
    replies = [f"\\boxed{{{answer}}}" for answer in ("C", "4", "(C) 4", "2", "A", "B")]
    in_the_recipe = accuracy_reward(replies, **{key: [problem[key]] * 6 for key in ("question", "solution")})
    assert in_the_recipe == accuracy_reward(replies, answer=[2] * 6, choices=[OPTIONS] * 6) == [1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"choices": ["red", "blue"], "answer": 2}, "none of its 2 options. An index counts from 0"),
        ({"choices": ["red", "blue"], "answer": -1}, "none of its 2 options"),
        ({"choices": "red|blue", "answer": 1}, "options are a list"),
        ({"choices": "['red' 'blue']", "answer": 1}, "options are a list"),
        ({"choices": list("abcdefghijk"), "answer": 10}, "2 to 10 texts"),
    ],
)
def test_options_that_cannot_be_shown_or_graded_are_refused(tmp_path, row, message):
    with pytest.raises(ValueError, match=message):
        load(saved(tmp_path, [{"question": "Which?"} | row]))


def test_an_answer_that_names_no_option_is_left_out(tmp_path):
    answers = ["E", "green", "blue", "(B)", "A, B", "So the answer is B."]
    rows = [{"question": f"Is it {answer}?", "choices": ["red", "blue"], "answer": answer} for answer in answers]
    with pytest.warns(UserWarning, match="Left out 2 problems"):
        problems = load(saved(tmp_path, rows))
    assert [problem["solution"] for problem in problems] == ["blue", "(B)", "A, B", "(B) blue"]


def test_an_option_that_begins_with_a_sign_keeps_its_letter(tmp_path):
    [problem] = load(saved(tmp_path, [{"question": "Which?", "choices": ["2.5 J", "- 2.5 J"], "answer": 1}]))
    assert accuracy_reward(["\\boxed{B}", "\\boxed{A}"], solution=[problem["solution"]] * 2) == [1, 0]


RENDERED = "<|im_start|>user\nWhat is 2 + 2?<|im_end|>\n<|im_start|>assistant\n<think>\n"


@pytest.mark.parametrize(
    ("row", "settings", "question"),
    [
        ({"prompt": "Q: 2 + 2?\nA: "}, {}, "Q: 2 + 2?\nA:"),
        ({"text": "Q: 2 + 2?\nA: ", "question": "2 + 2?"}, {"prompt_column": "text"}, "2 + 2?"),
        ({"question": RENDERED}, {}, "What is 2 + 2?"),
        ({"prompt": RENDERED}, {"question_column": "prompt"}, "What is 2 + 2?"),
    ],
)
def test_a_text_prompt_is_used_as_it_stands(tmp_path, row, settings, question):
    args = DataArguments(str(saved(tmp_path, [row | {"solution": "4"}])), **settings)
    [problem] = problems = load_problems(args)
    assert (problem["prompt"], problem["question"], problem["solution"]) == (next(iter(row.values())), question, "4")
    assert wording(args, problems) == {"instruction": "", "system_prompt": None}


def test_a_column_of_questions_is_worded_whatever_its_name(tmp_path):
    path = saved(tmp_path, [{"prompt": "Two and 2?", "answer": 4}])
    assert load(path, question_column="prompt") == PROBLEMS[:1]


def test_a_column_of_prompts_that_is_not_used_is_named(tmp_path):
    path = saved(tmp_path, [{"prompt": CHAT, "question": "Two and 2?", "answer": 4}])
    with pytest.warns(UserWarning, match="`prompt` column, which is not used.*prompt_column"):
        assert load(path) == PROBLEMS[:1]
    assert load(path, prompt_column="prompt", instruction="")[0]["prompt"] == CHAT


def test_whole_prompts_must_be_of_one_form_and_should_show_their_options(tmp_path):
    with pytest.raises(ValueError, match="line 2: the prompts mix chats and text"):
        load(saved(tmp_path, [{"prompt": prompt, "answer": 4} for prompt in (CHAT, "2 + 2?")]))
    with pytest.warns(UserWarning, match="do not show their row's options"):
        load(saved(tmp_path, [{"prompt": CHAT, "choices": OPTIONS, "answer": 2}]), instruction="")


@pytest.mark.parametrize(
    "text", ["question,answer\nTwo and 2?,4\nTotal,4", "id,question,answer\n1,Two and 2?,4\nGrand total:,,4"]
)
def test_a_total_is_not_a_problem(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.warns(UserWarning, match="line 3, which is a spreadsheet's total"):
        assert load(tmp_path / "a.csv") == PROBLEMS[:1]


@pytest.mark.parametrize("title", ["Quiz;\n;\n", "Quiz, March\n\n", "# Exported today\n# From a quiz\n"])
def test_a_title_above_the_header_is_named(tmp_path, title):
    (tmp_path / "a.csv").write_text(f"{title}Question;Answer\nTwo and 2?;4")
    with pytest.raises(ValueError, match="a title above its header, which is on line 3"):
        load(tmp_path / "a.csv")
