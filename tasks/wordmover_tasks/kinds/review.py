"""A review job: a collection takes over where a reviewer has put some rows of one of its batches."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db import collections, jobs
from wordmover_db.inputs import among
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import REVIEW, Cluster, Job, Member
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.editing import EditKind, storing
from wordmover_tasks.kinds.kind import Stage, Store
from wordmover_tasks.submitting.submit import new_job_id

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work


def _place(work: Work) -> Store:
    from wordmover_tasks.collection.rulings import Rulings

    rulings = Rulings(work, work.job.layout["rulings"])
    return storing(rulings.change(work.options_as(DedupOptions).rule()), work.job, rulings.stored)


class ReviewKind(EditKind):
    name, stages = REVIEW, (Stage("place", _place),)


KIND = ReviewKind()


def pass_on(connection: Connection, batch: JobRecord, rows: Collection[int], **columns: Any) -> None:
    """Within the transaction that moved these rows. A review job that has not begun takes them too."""
    stored = collections.find(connection, str(batch.collection))
    if not (rows and stored and stored.created_at <= (batch.finished_at or stored.created_at)):
        return
    waiting = sql.select(Job.id, Job.layout).filter_by(status="queued", kind=REVIEW, collection=stored.name)
    found = connection.execute(waiting.order_by(Job.created_at.desc()).limit(1).with_for_update()).first()
    rulings = _rulings(connection, batch, rows)
    if found is None:
        KIND.submit(connection, stored.name, {"rulings": rulings}, new_job_id(), **columns)
    else:
        latest = {(each["job"], each["position"]): each for each in (*found.layout["rulings"], *rulings)}
        jobs.update(connection, found.id, layout=found.layout | {"rulings": list(latest.values())}, **columns)


def _rulings(connection: Connection, batch: JobRecord, rows: Collection[int]) -> list[dict[str, Any]]:
    def position_of(row: int) -> int:
        return int(batch.summary["first_position"]) - 1 + row if row > 0 else -row

    kept = sql.select(Cluster.kept_row_no).where(Cluster.job_id == batch.id, Cluster.cluster == Member.cluster)
    query = sql.select(Member.__table__, kept.scalar_subquery().label("kept")).filter_by(job_id=batch.id)
    return [
        {
            "job": batch.id,
            "position": position_of(member.row_no),
            "under": position_of(member.row_no if member.keep else member.kept),
            "vouched": member.decision and True,
            **{name: getattr(member, name) for name in ("distance", "reason", "relation")},
        }
        for member in among(connection, query, Member.row_no, rows)
    ]
