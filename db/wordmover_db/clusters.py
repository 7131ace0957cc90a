"""A dedup job as a reviewer sees it: clusters and the spread of distances."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number, rows_with
from wordmover_db.schema import Cluster, Member

DUPLICATES_SHOWN = 20


@dataclass(frozen=True)
class Duplicate:
    row: int
    id: str
    text: str
    distance: float | None
    reason: str | None
    relation: str | None


@dataclass(frozen=True)
class ClusterView:
    """`size` counts the kept row too; `duplicates` holds the first DUPLICATES_SHOWN of the others."""

    cluster: int
    kept_id: str
    kept_text: str
    size: int
    confidence: float
    duplicates: list[Duplicate]


def least_certain(
    connection: Connection, job: JobRecord, search: str | None, offset: int, limit: int
) -> list[ClusterView]:
    query = sql.select(Cluster.__table__).where(Cluster.job_id == job.id)
    if search:
        holding = sql.select(Member.cluster).where(Member.job_id == job.id, Member.row_no.in_(rows_with(job, search)))
        query = query.where(Cluster.cluster.in_(holding))
    clusters = connection.execute(query.order_by(Cluster.confidence, Cluster.cluster).offset(offset).limit(limit)).all()
    place = sql.func.row_number().over(partition_by=Member.cluster, order_by=Member.row_no).label("place")
    dropped = (
        sql.select(Member.cluster, Member.row_no, Member.distance, Member.reason, Member.relation, place)
        .where(
            Member.job_id == job.id, Member.duplicate_of.is_not(None), Member.cluster.in_([c.cluster for c in clusters])
        )
        .subquery()
    )
    members = connection.execute(
        sql.select(dropped).where(dropped.c.place <= DUPLICATES_SHOWN).order_by(dropped.c.row_no)
    ).all()
    numbers = {cluster.kept_row_no for cluster in clusters} | {member.row_no for member in members}
    ids, texts = (rows_by_number(connection, job, numbers, column) for column in ("id", "text"))
    shown = defaultdict(list)
    for member in members:
        row = member.row_no
        shown[member.cluster].append(
            Duplicate(row, ids[row], texts[row], member.distance, member.reason, member.relation)
        )
    return [
        ClusterView(
            c.cluster, c.kept_id, texts.get(c.kept_row_no, ""), c.duplicates + 1, c.confidence, shown[c.cluster]
        )
        for c in clusters
    ]


def distance_counts(connection: Connection, job: JobRecord, width: float) -> dict[int, int]:
    """How many dropped rows lie in each bin: bin n holds distances above (n - 1) x width, up to n x width."""
    distances = sql.select(Member.distance, sql.func.count()).group_by(Member.distance)
    counts: dict[int, int] = defaultdict(int)
    for distance, count in connection.execute(
        distances.where(Member.job_id == job.id, Member.duplicate_of.is_not(None))
    ):
        if distance is not None:
            counts[int(-(-round(distance / width, 9) // 1))] += count
    return dict(counts)
