"""The stages of a dedup job that find its near pairs."""

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collections
from wordmover_db.database import insert_rows
from wordmover_db.schema import Match
from wordmover_engine.arrays import from_bytes, to_bytes
from wordmover_engine.dedup.collection import Segment, add_segment, recall
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words, radius_for
from wordmover_engine.dedup.matching import judged, near_pairs
from wordmover_engine.errors import ModelError
from wordmover_engine.prepared import is_current, join
from wordmover_tasks.memory import Memory
from wordmover_tasks.options import DedupOptions
from wordmover_tasks.stages.corpus import prepared_parts
from wordmover_tasks.stages.dedup_run import RECALLED, dedup_run
from wordmover_tasks.work import Store, Work

CROWDED = "crowded"
_NEIGHBOURS = "neighbours"

# Stored segments never change, so a warm process only reads those that are new.
_COLLECTIONS = Memory(owners=2)


def recall_stored(work: Work) -> Store:
    name = str(work.job.collection)
    with work.database.read() as connection:
        collection = collections.get(connection, name)
        if collection.model_fingerprint not in (None, work.model.fingerprint):
            raise ModelError(
                f"collection {name!r} was built with model {collection.model_fingerprint}, and "
                f"{work.job.model!r} is now {work.model.fingerprint}; import the original vectors again"
            )
        resent = np.array(collections.resent_rows(connection, work.job.id, name), np.int64)
        segments = _COLLECTIONS.get((name, collection.created_at), "segments", list[Segment])
        known = int(segments[-1].positions[-1]) if segments else 0
        stored = list(map(from_bytes, collections.segments_after(connection, name, known)))
    new = [Segment.from_arrays(arrays, work.context) for arrays in stored]
    renewed = [segment for segment, arrays in zip(new, stored, strict=True) if not is_current(arrays)]
    if new:
        add_segment(segments, new)
    arrays = {"base": np.array(collection.last_position), "resent": resent}
    if segments:
        batch = join(prepared_parts(work, reference=False))
        arrays |= recall(segments, batch, work.options_as(DedupOptions).rule(), work.context).to_arrays()
    save = work.saving(RECALLED, arrays)

    def store(connection: Connection) -> None:
        save(connection)
        for segment in renewed:
            collections.replace_segment(connection, name, int(segment.positions[0]), to_bytes(segment.to_arrays()))

    return store


def list_neighbours(work: Work) -> Store:
    vectors = dedup_run(work).corpus.batch.bags.vectors
    radius = work.remember("radius", lambda: radius_for(vectors))
    return work.saving(_NEIGHBOURS, close_words(vectors, radius, work.span.start, work.span.stop))


def match(work: Work) -> Store:
    run = dedup_run(work)
    corpus, exhaustive = run.corpus, None
    if corpus.rule.exhaustive:
        exhaustive = work.remember(
            _NEIGHBOURS, lambda: ExhaustiveIndex(corpus.batch.bags, list(work.artifacts(_NEIGHBOURS)))
        )
    left, right, distances, crowded = near_pairs(
        corpus, work.part_of(corpus.settled_texts, len(corpus.first_rows)), exhaustive
    )
    matches, read = judged(corpus, left, right, distances)
    sides = np.array([found[:2] for found in matches], np.int64).reshape(-1, 2).T
    pairs = zip(*run.number_of_text(sides).tolist(), matches, strict=True)
    rows = sorted((work.job.id, row, other, *found[2:]) for row, other, found in pairs)
    save_crowded = work.saving(CROWDED, {"texts": crowded, "read": np.array(read)})

    def store(connection: Connection) -> None:
        insert_rows(connection, Match, rows)
        save_crowded(connection)

    return store
