"""What the jobs share that edit a collection. Each takes its turn among the batches, and has no results."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from wordmover_db import collections, jobs, shards
from wordmover_db.collections import CollectionRecord
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_tasks.collection import remembered
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import JobKind, Plan, Store
from wordmover_tasks.submitting.plan import Extent, parts

if TYPE_CHECKING:
    from wordmover_tasks.collection.change import Change


class EditKind(JobKind[DedupOptions]):
    """Its options are the collection's, and its layout says what is wanted."""

    options, row, filters = DedupOptions, ResultRow, ()

    def plan(self, options: DedupOptions, rows: Extent, reference: Extent) -> Plan:
        return {stage: parts(0.1, 1) for stage in self.stages}

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        return Found([], [], None)

    def submit(self, connection: Connection, name: str, wanted: dict[str, Any], job_id: str, **columns: Any) -> None:
        options = DedupOptions.model_validate(remembered.options_of(collections.lock(connection, name)))
        layout: dict[str, Any] = wanted | {"columns": [], "id": None, "texts": [], "sources": []}
        own = {"kind": self.name, "stage": self.stages[0].name, "label": name, "collection": name}
        rest = {"model": options.model, "row_count": 0, "reference_count": 0}
        jobs.add(connection, job_id, options=options.model_dump(mode="json"), layout=layout, **own | rest | columns)
        shards.add(connection, job_id, self.spans(options, Extent(options), Extent(options)))


def storing(change: Change, job: JobRecord, stored: CollectionRecord) -> Store:
    def store(connection: Connection) -> dict[str, Any]:
        if change.going or change.placements:
            change.delete_rows(connection, stored.name)
            change.store_the_rest(connection, stored.name, stored.revision + 1)
            collections.record_change(connection, job, -len(change.going), stored.last_position, [])
        return change.summary

    return store
