"""The pairs to learn from.

labels/ holds model-labelled near pairs of public texts, by id. generated.tsv holds model-written minimal pairs.
An id is CORPUS:ID, with @START-STOP for a sentence of that text; in a set of pairs, ID is the line and a or b.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import read_corpus, read_tsv
from wordmover_engine.verdict.wording import Wording

HERE = Path(__file__).parent
CLASSES = ("same", "a_covers_b", "b_covers_a", "overlap", "different")
SWAPPED = (0, 2, 1, 3, 4)


class Labelled(NamedTuple):
    """`split` is train, tune (for the scorer's blend and the cut-offs) or test (for figures alone)."""

    kind: str
    text_a: str
    text_b: str
    label: int
    split: str

    def as_read(self) -> Labelled:
        """Without the labels that the reader never sees."""
        return self._replace(text_a=Wording(self.text_a).text, text_b=Wording(self.text_b).text)

    def swapped(self) -> Labelled:
        return self._replace(text_a=self.text_b, text_b=self.text_a, label=SWAPPED[self.label])


@cache
def _texts(data: Path, name: str) -> dict[str, str]:
    if (pairs := data / "pairs" / f"{name}.tsv").exists():
        return {f"{line}{side}": row[f"text_{side}"] for line, row in enumerate(read_tsv(pairs), 1) for side in "ab"}
    return {str(row["id"]): row.get("text") or row.get("instruction", "") for row in read_corpus(data, name)}


def _text(data: Path, reference: str) -> str:
    name, _, rest = reference.partition(":")
    row_id, _, span = rest.partition("@")
    text = _texts(data, name)[row_id]
    return text[slice(*map(int, span.split("-")))] if span else text


def labelled_pairs(data: Path, split: str) -> list[Labelled]:
    rows = [
        row | {"kind": file.stem, "text_a": _text(data, row["id_a"]), "text_b": _text(data, row["id_b"])}
        for file in sorted(HERE.glob("labels/*.tsv"))
        for row in read_tsv(file)
    ]
    rows += [row | {"kind": "generated"} for row in read_tsv(HERE / "generated.tsv")]
    return [
        Labelled(row["kind"], row["text_a"], row["text_b"], CLASSES.index(row["relation"]), split)
        for row in rows
        if row["split"] == split
    ]
