"""Reading the public data sets that the benchmarks measure on."""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any, NamedTuple


class LabelledPair(NamedTuple):
    text_a: str
    text_b: str
    label: float


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="folder with corpora/ and pairs/")
    return arguments


def read_corpus(data: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(data / "corpora" / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def read_texts(data: Path, name: str) -> list[str]:
    return [row["text"] for row in read_corpus(data, name)]


def read_tsv(path: Path) -> list[dict[str, str]]:
    header, *rows = (line.split("\t") for line in path.read_text("utf-8").rstrip("\n").split("\n"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_pairs(data: Path, name: str) -> list[LabelledPair]:
    rows = read_tsv(data / "pairs" / f"{name}.tsv")
    return [LabelledPair(row["text_a"], row["text_b"], float(row["label"])) for row in rows]
