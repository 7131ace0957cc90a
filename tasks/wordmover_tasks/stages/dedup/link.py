"""The stage that deals out the rows which have copies or duplicates, so that each cluster lies in one shard."""

import numpy as np

from wordmover_db import matches
from wordmover_engine.dedup.components import components_of
from wordmover_tasks.kinds import dedup
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.copies import copies_of
from wordmover_tasks.stages.dedup.shuffle import Shuffle
from wordmover_tasks.stages.dedup.texts import recalled

# `leader` is the first row with the same text.
LINKED = Shuffle("linked", np.dtype([("row", "<i4"), ("leader", "<i4"), ("component", "<i4")]), dedup.CLUSTER)


def link(work: Work) -> Store:
    """It is one shard, and holds a few numbers for each row."""
    job, (numbering, stored, _) = work.job, recalled(work)
    # A node is a signed number, raised so that none is negative.
    offset = job.reference_count or numbering.last_position
    leaders = np.arange(-offset, job.row_count + 1, dtype=np.int32)
    edges = [(-stored.positions, -stored.clusters)] if stored else []
    for rows, their_leaders in copies_of(work):
        leaders[rows + offset] = their_leaders
        edges.append((rows, their_leaders))
    with work.database.read() as connection:
        edges += [
            (np.array(rows), np.array(others)) for rows, others in matches.links(connection, job.id, job.row_count)
        ]
    left, right = (np.concatenate(side, dtype=np.int32) + offset for side in zip(*edges, strict=True))
    components = components_of(len(leaders), left, right)
    is_linked, has_new_row = np.zeros((2, len(leaders)), np.bool_)
    is_linked[left] = is_linked[right] = has_new_row[components[offset + 1 :]] = True
    nodes = np.flatnonzero(is_linked & has_new_row[components])
    linked = np.empty(len(nodes), LINKED.record)
    linked["row"], linked["leader"], linked["component"] = nodes - offset, leaders[nodes], components[nodes]
    return LINKED.dealing(work, linked, linked["component"] % LINKED.receivers(work))
