"""The stage that finds the few stored rows of a collection which a batch could match."""

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collections
from wordmover_engine.arrays import from_bytes, to_bytes
from wordmover_engine.dedup.collection import Segment, add_segment, recall
from wordmover_engine.errors import ModelError
from wordmover_engine.prepared import is_current
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.recent import RecentCache
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.shuffle import together
from wordmover_tasks.stages.dedup.texts import RECALLED, dealing_identities, parts_of

# Stored segments never change, so a warm process only reads those that are new.
_COLLECTIONS = RecentCache(owners=2)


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
    stores = []
    if segments:
        batch = (part.load(work) for part in parts_of(work))
        near = recall(segments, batch, work.options_as(DedupOptions).rule(), work.context)
        arrays |= near.to_arrays()
        stores.append(dealing_identities(work, near.rows, -near.positions))

    def renew(connection: Connection) -> None:
        for segment in renewed:
            collections.replace_segment(connection, name, int(segment.positions[0]), to_bytes(segment.to_arrays()))

    return together(*stores, work.saving(RECALLED, arrays), renew)
