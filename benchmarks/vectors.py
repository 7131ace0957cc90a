"""The user's own encoder, and own vectors."""

import json
import random
import statistics

import numpy as np
import pyarrow
from pyarrow import parquet

from benchmarks.data import parser, read_corpus, read_pairs, read_texts
from benchmarks.generated import Bigrams
from benchmarks.growth import seconds_by_stage
from benchmarks.harness import command, default_context, installation, pair_rows, peer, row, run_parts, write_jsonl
from tests.rig.encoders import SMALL
from tests.rig.site import WORDMOVER
from wordmover_engine.dedup import cells
from wordmover_engine.dedup.candidates import Reach
from wordmover_engine.dedup.rule import Rule, cells_for
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.vectors import unit_rows, vectors_of

_ROWS_AT_ONCE, _QUERIES = 50_000, 2000


def faq(data):
    """encoder | of 1,000 questions, those whose nearest among the other 9,003 has their intent"""
    rows = read_corpus(data, "en-questions")
    random.Random(0).shuffle(rows)
    with installation() as site:
        for encoder in (None, SMALL):
            job = site.client.search(rows[:1000], rows[1000:], metric="bert_cosine", encoder=encoder, k=1)
            hits = [found["query_label"] == found["label"] for found in job.results(with_input=True)]
            row(encoder or "default", f"{statistics.mean(hits):.1%}")


def speed(data):
    """bert_cosine of 3,000 pairs by all-MiniLM-L6-v2: ours | sentence-transformers | ratio | largest difference"""
    with installation() as site:
        file = write_jsonl(site.folder / "pairs.jsonl", pair_rows(read_pairs(data, "quora-dev")[:3000]))
        outputs = [site.folder / f"{name}.jsonl" for name in "ab"]
        site.run("models", "prepare", "--encoder", SMALL)
        ours = command(*WORDMOVER, "score", file, "--encoder", SMALL, "-o", outputs[0], site=site)
        theirs = peer("transformers_pairs", file, outputs[1], SMALL)
        values = ([json.loads(line)["bert_cosine"] for line in output.read_text().splitlines()] for output in outputs)
        error = max(abs(a - b) for a, b in zip(*values, strict=True) if a is not None)
        row(ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x", f"{error:.0e}")


def _write_titles(path, data, size):
    """Generated, with the mean of their word vectors."""
    texts, context, parts = (
        Bigrams(read_texts(data, "zh-titles")).texts(np.random.default_rng(0)),
        default_context(),
        [],
    )
    for _ in range(size // _ROWS_AT_ONCE):
        some = [next(texts) for _ in range(_ROWS_AT_ONCE)]
        vectors = unit_rows(vectors_of(Batch(some, context), "mean"))
        lists = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        parts.append(pyarrow.table({"text": some, "vector": lists}))
    parquet.write_table(table := pyarrow.concat_tables(parts), path)
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(size, -1)


def _recall(vectors):
    """Of rows whose exact nearest other row is within each threshold, those for which it is a candidate."""
    rows, count = np.arange(1, len(vectors) + 1, dtype=np.int32), cells_for(len(vectors))
    centres = cells.centres_of(vectors[:: len(vectors) // (count * cells.SAMPLED_FOR_EACH_CELL)], count)
    asked = np.random.default_rng(0).choice(len(vectors), _QUERIES, replace=False)
    nearest, cosines = [], []
    for some in np.array_split(asked, 20):
        products = vectors[some] @ vectors.T
        products[np.arange(len(some)), some] = -1
        nearest += products.argmax(axis=1).tolist()
        cosines += products.max(axis=1).tolist()
    members = cells.members_of(vectors, np.zeros(len(rows), np.uint64), rows, centres)
    members = members[np.isin(members["cell"], members["cell"][np.isin(members["row"], asked + 1)])]
    found = cells.candidates_in_cells(members, 0.78, Reach.of(Rule(), 1.0))
    pairs = set(zip(found["row"].tolist(), found["other"].tolist(), strict=True))
    hits = np.array([(max(pair) + 1, min(pair) + 1) in pairs for pair in zip(asked.tolist(), nearest, strict=True)])
    return [
        f"{hits[near].mean():.1%} of {near.sum()}" for near in (np.array(cosines) >= least for least in (0.78, 0.9))
    ]


def rows(data):
    """generated titles | dedup --fast --threshold 0.9 | largest process | seconds by stage | recall at 0.78 | at 0.9"""
    for size in (100_000, 1_000_000):
        with installation() as site:
            vectors = _write_titles(file := site.folder / "in.parquet", data, size)
            options = "--vector-column", "vector", "--fast", "--threshold", 0.9, "--only", "kept"
            with seconds_by_stage(site) as seconds:
                whole = command(*WORDMOVER, "dedup", file, *options, "-o", site.folder / "out.parquet", site=site)
            stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in seconds.items())
            row(f"{size:,}", whole, f"{whole.largest:,.0f} MB", stages, *_recall(vectors))


if __name__ == "__main__":
    run_parts([faq, speed, rows], parser(__doc__))
