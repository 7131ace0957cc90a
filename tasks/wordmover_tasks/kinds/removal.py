"""A removal job: some rows leave a collection. It wants their `ids`, or the time `before` which they lie."""

from typing import TYPE_CHECKING

from wordmover_db import collection_rows
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.editing import EditKind, storing
from wordmover_tasks.kinds.kind import Stage, Store

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work


def _remove(work: Work) -> Store:
    from wordmover_tasks.collection.removal import Removal

    name, wanted = str(work.job.collection), work.job.layout
    with work.database.read() as connection:
        going = (
            collection_rows.positions_of(connection, name, set(wanted["ids"]))
            if "ids" in wanted
            else collection_rows.positions_before(connection, name, wanted["before"])
        )
    removal = Removal(work, going)
    return storing(removal.change(work.options_as(DedupOptions).rule()), work.job, removal.stored)


class RemovalKind(EditKind):
    name, stages = "removal", (Stage("remove", _remove),)


KIND = RemovalKind()
