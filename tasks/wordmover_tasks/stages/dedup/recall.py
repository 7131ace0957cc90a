"""The stage that finds the few stored rows of a collection which a batch could match."""

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, segments
from wordmover_engine.arrays import to_bytes
from wordmover_engine.collection.recall import recall
from wordmover_tasks.collection.index import index_of
from wordmover_tasks.collection.removal import Removal
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.texts import RECALLED, dealing_identities, parts_of


def recall_stored(work: Work) -> Store:
    name, options = str(work.job.collection), work.options_as(DedupOptions)
    with work.database.read() as connection:
        stored = collections.get(connection, name)
        known = collection_rows.known_rows(connection, work.job.id, name, options.replace)
    with index_of(work.database, stored, work.context, main_texts=False) as index:
        near = recall(index.shelves, (part.load(work) for part in parts_of(work)), options.rule(), work.context)
        renewed = {first: to_bytes(segment.to_arrays()) for first, segment in index.outdated.items()}
    arrays = {"base": np.array(stored.last_position), "resent": np.array(known.resent, np.int64)}
    arrays["replaced"], stores = np.array(known.replaced, np.int64), []
    if near:
        near = near.without(Removal(work, known.replaced).hidden) if known.replaced else near
        arrays |= near.to_arrays()
        stores.append(dealing_identities(work, near.rows, -near.positions))

    def renew(connection: Connection) -> None:
        """Their rows are the same, so no process needs to load them again."""
        for first, revision in segments.revisions(connection, name).items() if renewed else ():
            segments.save(connection, name, revision, {first: renewed[first]} if first in renewed else {})

    return together(*stores, work.saving(RECALLED, arrays), renew)
