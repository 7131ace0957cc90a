import csv
import re
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from wordmover import DataFile, InputError
from wordmover.files import guard, writing
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.columns import Expected

AWKWARD = st.text("=+-@'\" \t\n\r,;\\_x0中é👍<>r/", min_size=1, max_size=8)
# If every line of a TSV looks like a whole row, it is read as one, whatever its quotes say.
AWKWARD = AWKWARD.filter(lambda text: not ("\r\n" in text and "\t" in text))
# With its guard, such a text cannot be told from one that starts with a quoted sign.
AWKWARD = AWKWARD.filter(lambda text: not re.match(r"[=+@-]+\w*'", text))


def write_file(path, columns, pages):
    writing.write_file(path, writing.Table(columns, map(Block, pages)))


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet", "csv.gz", "jsonl.zst"])
@settings(max_examples=60)
@given(st.lists(AWKWARD.filter(str.strip), min_size=1, max_size=4), st.booleans())
@example(["=1+1", "'=1", "-5", "007", "<r>x</r>", "_x0041_", "a\x01b", "'-' is a dash", '"a"'], True)
def test_an_export_reads_back_unchanged(tmp_path_factory, ending, texts, with_ids):
    path = tmp_path_factory.getbasetemp() / f"export.{ending}"
    rows = [({"id": f"0{n}"} if with_ids else {}) | {"text": text} for n, text in enumerate(texts)]
    write_file(path, list(rows[0]), [rows[:1], [], rows[1:]])
    assert [record for block in DataFile(path).blocks(Expected()) for record in block.records] == rows


def test_a_spreadsheet_shows_chinese_and_runs_no_formula(tmp_path):
    rows = [{"text": "=1+1", "n": -2.5}, {"text": "图书馆", "n": None}]
    for name in ("out.csv", "out.xlsx"):
        write_file(tmp_path / name, ["text", "n"], [rows])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))[1:] == [
        ["'=1+1", "-2.5"],
        ["图书馆", ""],
    ]
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="32,767"):
        write_file(path, ["text"], [[{"text": "a"}], [{"text": "a" * 40_000}]])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.xlsx", "old")]


@pytest.mark.parametrize(
    "cell",
    ["=1+1", " =A1", "\t=A1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", '+HYPERLINK ("x")', "-log10(5)", "+Sheet2!B7"],
)
def test_a_cell_that_can_run_is_always_guarded(cell):
    assert guard.disarmed(cell) == guard.escaped(cell) == f"'{cell}"
    assert guard.unescaped(f"'{cell}") == cell


@pytest.mark.parametrize("cell", ["-5", "+1.5e-3", "-.5", "-1,234.50", "-7%"])
def test_a_number_is_never_guarded(cell):
    assert guard.disarmed(cell) == guard.escaped(cell) == cell


@pytest.mark.parametrize(
    "cell", ["@anna thanks!", "- first bullet (see below)", "+86 138 0000", "+86(10)1234", "--help"]
)
def test_a_harmless_cell_is_guarded_only_on_its_first_way_into_a_csv(cell):
    assert (guard.disarmed(cell), guard.escaped(cell)) == (cell, f"'{cell}")


@pytest.mark.parametrize(
    ("pages", "kind", "values"),
    [
        ([[9007199254740993], [1.5]], "string", ["9007199254740993", "1.5"]),
        ([[9007199254740993, 1.5]], "string", ["9007199254740993", "1.5"]),
        ([[1], [None], [1.5]], "double", [1, None, 1.5]),
        ([[True, 1.5]], "string", ["true", "1.5"]),
        ([[2**70]], "string", [str(2**70)]),
        ([[{}], [{"a": 1}]], "string", ["{}", '{"a":1}']),
        ([[[]], [[1, 2]]], "list<element: int64>", [[], [1, 2]]),
        (
            [[date(2024, 3, 1)], [datetime(2024, 3, 1, 8)]],
            "timestamp[us]",
            [datetime(2024, 3, 1), datetime(2024, 3, 1, 8)],
        ),
    ],
)
def test_a_parquet_column_gets_a_type_that_changes_no_value(tmp_path, pages, kind, values):
    write_file(tmp_path / "out.parquet", ["n"], [[{"n": cell} for cell in page] for page in pages])
    [column] = parquet.read_table(tmp_path / "out.parquet").columns
    assert (str(column.type), column.to_pylist()) == (kind, values)
