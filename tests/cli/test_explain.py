import json
import re
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from trace_reward import Element, GuardedTraceReward, TraceScorer
from trace_reward.cli import app
from trace_reward.rules import label_matrix, transition_counts

MARKUP = "So [bold]x[/red] :smile: <script>alert(1)</script> <img src=a> {{ 7 * 7 }} &amp; \x1b[2J \ud800 stays."
SHOWN = MARKUP.replace("\x1b", "\\x1b").replace("\ud800", "\\ud800")
FIRST = {"p": "There are 4 bags. Each bag holds 6 apples. So the total is 24.", "q": "Only here.", "r": ""}
SECOND = {"r": "Maybe 3.", "p": "Wait. Let me check that. But maybe 72?"}


class Page(HTMLParser):
    """Each element as (tag, attributes, the text that follows its start)."""

    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append([tag, dict(attrs), ""])

    def handle_data(self, data):
        if self.elements:
            self.elements[-1][2] += data

    def texts(self, css_class):
        return [text.strip() for _, attributes, text in self.elements if attributes.get("class") == css_class]


@pytest.fixture(autouse=True)
def two_models(tmp_path, monkeypatch, paper_layout, compact_by_default):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRACE_REWARD_TAGGER", str(paper_layout))
    for name, traces in {"a": FIRST, "b": SECOND, "markup": {"<b>[/x]": MARKUP}}.items():
        rows = [{"id": key, "think": text, "problem": 7} for key, text in traces.items()]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))


def explain(*arguments, **environment):
    return CliRunner().invoke(
        app, ["explain", *arguments], env={"COLUMNS": "200", **environment}, catch_exceptions=False
    )


def test_the_terminal_shows_each_sentence_with_its_labels_in_colour(compact):
    flags = ["--tagger", "compact", "--device", "cpu", "--dtype", "float32"]
    done = explain("--text", f"<think>{FIRST['p']}</think>Reply", *flags, FORCE_COLOR="1", TERM="xterm", NO_COLOR=None)
    [result] = compact.score([FIRST["p"]])
    plain = re.sub("\x1b\\[[0-9;]*m", "", done.stdout)
    assert re.search("\x1b\\[3[1-6]m", done.stdout)
    assert f"TRACE {result.score:.3f}" in plain and compact.signature in plain and "Reply" not in plain
    for sentence in result.sentences:
        [line] = [line for line in plain.splitlines() if sentence.text in line]
        assert next((label for label in Element if label in sentence.labels), "none") in line


def test_two_models_are_paired_by_id_beside_their_heatmaps(tmp_path, paper_layout):
    assert explain("--input", "a.jsonl", "--input", "b.jsonl", "--html", "pages/a.html").exit_code == 0
    page = Page(tmp_path / "pages" / "a.html")
    first_p, second_p, _, second_r = TraceScorer(paper_layout).score([FIRST["p"], SECOND["p"], "", SECOND["r"]])
    assert page.texts("text") == [s.text for result in (first_p, second_p, second_r) for s in result.sentences]

    def counts(*results):
        return sum(transition_counts(label_matrix(s.labels for s in result.sentences)) for result in results).ravel()

    cells = [int(text.strip() or 0) for _, attributes, text in page.elements if "--heat" in attributes.get("style", "")]
    assert any(cells) and cells == [*counts(first_p), *counts(second_p, second_r)]


def test_the_guarded_reward_is_explained_guard_by_guard(compact, tmp_path):
    question = "How many apples are in 4 bags of 6?"
    text = "There are 4 bags of 6. So 4 * 6 = 26. " + "So the answer is 26. " * 4
    [given] = GuardedTraceReward(compact)([text], prompts=[question])
    flags = ["--text", text, "--question", question, "--reward", "guarded_trace", "--tagger", "compact"]
    shown = explain(*flags, "--dtype", "float32").stdout
    assert f"Question: {question}" in shown and f"guarded {given:.3f}, from TRACE" in shown
    assert re.search(r"The guard repeated applied a penalty of \S+ to sentences . to 6", shown)
    assert re.search(r"So 4 \* 6 = 26\..* arithmetic 0\.\d+", shown) and "the right value is 24" in shown
    explain(*flags, "--html", "a.html")
    page = Page(tmp_path / "a.html")
    assert page.texts("question") == [question] and "the right value is 24" in page.texts("warning")[-1]


def test_different_questions_are_never_side_by_side(tmp_path):
    for name, questions in {
        "c": ["1+1?", "2+2?", "3+3?"],
        "d": ["2+2?", "1+1?", "Say: 3+3? Be brief."],
        "e": "?",
    }.items():
        rows = [{"id": n, "question": question, "think": f"It asks {question}"} for n, question in enumerate(questions)]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def pairs(*flags):
        shown = explain("--input", "c.jsonl", "--input", "d.jsonl", *flags).stdout
        return re.findall(r"It asks (?:Say: )?(\S+).*It asks (?:Say: )?(\S+)", shown), "Left out: 2 pairs" in shown

    assert pairs() == ([("1+1?", "1+1?"), ("2+2?", "2+2?")], False)
    assert pairs("--id-column", "id") == ([("3+3?", "3+3?")], True)
    assert "share no question" in explain("--input", "c.jsonl", "--input", "e.jsonl").stderr


def test_trace_text_stays_text_in_the_terminal():
    done = explain("--input", "markup.jsonl")
    assert SHOWN in done.stdout and "Trace <b>[/x]" in done.stdout and "\x1b" not in done.stdout


def test_trace_text_stays_text_on_a_page_that_loads_nothing(tmp_path):
    explain("--input", "markup.jsonl", "--html", "a.html")
    page = Page(tmp_path / "a.html")
    assert " ".join(page.texts("text")) == SHOWN
    assert not {tag for tag, _, _ in page.elements} & {"script", "img", "b", "link"}
    assert not any({"src", "href"} & set(attributes) for _, attributes, _ in page.elements)


@pytest.mark.parametrize(
    ("flags", "shown", "note"),
    [
        (["--id", "r", "--id", "q"], ["q", "r"], "It has no sentences"),
        (["--limit", "1"], ["p"], "Not shown: 2 more traces"),
        (["--input", "b.jsonl", "--id-column", "problem"], ["7", "7 (sample 2)"], "Maybe 3."),
    ],
)
def test_rows_can_be_chosen(flags, shown, note):
    done = explain("--input", "a.jsonl", *flags)
    assert re.findall("─ Trace (.+?) ─", done.stdout) == shown and note in done.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give either --input FILE or --text"),
        (["--text", "A.", "--input", "a.jsonl"], "Give either"),
        (["--input", "a.jsonl"] * 3, "once, or twice"),
        (["--text", "A.", "--reward", "guarded_trace"], "give a --text its --question"),
        (["--text", "A.", "--id", "p"], "do not go with --text"),
        (["--input", "a.jsonl", "--id", "z"], "no row with the id 'z'. Its ids begin 'p', 'q', 'r'"),
        (["--input", "a.jsonl", "--input", "markup.jsonl"], "share no id"),
        (["--input", "a.jsonl", "--html", "b.jsonl"], "exists. Pass --overwrite"),
    ],
)
def test_a_mistake_gets_a_message(flags, message):
    done = explain(*flags)
    assert done.exit_code == 1 and message in done.stderr


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"completion": "She pays $1,200.", "gold": "#### 17"}, 'The grader read "1200", and the gold is "17".'),
        ({"completion": "I cannot say.", "gold": 17}, 'The grader read no answer, and the gold is "17".'),
        (
            {"completion": "It is 5.", "accuracy_reward/gold": "17", "accuracy_reward/answer": "<b>4"},
            'The grader read "<b>4", and the gold is "17".',
        ),
    ],
)
def test_the_answer_that_the_grader_read_stands_beside_the_gold(tmp_path, row, expected):
    (tmp_path / "graded.jsonl").write_text(json.dumps(row))
    assert expected in explain("--input", "graded.jsonl").stdout
    explain("--input", "graded.jsonl", "--html", "graded.html")
    assert expected in [text.strip() for _, _, text in Page(tmp_path / "graded.html").elements]
