"""The cleaned file is the input, less the dropped rows."""

import csv
import gzip
import io
import json
import subprocess
import sys
from compression import zstd
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import openpyxl
import pyarrow as arrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from wordmover import DataFile, InputError
from wordmover.files import guard

WORDS = st.text("=+-@'\" \n,;(|!\\_x07中é👍", max_size=6)
TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1))
FLOATS = st.floats(-1e300, 1e300)
SCALARS = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | FLOATS | WORDS
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2), max_leaves=4
)
WHOLE = st.integers(-(2**63), 2**63 - 1)
ARROW = [
    (arrow.int64(), WHOLE),
    (arrow.uint8(), st.integers(0, 255)),
    (arrow.float64(), FLOATS),
    (arrow.bool_(), st.booleans()),
    (arrow.binary(), st.binary(max_size=4)),
    (arrow.large_string(), WORDS),
    (arrow.decimal128(20, 3), st.decimals(-(10**15), 10**15, places=3)),
    (arrow.timestamp("ns", "Asia/Shanghai"), st.integers(0, 2**62)),
    (arrow.timestamp("ms"), st.integers(0, 2**49)),
    (arrow.duration("ns"), st.integers(0, 2**62)),
    (arrow.date32(), st.dates()),
    (arrow.list_(arrow.timestamp("ns")), st.lists(st.integers(0, 2**62), max_size=2)),
    (arrow.map_(arrow.string(), arrow.int64()), st.dictionaries(WORDS, WHOLE, max_size=2)),
    (arrow.struct({"a": arrow.int64(), "b": arrow.string()}), st.fixed_dictionaries({"a": WHOLE, "b": WORDS})),
    (arrow.null(), st.none()),
]
# Rows with the same of these texts are copies, and no others are alike.
TEXTS = st.lists(st.sampled_from(["早安", "parcel is late", "reset my password"]), min_size=1, max_size=6)
few = settings(max_examples=25)


def firsts(texts):
    return [texts.index(text) == row for row, text in enumerate(texts)]


def kept(rows, texts):
    return [row for row, first in zip(rows, firsts(texts), strict=True) if first]


def cleaned(client, path, only="kept", **options):
    target = path.with_name(f"clean-{path.name}")
    client.job(client.dedup(path, fast=True, **options).id).export(target, only=only)
    return target


@few
@given(TEXTS, st.lists(st.sampled_from(ARROW), max_size=5), st.data())
def test_parquet(client, tmp_path_factory, texts, kinds, data):
    columns = {"id": arrow.array(range(len(texts)), arrow.int32()), "text": texts}
    for number, (kind, values) in enumerate(kinds):
        columns[f"c{number}"] = arrow.array([data.draw(st.none() | values) for _ in texts], kind)
    path = tmp_path_factory.getbasetemp() / "table.parquet"
    parquet.write_table(arrow.table(columns, metadata={"made by": "us"}), path, row_group_size=2)
    expected = parquet.read_table(path).filter(firsts(texts))
    assert parquet.read_table(cleaned(client, path)).equals(expected, check_metadata=True)


@few
@given(TEXTS, st.sampled_from(["jsonl", "json"]), st.booleans(), st.data())
def test_json(client, tmp_path_factory, texts, ending, ascii_only, data):
    others = st.dictionaries(st.sampled_from(["a", "b", "messages 2", ""]), JSON)
    rows = [
        data.draw(others) | {"text": text, "id": data.draw(st.sampled_from([n, f"r{n}", None]))}
        for n, text in enumerate(texts)
    ]
    lines = [json.dumps(row, ensure_ascii=ascii_only) + "\n" for row in rows]
    path = tmp_path_factory.getbasetemp() / f"table.{ending}"
    path.write_text("".join(lines) if ending == "jsonl" else json.dumps(rows, indent=1))
    written = cleaned(client, path).read_text()
    assert (
        written == "".join(kept(lines, texts))
        if ending == "jsonl"
        else repr(json.loads(written)) == repr(kept(rows, texts))
    )


@few
@given(
    TEXTS,
    st.sampled_from([",", ";"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.data(),
)
def test_csv(client, tmp_path_factory, texts, separator, ending, encoding, data):
    def line(cells):
        text = io.StringIO()
        csv.writer(
            text, delimiter=separator, lineterminator=ending, quoting=data.draw(st.sampled_from([0, 1]))
        ).writerow(cells)
        return text.getvalue()

    harmless = WORDS.filter(lambda cell: not guard.can_run(cell))
    header, *lines = map(
        line,
        [["note", "text", "", "note"]] + [[data.draw(harmless), text, "-5", data.draw(harmless)] for text in texts],
    )
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes("".join([header, *lines]).encode(encoding))
    assert cleaned(client, path).read_bytes() == "".join([header, *kept(lines, texts)]).encode(encoding)


@few
@given(TEXTS, st.data())
def test_xlsx(client, tmp_path_factory, texts, data):
    moments = TIMES.map(lambda moment: moment.replace(microsecond=0))
    cells = st.none() | st.booleans() | st.integers(-(10**14), 10**14) | FLOATS | moments | moments.map(datetime.time)
    book = openpyxl.Workbook()
    book.active.title = "March"
    book.active.append(["n", "text", "n", "code"])
    for text in texts:
        book.active.append([data.draw(cells), text, data.draw(cells), "007"])
    path = tmp_path_factory.getbasetemp() / "table.xlsx"
    book.save(path)
    header, *rows = openpyxl.load_workbook(path)["March"].values
    assert list(openpyxl.load_workbook(cleaned(client, path))["March"].values) == [header, *kept(rows, texts)]


def test_a_csv_guards_only_what_can_run(client, tmp_path):
    harmless = "text,n\n@anna thanks,-5\n- first bullet,+86 138 0000\n'-' is a dash,-1e3\n"
    (tmp_path / "a.csv").write_text(harmless + '=1+1,"@SUM(1,2)"\n', "utf-8-sig")
    assert cleaned(client, tmp_path / "a.csv").read_text("utf-8-sig") == harmless + "'=1+1,\"'@SUM(1,2)\"\n"
    assert [row["text"] for row in client.dedup(tmp_path / "a.csv").results()][2] == "'-' is a dash"
    (tmp_path / "b.csv").write_text("text\nyes, please\nno,=1+1\n")
    assert cleaned(client, tmp_path / "b.csv").read_text() == 'text\nyes, please\n"no,=1+1"\n'


def test_python_values_keep_their_types(site):
    moment = datetime(2024, 3, 1, 8, tzinfo=UTC)
    row = {"id": 1, "text": "a\0b", "at": moment, "day": date(2024, 3, 1), "clock": time(8), "span": timedelta(1.5)}
    row |= {"price": Decimal("1.50"), "key": UUID(int=7), "png": b"\x89PNG", "big": 2**70, "\ud800": [{"a": None}]}
    rows = [row, {"text": "a\0b"}, {"text": "other"}]
    assert site.client.dedup(rows).cleaned() == [row, {"text": "other"}]


def test_a_blank_id_stays_blank_and_is_no_other_rows(client):
    rows = [{"id": "2", "text": "a"}, {"id": "", "text": "b"}, {"id": "#2", "text": "b"}]
    job = client.dedup(rows)
    assert [(row["id"], row["duplicate_of"]) for row in job.results()] == [("2", None), ("##2", None), ("#2", "##2")]
    assert job.cleaned() == rows[:2]


def test_typed_results_of_parquet_without_pandas(site, tmp_path):
    table = arrow.table(
        {
            "id": [7, 8],
            "text": [b"hello"] * 2,
            "at": arrow.array([1, 2], arrow.timestamp("ns")),
            "png": [b"\x89PNG"] * 2,
        }
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    script = (
        "import wordmover; job = wordmover.Client().dedup('a.parquet');"
        "job.export('all.parquet'); job.export('all.jsonl'); job.export('none.parquet', only='kept', id=0)"
    )
    subprocess.run([sys.executable, "-c", script], env=site.environment, cwd=tmp_path, check=True)
    found = parquet.read_table(tmp_path / "all.parquet")
    assert found.select(["id", "at", "png"]) == table.select(["id", "at", "png"])
    assert found["duplicate_of"].to_pylist() == [None, 7]
    assert parquet.read_table(tmp_path / "none.parquet") == table[:0]
    row = json.loads((tmp_path / "all.jsonl").read_text().splitlines()[0])
    assert (row["text"], row["at"], row["png"]) == ("hello", "1970-01-01 00:00:00.000000001", "iVBORw==")


def test_each_shard_of_a_folder_is_cleaned_in_its_own_format(site, tmp_path):
    shards, clean = tmp_path / "shards", tmp_path / "clean"
    (shards / "more").mkdir(parents=True)
    (shards / "README.txt").write_text("About")
    (shards / "a.jsonl.zst").write_bytes(zstd.compress(b'{"id": 1, "text": "one"}\n{"id": 2,"text":"one"}\n'))
    (shards / "b.csv.gz").write_bytes(gzip.compress(b"text;id\none;1\ntwo;2\n"))
    parquet.write_table(arrow.table({"id": [1], "text": ["two"]}), shards / "more" / "c.parquet")
    done = site.run("dedup", shards, "-o", clean)
    assert "Not read: README.txt" in done.stderr
    assert zstd.decompress((clean / "a.jsonl.zst").read_bytes()) == b'{"id": 1, "text": "one"}\n'
    assert gzip.decompress((clean / "b.csv.gz").read_bytes()) == b"text;id\ntwo;2\n"
    assert parquet.read_table(clean / "more" / "c.parquet") == parquet.read_table(shards / "more" / "c.parquet")[:0]

    job = site.client.dedup([shards / "b.csv.gz", shards / "more" / "c.parquet"])
    assert [(row["file"], row["id"], row["duplicate_of"]) for row in job.results()] == [
        ("b.csv.gz", "b.csv.gz:1", None),
        ("b.csv.gz", "b.csv.gz:2", None),
        ("more/c.parquet", "more/c.parquet:1", "b.csv.gz:2"),
    ]
    assert list(job.results(only="dropped", file="more/c.parquet")) == [{"id": 1, "text": "two"}]
    with pytest.raises(InputError, match="is an input of this job"):
        job.export(shards)


def test_a_folder_of_texts_is_cleaned_file_by_file(client, tmp_path):
    (tmp_path / "texts").mkdir()
    for name in "ab":
        (tmp_path / "texts" / f"{name}.txt").write_bytes(b"one\r\ntwo")
    client.dedup(tmp_path / "texts").export(tmp_path / "clean")
    assert [(file.name, file.read_bytes()) for file in (tmp_path / "clean").iterdir()] == [("a.txt", b"one\r\ntwo")]
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "a.txt").write_text("three")
    client.dedup([tmp_path / "texts", tmp_path / "more"]).export(tmp_path / "both")
    assert [(tmp_path / "both" / name / "a.txt").read_text() for name in ("texts", "more")] == ["one\ntwo", "three"]


def test_rows_of_many_blocks_stay_with_their_results(client, tmp_path):
    lines = [json.dumps({"text": f"order {n % 7000}", "n": n}) + "\n" for n in range(12_000)]
    (tmp_path / "a.jsonl").write_text("".join(lines))
    job = client.dedup(tmp_path / "a.jsonl", fast=True).wait().recut(0.1)
    job.export(tmp_path / "dropped.jsonl", only="dropped")
    assert (tmp_path / "dropped.jsonl").read_text() == "".join(lines[7000:])
    assert [row["n"] for row in job.results()] == list(range(12_000))
    assert [row["n"] for row in job.page(4998, 4).rows] == [4998, 4999, 5000, 5001]


def test_score_and_search_carry_their_input(client):
    pair = {"id": 5, "text_a": "refund", "text_b": "refund", "reason": "mine", "tags": ["x"]}
    [row] = client.score([pair]).results(with_input=True)
    assert row == pair | {"id": "5", "wmd": 0, "reason": None, "input_reason": "mine"}
    corpus = [{"id": 1, "question": "cheap flights", "answer": "No"}, {"id": 2, "question": "refund", "answer": "Yes"}]
    job = client.search([{"text": "refund", "user": 9}, {"text": ""}], corpus, k=1)
    assert [list(row.values())[2:] for row in job.results(with_input=True)] == [
        ["2", 0, "refund", 9, "refund", "Yes"],
        [None, None, "", None, None, None],
    ]
    assert job.columns(with_input=True)[4:] == ["query_text", "query_user", "question", "answer"]


@pytest.mark.parametrize(
    ("content", "header_row", "cleaned"),
    [
        ("7,hello there\n8,hello there\n", 0, "7,hello there\n"),
        ("Well, hello\nno comma here\nno comma here\n", 0, "Well, hello\nno comma here\n"),
        ("as of,May\nn,column 2\n7,hello\n8,hello\n", 2, "n,column 2\n7,hello\n"),
    ],
)
def test_the_header_is_the_row_that_the_user_names_or_none(embedded, tmp_path, content, header_row, cleaned):
    (file := tmp_path / "in.csv").write_text(content)
    columns = ["--text-column", "column 2"] * ("Well" not in content)
    embedded.run("dedup", file, "--header-row", header_row, *columns, "--only", "kept", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == cleaned


def test_a_sheet_without_a_header_comes_back_without_one(client, tmp_path):
    book = openpyxl.Workbook()
    for text in ("Is it open today?", "Is it open today?", "早安"):
        book.active.append([text])
    book.save(tmp_path / "in.xlsx")
    client.dedup(DataFile(tmp_path / "in.xlsx", header_row=0)).export(tmp_path / "out.xlsx", only="kept")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == [("Is it open today?",), ("早安",)]
