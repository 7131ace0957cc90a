import csv

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wordmover import DataFile, InputError
from wordmover.files.writing import write_file

AWKWARD = st.text("=+-@'\" \t\n\r,;\\_x0中é👍<>r/", min_size=1, max_size=8)
# If every line of a TSV looks like a whole row, it is read as one, whatever its quotes say.
AWKWARD = AWKWARD.filter(lambda text: not ("\r\n" in text and "\t" in text))


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet", "csv.gz"])
@settings(max_examples=60)
@given(st.lists(AWKWARD.filter(str.strip), min_size=1, max_size=4), st.booleans())
@example(["=1+1", "'=1", "-5", "007", "<r>x</r>", "_x0041_", "a\x01b", '"a"'], True)
def test_an_export_reads_back_unchanged(tmp_path_factory, ending, texts, with_ids):
    path = tmp_path_factory.getbasetemp() / f"export.{ending}"
    rows = [({"id": f"0{n}"} if with_ids else {}) | {"text": text} for n, text in enumerate(texts)]
    write_file(path, list(rows[0]), [rows[:1], [], rows[1:]])
    assert list(DataFile(path).records()) == rows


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
