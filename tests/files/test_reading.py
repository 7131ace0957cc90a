import gzip
import json
import resource
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from wordmover import DataFile, InputError
from wordmover_tasks.options import DedupOptions, ScoreOptions
from wordmover_tasks.rows import RowReader

ROWS = [("007", "图书馆周末延长开放时间"), ("8", "NA"), ("9", "null"), ("10", "新款电动汽车正式上市")]
CLEAN = "id,text\n" + "".join(f"{row_id},{text}\n" for row_id, text in ROWS)
RECORDS = [{"id": row_id, "text": text} for row_id, text in ROWS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(name, content=None, pairs=False, sheet=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        declared = (ScoreOptions if pairs else DedupOptions)(**options)
        records = DataFile(tmp_path / name, sheet=sheet).records(declared.text_columns, pairs)
        return [(row[1], *row[3 : 4 + pairs]) for row in RowReader(records, declared, 1 + pairs)]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv", CLEAN.encode("gb18030")),
        ("a.csv", CLEAN.encode("utf-8-sig")),
        ("a.txt", CLEAN.replace(",", "\t").encode("utf-16")),
        ("a.csv", CLEAN.replace(",", ";")),
        ("a.csv", "sep=;\n" + CLEAN.replace(",", ";")),
        ("a.csv", CLEAN.replace(",", ", ")),
        ("a.csv", CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", "标题,\nExported on Monday,\n,\n" + CLEAN),
        ("a.csv", "Report for March, all desks\n" + CLEAN),
        ("a.csv", CLEAN.replace("\n", "\n,\n\n")),
        ("a.csv", CLEAN.replace("\n", ",,\n")),
        ("a.csv", CLEAN.replace("id,text", " ID , Text ")),
        ("a.csv", CLEAN.replace("id,text", "编号,标题")),
        ("a.csv", CLEAN.replace("id,text", "id,whatever")),
        ("A.CSV.GZ", gzip.compress(CLEAN.encode())),
        ("unnamed", CLEAN),
        ("unnamed", JSONL),
        ("a.jsonl", ("\n" + JSONL + '{"id": "", "text": null}\n').encode("utf-8-sig")),
        ("a.json", JSONL),
        ("a.jsonl", json.dumps(RECORDS)),
        ("a.csv", f"```csv\n{CLEAN}```\n"),
        ("a.json", json.dumps(RECORDS, indent=1)),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, name, content):
    assert read(name, content) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("請問圖書館幾點開門，週末也開嗎？", "big5"),
        ("Café à Paris – très élégant, señor", "cp1252"),
        ("It’s Müller", "cp1252"),
        ("é", "utf-8"),
        ("é ★★★ ¿¿ ☃☃ 👍", "utf-8"),
    ],
)
def test_encodings(read, text, encoding):
    assert read("a.txt", f"{text}\r\n\r\nplain line".encode(encoding)) == [("1", text), ("2", "plain line")]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_file_longer_than_the_sample(read, encoding):
    assert len(read("a.txt", (("x" + "上海图书馆周末延长开放时间" * 9 + "\n") * 20_000).encode(encoding))) == 20_000


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hello', "b"), ("c", 'world"')],
        [('"Hello', "b"), ('world"', "d")],
        [('"Quoted" start', 'a 5" nail')],
        [('"whole"', "b")],
    ],
)
def test_bare_quotes_in_a_tsv_are_text_and_swallow_no_row(read, rows):
    content = "text_a\ttext_b\n" + "".join(f"{a}\t{b}\n" for a, b in rows)
    assert [row[1:] for row in read("a.tsv", content, pairs=True)] == rows


def test_a_tsv_that_excel_quoted(read):
    assert read("a.tsv", 'id\ttext\n1\t"say ""hi"""\n2\t"two\nlines"\n') == [("1", 'say "hi"'), ("2", "two\nlines")]


def test_an_only_column_may_hold_separators_and_a_row_may_lack_its_text(read):
    assert read("a.csv", 'remark\nyes, please; thanks\n"a, b"\n') == [("1", "yes, please; thanks"), ("2", "a, b")]
    assert read("a.csv", "id,text\nx,\ny\n") == [("x", ""), ("y", "")]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("notes").write_column(0, 0, ["remarks", "first"])
        sheet = book.add_worksheet("data")
        for number, row in enumerate([["March"], [], ["id", "text"], ["007", "早安"], [], [8, 2024]]):
            sheet.write_row(number, 1, row)
    assert read("a.xlsx") == [("007", "早安"), ("8", "2024")]
    assert read("a.xlsx", sheet="notes") == [("1", "first")]
    with pytest.raises(InputError, match="--sheet: 'notes', 'data'"):
        read("a.xlsx", sheet="other")


def test_a_folder_of_texts(read, tmp_path):
    (tmp_path / "docs" / "more").mkdir(parents=True)
    (tmp_path / "docs" / "a.txt").write_bytes(b"one\r\ntwo")
    (tmp_path / "docs" / "more" / "b.TXT").write_text(ROWS[0][1], "gb18030")
    assert read("docs") == [("a.txt", "one\ntwo"), ("more/b.TXT", ROWS[0][1])]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'id,text\n1,"never closed\n2,b\n', "line 2"),
        ("a.csv", "id,text\n1,a,b\n", "row 2 of the file has 3 cells"),
        ("a.csv", "text,text\na,b\n", "two columns are named 'text'"),
        ("a.csv", "图书馆周末延长开放时间\n新款电动汽车\n", "could be a header or a text"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not JSON"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot read a.csv.gz"),
        ("a.xlsx", "not a workbook", "cannot read a.xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0rest", "save it as plain xlsx"),
        ("a.txt", b"plain\n" * 800_000 + "图书馆".encode("gb18030"), "--encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize("name", ["line.txt.gz", "sheet.xlsx", "text.jsonl.gz", "endless"])
def test_input_past_a_limit_is_refused_within_a_memory_and_time_cap(queued, tmp_path, name):
    path = tmp_path / name
    if name == "sheet.xlsx":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
            book.open("sheet.xml", "w") as part,
        ):
            part.writelines(bytes(2**24) for _ in range(65))
    elif name == "line.txt.gz":
        path.write_bytes(gzip.compress(b"word " * 2**21) * 300)
    else:
        path.write_bytes(gzip.compress(json.dumps({"text": "a " * 600_000}).encode() + b"\n") * 3000)
    call = "c.matrix(itertools.repeat('a'))" if name == "endless" else f"c.dedup({str(path)!r})"

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    script = f"import itertools, wordmover; c = wordmover.Client(); {call}"
    done = subprocess.run(
        [sys.executable, "-c", script], env=queued.environment, preexec_fn=cap, capture_output=True, text=True
    )
    assert "InputError" in done.stderr.splitlines()[-1]
    assert "limit" in done.stderr.splitlines()[-1] or "at most" in done.stderr.splitlines()[-1]
