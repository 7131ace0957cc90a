"""Adding a batch's rows to their collection, in place of those that they replace."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, matches, segments
from wordmover_engine.arrays import Array, to_bytes
from wordmover_engine.collection.segment import Segment
from wordmover_engine.prepared import Prepared
from wordmover_tasks.collection.removal import Removal
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup import cluster
from wordmover_tasks.stages.dedup.copies import blanks_of
from wordmover_tasks.stages.dedup.texts import MAIN_TEXTS, RECALLED, parts_of, recalled


def extending(work: Work, summary: dict[str, Any]) -> Store:
    """It adds its own counts to the `summary`."""
    job, options, (numbering, _, resent) = work.job, work.options_as(DedupOptions), recalled(work)
    name, last, added = str(job.collection), numbering.last_position, job.row_count - len(resent)
    [arrays], batch = work.artifacts(RECALLED), list(_segments(work))
    change = Removal(work, arrays["replaced"].tolist()).change(options.rule(), batch)
    if options.replace:
        summary |= {"replaced": len(change.going), "placed_again": len(change.placements)}
    new = {int(segment.positions[0]): to_bytes(segment.to_arrays()) for segment in batch}

    def store(connection: Connection) -> None:
        revision = collections.get(connection, name).revision + 1
        change.delete_rows(connection, name)
        collection_rows.add_batch(connection, job, last)
        change.store_the_rest(connection, name, revision)
        segments.save(connection, name, revision, new)
        if len(resent):
            collection_rows.update_other_columns(connection, job, resent.tolist() if options.replace else ())
            collection_rows.answer_resent(connection, job, last)
        columns = job.layout.get("others", []) if added or options.replace else []
        collections.record_change(
            connection, job, added - len(change.going), last + job.row_count * bool(added), columns
        )

    return store


def _segments(work: Work) -> Iterator[Segment]:
    """What later batches need of this one: every row but blanks and mere copies."""
    numbering, _, resent = recalled(work)
    copies = (part["rows"] for part in work.artifacts(cluster.MERE_COPIES))
    needless: Array = np.concatenate([resent, blanks_of(work), *copies])
    for part in parts_of(work):
        with work.database.read() as connection:
            placed = matches.placements(connection, work.job.id, part.rows)
        rows, clusters, distances = np.array(placed, np.float64).reshape(-1, 3).T
        if (wanted := ~np.isin(rows, needless)).any():
            rows = rows[wanted].astype(np.int64)
            places, positions = rows - part.rows.start, numbering.positions_of(rows)
            mains = [Prepared.from_arrays(each).take(places) for each in work.artifacts(MAIN_TEXTS, part.rows.start)]
            standing = (
                clusters[wanted].astype(np.int64),
                np.nan_to_num(distances[wanted]),
                np.zeros(len(rows), np.bool_),
            )
            yield Segment(part.load(work).take(places), positions, *standing, *mains)
