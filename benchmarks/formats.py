"""200,000 rows of five columns: format | read and store | write the kept rows | write all results"""

import csv
import json
from time import perf_counter

import pyarrow
import xlsxwriter
from pyarrow import parquet

from benchmarks.data import parser, read_texts
from benchmarks.harness import installation, row, run_parts

ROWS, RUNS = 200_000, 3


def _write(path, records):
    if path.suffix == ".parquet":
        parquet.write_table(pyarrow.Table.from_pylist(records), path)
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            for number, cells in enumerate([records[0].keys(), *map(dict.values, records)]):
                sheet.write_row(number, 0, list(cells))
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([records[0].keys(), *map(dict.values, records)])
    elif path.suffix == ".json":
        path.write_text(json.dumps(records, ensure_ascii=False), "utf-8")
    else:
        lines = (each["text"] if path.suffix == ".txt" else json.dumps(each, ensure_ascii=False) for each in records)
        path.write_text("\n".join(lines), "utf-8")


def _best(call):
    def once():
        started = perf_counter()
        call()
        return perf_counter() - started

    return f"{min(once() for _ in range(RUNS)):.2f} s"


def _times(site, path):
    def submit():
        site.client.dedup(path, fast=True).cancel()

    read, job = _best(submit), site.client.dedup(path, fast=True).wait()
    output = path.with_stem("out")
    kept = _best(lambda: job.export(output, only="kept"))
    return read, kept, "" if path.suffix == ".txt" else _best(lambda: job.export(output))


def files(data):
    """through the Client, on SQLite; the best of three runs"""
    records = [
        {"id": number, "text": text, "desk": f"desk {number % 7}", "views": number * 37 % 5000, "share": number / 7}
        for number, text in enumerate(read_texts(data, "zh-titles")[:ROWS])
    ]
    for ending in ("txt", "csv", "jsonl", "json", "parquet", "xlsx"):
        with installation() as site:
            _write(path := site.folder / f"in.{ending}", records)
            row(ending, *_times(site, path))


if __name__ == "__main__":
    run_parts([files], parser(__doc__))
