import gzip
import json
import resource
import subprocess
import sys
import zipfile
from compression import zstd
from functools import reduce

import openpyxl
import pytest
import xlsxwriter

from wordmover import DataFile, InputError
from wordmover.sources import input_from
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.score import ScoreOptions
from wordmover_tasks.reading.rows import RowReader

ROWS = [("007", "图书馆周末延长开放时间"), ("8", "NA"), ("9", "null"), ("10", "新款电动汽车正式上市")]
CLEAN = "id,text\n" + "".join(f"{row_id},{text}\n" for row_id, text in ROWS)
RECORDS = [{"id": row_id, "text": text} for row_id, text in ROWS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(name, content=None, pairs=False, sheet=None, encoding=None, file_format=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        declared = (ScoreOptions if pairs else DedupOptions)(**options)
        source = input_from(DataFile(tmp_path / name, file_format, encoding, sheet), declared.expected)
        reader = RowReader(source.blocks, declared.expected)
        found = [row for rows in reader for row in zip(rows.numbers, rows.ids, *rows.texts, strict=True)]
        read.notes, read.columns = list(reader.notes), reader.layout["texts"]
        return [(row_id or str(number), *texts) for number, row_id, *texts in found]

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
        ("a.csv", "Report for March\n" + CLEAN),
        ("a.csv", "id,text,note,note\n" + CLEAN.partition("\n")[2]),
        ("a.jsonl.zst", zstd.compress(JSONL.encode())),
        ("a.csv", CLEAN.replace("\n", "\n,\n\n")),
        ("a.csv", CLEAN.replace("\n", ",,\n")),
        ("a.csv", CLEAN.replace("id,text", " ID , Text ")),
        ("a.csv", CLEAN.replace("id,text", "编号,标题")),
        ("a.csv", CLEAN.replace("id,text", "id,whatever")),
        ("A.CSV.GZ", gzip.compress(CLEAN.encode())),
        ("unnamed", CLEAN),
        ("unnamed", JSONL),
        ("a.jsonl", ("\n" + JSONL + "\n").encode("utf-8-sig")),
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
        ("這裏的圖書館週末也開門，恒生銀行就在對面", "cp950"),
        ("図書館は週末も開いています", "cp932"),
        ("도서관은 주말에도 문을 엽니다", "euc_kr"),
        ("Библиотека открыта в выходные", "cp1251"),
        ("It’s Müller", "cp1252"),
        ("é", "utf-8"),
        ("é ★★★ ¿¿ ☃☃ 👍", "utf-8"),
    ],
)
def test_encodings(read, text, encoding):
    assert read("a.txt", f"{text}\r\n\r\nplain line".encode(encoding)) == [("1", text), ("2", "plain line")]
    assert len(read.notes) == (encoding != "utf-8")


def test_the_euro_sign_of_windows_gbk(read):
    content = "门票涨到".encode("gbk") + b"\x805\n" + f"{ROWS[0][1]}\n{ROWS[3][1]}\n".encode("gbk") * 5
    with pytest.raises(InputError, match="encoding is unclear.*gb18030"):
        read("a.txt", content)
    assert read("a.txt", encoding="gbk")[0] == ("1", "门票涨到€5")
    assert read.notes == ["Read as gb18030."]


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize("text", ["图书馆周末延长开放时间", "The mayor’s plan is approved", "Müller opens a café"])
def test_one_bad_byte_in_utf8_is_refused(read, text, copies):
    with pytest.raises(InputError, match="encoding="):
        read("a.txt", f"{text}\n".encode() * copies + b"caf\xe9\n")


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "keyword\nred shoes\nblue hat\nbody\ngreen coat\n", ["red shoes", "blue hat", "body", "green coat"]),
        ("unnamed", "x\ny\nb\nz\n", ["x", "y", "b", "z"]),
        ("unnamed", "b\nx\ntext\n", ["b", "x", "text"]),
        ("unnamed", "hello, text\nfirst\nsecond\n", ["hello, text", "first", "second"]),
        ("a.csv", "query,kind\nhow do I log in,question\nthanks,text\n", ["how do I log in", "thanks"]),
        ("a.csv", "text,\nhow do I log in,question\nthanks,text\n", ["how do I log in", "thanks"]),
        ("a.csv", "text\nyes, please\nno, thanks\n", ["yes, please", "no, thanks"]),
        ("a.csv", "title,body\nFlood closes the road,\nBakery wins,\n", ["Flood closes the road", "Bakery wins"]),
        ("a.jsonl", '{"text": "a"}\n{"text": null}\n{}\n', ["a", "", ""]),
        ("a.json", " [ ] ", []),
    ],
)
def test_no_row_is_taken_for_a_header_or_a_title(read, name, content, texts):
    assert [text for _, text in read(name, content)] == texts


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Headline,Body,url", ["Body", "Headline"]),
        ("question,answer,label", ["question", "answer"]),
        ("instruction,input,output", ["instruction", "input", "output"]),
        ("标题,正文,来源", ["正文", "标题"]),
        ("prompt,chosen,rejected", ["prompt", "chosen", "rejected"]),
        ("text,answer,description", ["text"]),
    ],
)
def test_the_usual_parts_of_a_record_are_chosen_together(read, header, columns):
    read("a.csv", f"{header}\nthe first cell,the second cell,the third\n")
    assert read.columns == columns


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
    assert read.notes == ["Read the sheet 'data', of 2 that have rows."]
    assert read("a.xlsx", sheet="notes") == [("1", "first")]
    with pytest.raises(InputError, match="sheet=.*: 'notes', 'data'"):
        read("a.xlsx", sheet="other")


def test_a_small_sheet_is_not_chosen_for_its_header(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("data").write_column(0, 0, ["remarks", "first", "second", "third"])
        book.add_worksheet("about").write_column(0, 0, ["title", "Survey of March"])
    with pytest.raises(InputError, match="choose one of its sheets"):
        read("a.xlsx")


def rewrite(path, *replacements):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, data in parts.items():
            book.writestr(name, reduce(lambda data, pair: data.replace(*pair), replacements, data))


def test_a_strict_workbook_with_escapes(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "col_x0041_b", "THUMB"])
    usual, strict = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    rewrite(
        tmp_path / "a.xlsx",
        (b"THUMB", b"_xD83D__xDC4D_"),
        (usual + b"spreadsheetml/2006/main", strict + b"spreadsheetml/main"),
        (usual + b"officeDocument/2006/relationships", strict + b"officeDocument/relationships"),
    )
    assert read("a.xlsx") == [("1", "col_x0041_b"), ("2", "👍")]


def test_a_formula_is_read_only_with_a_stored_value(read, tmp_path):
    for name, value in (("zero.xlsx", 0), ("stored.xlsx", "ab")):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet()
            sheet.write(0, 0, "text")
            sheet.write_formula(1, 0, '="a"&"b"', None, value)
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(['="a"&"b"'])
    book.save(tmp_path / "blank.xlsx")
    assert read("stored.xlsx") == [("1", "ab")]
    for name in ("zero.xlsx", "blank.xlsx"):
        with pytest.raises(InputError, match="cell A2 .* no stored value"):
            read(name)


def test_a_folder_of_shards_is_read_without_what_describes_it(read, tmp_path):
    (tmp_path / "set").mkdir()
    files = {"README.txt": "About", "info.json": "{}", "part-10.jsonl": '{"text": "b"}', "part-2.csv": "Text\na"}
    for name, content in files.items():
        (tmp_path / "set" / name).write_text(content)
    assert read("set") == [("1", "a"), ("2", "b")]
    assert read.notes == ["Not read: README.txt, info.json."]
    (tmp_path / "set" / "story.txt").write_text("Once")
    with pytest.raises(InputError, match="both tables.*format="):
        read("set")
    assert [text for _, text in read("set", file_format="txt")] == ["About", "Once"]
    (tmp_path / "set" / "part-3.csv").write_text("name,place\nAda,Leeds")
    with pytest.raises(InputError, match="part-3.csv has no column 'Text'"):
        read("set", file_format="csv")


def test_a_folder_of_texts(read, tmp_path):
    (tmp_path / "docs" / "more").mkdir(parents=True)
    (tmp_path / "docs" / "a.txt").write_bytes(b"one\r\ntwo")
    (tmp_path / "docs" / "more" / "b.TXT").write_text(ROWS[0][1], "gb18030")
    assert read("docs") == [("a.txt", "one\r\ntwo"), ("more/b.TXT", ROWS[0][1])]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'id,text\n1,"never closed\n2,b\n', "line 2"),
        ("a.csv", "id,text\n1,a,b\n", "row 2 of the file has 3 cells"),
        ("a.csv", "text,text\na,b\n", "two columns named 'text'"),
        ("a.csv", "Report for March, all desks\n" + CLEAN, "found no column 'text'"),
        ("a.csv", "Report\n\ntext\na\n", "could be the header or a title"),
        ("a.csv", "message,type\nhow do I log in,question\nthanks,other\n", "the columns are 'message', 'type'"),
        ("a.csv", "Title,Name,Comment\nMr,Li,late again\nMs,Wu,all fine\n", "'Title' holds only short labels"),
        ("a.csv", f"title,essay\nOn rivers,{'long words ' * 9}\n", "'title' may be only the title, and 'essay'"),
        ("a.csv", "text,remark\n,late again\n,all fine\n", "'text' is empty, and 'remark'"),
        ("a.jsonl", '{"text": [1, 2]}\n{"text": [3]}\n', "no texts to compare: in row 1, text is not a text"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "no text, but image/png"),
        ("a.csv", b"PK\x03\x04" + bytes(26) + b"PK\x05\x06" + bytes(18), "zip archive"),
        ("a.json", '[{"text": "a"}] more', "more follows"),
        ("a.json", '[{"text": "a"}', "not closed"),
        ("a.csv.zst", zstd.compress(CLEAN.encode())[:-5], "cannot read a.csv.zst"),
        ("a.csv", "图书馆周末延长开放时间\n新款电动汽车\n", "could be a header or a text"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not JSON"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot read a.csv.gz"),
        ("a.xlsx", "not a workbook", "cannot read a.xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0rest", "save it as plain xlsx"),
        ("a.txt", b"plain\n" * 800_000 + "图书馆".encode("gb18030"), "encoding="),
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
