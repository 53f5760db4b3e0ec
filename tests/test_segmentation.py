import re
from itertools import pairwise

import pytest
import spacy
from hypothesis import given

from known_cases import each_case, model_text
from trace_reward import split_sentences
from trace_reward.segmentation import load_segmenter


@each_case("segmentation")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_known_boundaries(case, line_end):
    text = case["text"].replace("\n", line_end)
    starts = [span.start for span in split_sentences(text)]
    for whole in case["keep_whole"]:
        found = re.search(re.escape(whole.replace("\n", line_end)), text)
        assert not any(found.start() < start < found.end() for start in starts)
    for left, right in case["split_between"]:
        gap = re.search(rf"{re.escape(left)}(\s*){re.escape(right)}", text)
        assert any(gap.start(1) <= start <= gap.end(1) for start in starts)


@pytest.mark.parametrize(
    "marked",
    [
        "The total is:\n\\[\n6 * 4 = 24\n\\]\napples in all.\n|That is all.",
        "We get \\[ x = 3. \\] |Substitute it.",
        "**Step 1: Add.** |Then go on.\n\n---\n\n|**Done.**",
        "It is 5. |**So** we stop.",
        "J. K. Rowling wrote 7. |She is done.",
        "It weighs 3 lbs. at most. |We leave at 5 p.m. |Then we rest.",
        "Steps follow. |1. Add them. |2. Halve it.",
        'She asked "why?" and left. |so we stop. |what next?',
        "Is it 24? |Yes! |It is 4! |Good.",
        "So x = 3.\n</think>",
        "The total is\n24.\n|Good.",
        "\\begin{align}\na &= 1. \\\\\nB &= 2\n\\end{align}\n|Add them.",
        "# Title\n|some text here.\n|## Setup\n|x = 3",
        "Pay $5 now. |Pay 6$ later.",
        "Call `a. B` once. |Stop.",
    ],
)
def test_boundaries(marked):
    assert [span.text for span in split_sentences(marked.replace("|", ""))] == [s.strip() for s in marked.split("|")]


@given(model_text)
def test_spans_tile_the_text(text):
    spans = split_sentences(text)
    assert all(span.text == text[span.start : span.end] == span.text.strip() != "" for span in spans)
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert "".join("".join(span.text for span in spans).split()) == "".join(text.split())


@given(model_text)
def test_markup_never_stands_alone(text):
    spans = split_sentences(f"We begin.\n{text}")
    assert all(re.search(r"[^\W_]|[\x01-\x03]", span.text) for span in spans)


@pytest.fixture
def sentencizer(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "THING", "pattern": "bag"}])
    nlp.to_disk(tmp_path)
    return load_segmenter(str(tmp_path))


def test_a_spacy_pipeline_runs_only_what_boundaries_need(sentencizer):
    assert [[span.text for span in spans] for spans in sentencizer(["One bag.  Two.", " "])] == [
        ["One bag.", "Two."],
        [],
    ]
    assert sentencizer.name.endswith("(sentencizer)")


@pytest.mark.parametrize("unit", ["!", "\ud800 ", "It rains.\n"])
def test_a_spacy_pipeline_takes_long_and_hostile_text(sentencizer, unit):
    text = unit * (200_000 // len(unit))
    [spans] = sentencizer([text])
    assert "".join("".join(span.text for span in spans).split()) == "".join(text.split())


def test_unusable_pipelines_are_named(tmp_path):
    with pytest.raises(OSError, match="segmenter=None"):
        load_segmenter("no_such_pipeline")
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(ValueError, match="no sentence boundaries"):
        load_segmenter(str(tmp_path))


def test_the_built_in_rules_are_a_spacy_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("trace_sentencizer")
    assert [sentence.text for sentence in nlp("We have 5! = 120. Halve it.").sents] == [
        "We have 5! = 120.",
        "Halve it.",
    ]
