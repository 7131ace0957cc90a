"""A removal job: some rows leave a collection. It takes its turn among the batches, and has no results."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, jobs, shards
from wordmover_db.database import Database
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_tasks.collection import remembered
from wordmover_tasks.kinds import REMOVAL
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import JobKind, Plan, Stage, Store
from wordmover_tasks.submitting.plan import Extent, parts

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work


def _remove(work: "Work") -> Store:
    from wordmover_tasks.collection.editing import Removal

    name, wanted = str(work.job.collection), work.job.layout
    with work.database.read() as connection:
        stored = collections.get(connection, name)
        going = (
            collection_rows.positions_of(connection, name, set(wanted["ids"]))
            if "ids" in wanted
            else collection_rows.positions_before(connection, name, wanted["before"])
        )
    change = Removal(work, going).change(work.options_as(DedupOptions).rule())

    def store(connection: Connection) -> dict[str, Any]:
        if going:
            change.delete_rows(connection, name)
            change.store_the_rest(connection, name, stored.revision + 1)
            collections.record_change(connection, work.job, -len(going), stored.last_position, [])
        return change.summary

    return store


REMOVE = Stage("remove", _remove)


class RemovalKind(JobKind[DedupOptions]):
    """Its options are the collection's."""

    name, options, row = REMOVAL, DedupOptions, ResultRow
    stages, filters = (REMOVE,), ()

    def plan(self, options: DedupOptions, rows: Extent, reference: Extent) -> Plan:
        return {REMOVE: parts(0.1, 1)}

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        return Found([], [], None)


KIND = RemovalKind()


def submit_removal(database: Database, name: str, wanted: dict[str, Any], job_id: str, **columns: Any) -> None:
    """`wanted` has the `ids` of the rows, or the time `before` which they lie."""
    with database.write() as connection:
        options = DedupOptions.model_validate(remembered.options_of(collections.lock(connection, name)))
        layout: dict[str, Any] = wanted | {"columns": [], "id": None, "texts": [], "sources": []}
        own = {"kind": REMOVAL, "stage": REMOVE.name, "label": name, "collection": name, "model": options.model}
        counts = {"row_count": 0, "reference_count": 0}
        jobs.add(connection, job_id, options=options.model_dump(mode="json"), layout=layout, **own | counts | columns)
        shards.add(connection, job_id, KIND.spans(options, Extent(options), Extent(options)))
