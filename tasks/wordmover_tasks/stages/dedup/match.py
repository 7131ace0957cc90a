"""The stages of a dedup job that find its near pairs, and how those pairs are stored."""

import numpy as np
from sqlalchemy import Connection

from wordmover_db import matches
from wordmover_db.schema import NearPair
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words, radius_for
from wordmover_engine.dedup.matching import JudgedPair, judged, near_pairs
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.loading import Loaded, loaded

CROWDED = "crowded"
_NEIGHBOURS = "neighbours"
# The table's column for each field of a JudgedPair: those that number its texts, and the rest.
_SIDES = {"text": "row_no", "earlier": "other_row_no"}
_FINDINGS = {name: name for name in ("distance", "confidence", "reason", "relation", "covers")} | {"kind": "verdict"}


def list_neighbours(work: Work) -> Store:
    vectors = loaded(work).corpus.batch.bags.vectors
    radius = work.remember("radius", lambda: radius_for(vectors))
    return work.saving(_NEIGHBOURS, close_words(vectors, radius, work.part.number, work.part.among))


def match(work: Work) -> Store:
    run = loaded(work)
    corpus, exhaustive = run.corpus, None
    if corpus.rule.exhaustive:
        exhaustive = work.remember(
            _NEIGHBOURS, lambda: ExhaustiveIndex(corpus.batch.bags, list(work.artifacts(_NEIGHBOURS)))
        )
    near = near_pairs(corpus, work.part_of(range(corpus.settled_texts, len(corpus.first_rows))), exhaustive)
    pairs, read = judged(corpus, near)
    sides = {
        column: run.numbering.signed_of_texts(corpus, np.array([getattr(pair, name) for pair in pairs], np.int64))
        for name, column in _SIDES.items()
    }
    findings = {column: [getattr(pair, name) for pair in pairs] for name, column in _FINDINGS.items()}
    save_pairs = work.inserting(NearPair, **sides, **findings)
    save_crowded = work.saving(CROWDED, {"texts": near.crowded, "read": np.array(read)})

    def store(connection: Connection) -> None:
        save_pairs(connection)
        save_crowded(connection)

    return store


def stored_pairs(work: Work, run: Loaded) -> list[JudgedPair]:
    with work.database.read() as connection:
        stored = matches.load(connection, work.job.id)
    fields = {name: stored[column] for name, column in _FINDINGS.items()}
    for name, column in _SIDES.items():
        fields[name] = run.numbering.texts_of(run.corpus, np.array(stored[column], np.int64)).tolist()
    return sorted(map(JudgedPair, *(fields[name] for name in JudgedPair._fields)))
