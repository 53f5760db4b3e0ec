import csv
import gzip
import json
from decimal import Decimal

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from trace_reward.files.row import Row
from trace_reward.files.tables import read_rows

ROWS = [{"id": "a", "think": 'Été; one, "two".\nThree.'}, {"id": "b", "think": "NA"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'id,think\na,"Été; one, ""two"".\nThree."\nb,NA\n'


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def values(path):
    return [row.values for row in read_rows(path)]


FORMS = {
    "clean.jsonl": LINES,
    "WINDOWS.JSONL": "\ufeff" + LINES.replace("\n", "\r\n\r\n").rstrip(),
    "joined.jsonl": "".join("\ufeff" + line for line in LINES.splitlines(keepends=True)),
    "zipped.jsonl.gz": gzip.compress(LINES.encode()),
    "array.json": "\ufeff" + json.dumps(ROWS, indent=2),
    "clean.csv": CSV,
    "excel.csv": "\ufeff" + CSV.replace("\n", "\r\n") + ",\r\n",
    "semicolons.csv": '\nid;think;\na;"Été; one, ""two"".\nThree.";\n\nb;NA;\n',
    "typed.csv": 'id, think \na, "Été; one, ""two"".\nThree."\nb, NA',
    "declared.csv": 'sep=;\nid;think\na;"Été; one, ""two"".\nThree."\nb;NA\n',
    "tabs.tsv": 'id\tthink\na\t"Été; one, ""two"".\nThree."\nb\tNA\n',
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, name):
    assert values(saved(tmp_path, name, FORMS[name])) == ROWS


FAULTS = {
    "cut.jsonl": (LINES + '\n{"id": "c", "thi', "cut.jsonl, line 4: not valid JSON"),
    "array.jsonl": (json.dumps(ROWS, indent=2), "line 1: .* name it .json"),
    "list.jsonl": (LINES + "[1]", "line 3: a row must be an object"),
    "latin.jsonl": (b"{}\n" + LINES.encode("latin-1"), "line 2: this is not UTF-8"),
    "late.jsonl": (b"{}\r\n" * 5000 + LINES.encode("latin-1"), "line 5001: this is not UTF-8"),
    "wide.csv": (CSV.encode("utf-16"), "line 1: this is not UTF-8"),
    "lines.json": (LINES, "line 2: .* name it .jsonl"),
    "cut.jsonl.gz": (gzip.compress(LINES.encode())[:-9], "cannot be unzipped"),
    "unquoted.csv": (CSV + "c,One, two.\n", "line 5: 3 cells under a header of 2"),
    "short.csv": (CSV + "c\n", "line 5: 1 cells under a header of 2"),
    "open.csv": (CSV + 'c,"One.\nd,Two.\n', "line 5: not valid CSV"),
    "either.csv": ("id,think,a;b\n1,2,3\n", "header of 2 ..id,think,a., .b"),
    "twice.csv": ("think,think\na,b\n", "'think' occurs twice"),
    "deep.json": ('{"a":' * 101 + "1" + "}" * 101, "nested more than 100 deep"),
    "digits.jsonl": ('{"a": ' + "9" * 5000 + "}", "line 1: a number has too many digits"),
    "text.parquet": (LINES, "not a readable Parquet file"),
    "sheet.xlsx": ("", "must end in one of: .jsonl"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_place(tmp_path, name):
    content, message = FAULTS[name]
    with pytest.raises(ValueError, match=message):
        values(saved(tmp_path, name, content))


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\0")), max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives_csv(tmp_path, texts, separator):
    path = tmp_path / "a.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("id", "think"), *enumerate(texts)])
    assert [row["think"] for row in read_rows(path)] == texts


@given(st.lists(st.decimals(-(10**7), 10**7, places=3), max_size=5), st.sampled_from(["", ".", "\xa0"]))
def test_any_number_survives_a_decimal_comma(tmp_path, numbers, thousands):
    numbers = [number.normalize() for number in (*numbers, Decimal("0.5"))]
    cells = [f"{number:,f}".translate({ord(","): thousands, ord("."): ","}) for number in numbers]
    path = saved(tmp_path, "a.csv", "think;gold\n" + "".join(f"1,5;{cell}\n" for cell in cells))
    assert [(row["think"], Decimal(row["gold"].replace("\xa0", ""))) for row in read_rows(path)] == [
        ("1,5", n) for n in numbers
    ]


@pytest.mark.parametrize(("separator", "name"), [(";", "score, raw"), ("\t", "a, b; c"), (",", "gsm8k|0")])
@pytest.mark.parametrize("quoted", [False, True])
def test_a_columns_name_may_hold_another_separator(tmp_path, separator, name, quoted):
    header = ["id", "think", f'"{name}"' if quoted else name]
    path = saved(tmp_path, "a.csv", f"{separator.join(header)}\n{separator.join('abc')}\n")
    assert values(path) == [{"id": "a", "think": "b", name: "c"}]


def test_a_csv_cell_may_hold_a_long_thought(tmp_path):
    assert values(saved(tmp_path, "a.csv", "think\n" + "x" * 200_000)) == [{"think": "x" * 200_000}]


def test_rows_come_before_the_rest_is_read(tmp_path):
    row = next(read_rows(saved(tmp_path, "a.jsonl", "\n" + LINES + "broken")))
    assert (row.place, row.values) == (f"{tmp_path / 'a.jsonl'}, line 2", ROWS[0])


def test_the_authors_format_gives_its_results_with_the_signature(tmp_path):
    document = {"results": [{"id": 1, "score": 0.5}], "mean_score": 0.5, "signature": "s"}
    assert values(saved(tmp_path, "a.json", json.dumps(document))) == [{"id": 1, "score": 0.5, "signature": "s"}]


def test_completion_logs_are_read_in_step_order(tmp_path):
    (logs := tmp_path / "completions").mkdir()
    for step in (100_000, 2, 99_999):
        parquet.write_table(pyarrow.table({"step": [step]}), logs / f"completions_{step:05d}.parquet")
    assert values(tmp_path) == values(logs) == [{"step": 2}, {"step": 99_999}, {"step": 100_000}]


def test_messages_of_mixed_shapes_come_back_as_trl_logged_them(tmp_path):
    from datasets import Dataset

    completions = [
        [{"role": "assistant", "content": "24", "reasoning_content": "So it is 24."}],
        [{"role": "assistant", "content": [{"type": "text", "text": "Hm."}]}, {"role": "tool", "content": "7"}],
    ]
    table = Dataset.from_dict({"completion": completions}, on_mixed_types="use_json").data.table
    parquet.write_table(table, tmp_path / "completions_00001.parquet")
    assert [row["completion"] for row in read_rows(tmp_path)] == completions


def test_a_missing_source_is_an_error_at_once(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file or folder"):
        read_rows(tmp_path / "a.jsonl")
    with pytest.raises(FileNotFoundError, match="log_completions"):
        read_rows(tmp_path)


def test_columns_are_found_in_any_letter_case():
    row = Row("a.csv, line 2", {"ID": 1, "Think": "x", "THINK": "y"})
    assert (row["id"], row["Think"], row.find("score")) == (1, "x", None)
    with pytest.raises(ValueError, match=r"line 2: there is no column 'score'. Its columns: 'ID', 'Think', 'THINK'"):
        row["score"]
    with pytest.raises(ValueError, match="could be 'Think' or 'THINK'"):
        row["think"]
