"""A dedup job as a reviewer sees it: clusters and the spread of distances."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import OfManyRows, Query, Row, unindexed
from wordmover_db.finding import rows_with
from wordmover_db.inputs import among
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.reviewing.records import Decision, latest
from wordmover_db.schema import Cluster, Member, Review
from wordmover_db.stretch import Stretch
from wordmover_engine.errors import NotFound

DUPLICATES_SHOWN = 20
_ROUNDING = 5e-10
_ORDER = Cluster.confidence, Cluster.cluster
_IS_COPY = Member.relation == "identical"


@dataclass(frozen=True)
class Duplicate:
    """`copies` counts further rows with its text that are not listed."""

    row: int
    id: str
    text: str
    distance: float | None
    reason: str | None
    relation: str | None
    decision: Decision | None = None
    copies: int = 0


@dataclass(frozen=True)
class ClusterView:
    """`size` counts the kept row too. `duplicates` holds some others, and `restored` those that a reviewer kept."""

    cluster: int
    kept_id: str
    kept_text: str
    size: int
    confidence: float
    duplicates: list[Duplicate]
    kept_row: int
    restored: list[Duplicate]


def _dropped(job: JobRecord, *columns: Any) -> Query:
    own = OfManyRows(Member.job_id == job.id), Member.duplicate_of.is_not(None), Member.resent.is_(None)
    return sql.select(*columns).where(*own)


def least_certain(
    connection: Connection,
    job: JobRecord,
    stretch: Stretch,
    search: str | None = None,
    relation: str | None = None,
    reason: str | None = None,
    unreviewed: bool = False,
    for_review: bool = False,
) -> list[ClusterView]:
    """`for_review` lists each text of a cluster once, and also the clusters whose duplicates were all restored."""
    query = sql.select(Cluster.__table__).where(
        Cluster.job_id == job.id, *([] if for_review else [Cluster.duplicates > 0])
    )
    wanted = [Member.relation == relation] if relation else []
    wanted += [Member.reason.icontains(reason, autoescape=True)] if reason else []
    wanted += [~_IS_COPY, Member.decision.is_(None)] if unreviewed else []
    if wanted:
        one = _dropped(job, Member.row_no).where(Member.cluster == Cluster.cluster, *wanted).limit(1)
        query = query.where(one.scalar_subquery().is_not(None))
    if search:
        holding = sql.select(Member.cluster).where(
            Member.job_id == job.id, Member.row_no.in_(rows_with(connection, job, search))
        )
        query = query.where(Cluster.cluster.in_(holding))
    anchor = connection.execute(sql.select(*_ORDER).filter_by(job_id=job.id, cluster=stretch.key)).first()
    clusters = stretch.of(connection, query, _ORDER, anchor)

    alike = sql.func.coalesce(Member.first_copy, Member.row_no) if for_review else Member.row_no
    first = sql.func.min(Member.row_no)
    order = [sql.func.min(sql.cast(_IS_COPY, sql.Integer))] * for_review + [first]
    cluster = unindexed(Member.cluster)
    place = sql.func.row_number().over(partition_by=cluster, order_by=order)
    lines = _dropped(job, first.label("row_no"), (sql.func.count() - 1).label("copies"), place.label("place"))
    listed = (
        lines.where(Member.cluster.in_([each.cluster for each in clusters]))
        .group_by(cluster, unindexed(alike))
        .subquery()
    )
    shown = sql.select(listed.c.row_no, listed.c.copies).where(listed.c.place <= DUPLICATES_SHOWN)
    return _views(connection, job, clusters, dict(connection.execute(shown).all()))


def one_cluster(connection: Connection, job: JobRecord, number: int, after: int, limit: int) -> ClusterView:
    """With its dropped rows that follow a row number."""
    own = sql.select(Cluster.__table__).filter_by(job_id=job.id, cluster=number)
    if not (abs(number) < 2**31 and (clusters := connection.execute(own).all())):
        raise NotFound(f"job {job.id} has no cluster {number} with duplicates")
    rows = _dropped(job, Member.row_no).where(Member.cluster == number, unindexed(Member.row_no) > after)
    numbers = connection.scalars(rows.order_by(unindexed(Member.row_no)).limit(limit))
    return _views(connection, job, clusters, dict.fromkeys(numbers, 0))[0]


def _views(
    connection: Connection, job: JobRecord, clusters: Sequence[Row], copies: Mapping[int, int]
) -> list[ClusterView]:
    """`copies` has the dropped rows to list."""
    restoring = sql.select(Review.row_no, Review.number, Review.cluster).filter_by(
        job_id=job.id, action="not_a_duplicate"
    )
    on_cards = list(among(connection, restoring, Review.cluster, [each.cluster for each in clusters]))
    cards = {(review.row_no, review.number): review.cluster for review in on_cards}
    numbers = {*copies, *(row for row, _ in cards)}
    own = sql.select(Member.__table__).filter_by(job_id=job.id)
    members = sorted(among(connection, own, Member.row_no, numbers), key=lambda member: member.row_no)
    marks = {member.decision for member in members} - {None}
    decisions = {each.number: each for each in latest(connection, job.id, Review.number.in_(marks))} if marks else {}
    numbers |= {cluster.kept_row_no for cluster in clusters}
    ids, texts = (rows_by_number(connection, job, numbers, column) for column in ("id", "text"))

    dropped, restored = defaultdict(list), defaultdict(list)
    for member in members:
        row, decision = member.row_no, decisions.get(member.decision)
        line = row, ids[row], texts[row], member.distance, member.reason, member.relation, decision
        if row in copies:
            dropped[member.cluster].append(Duplicate(*line, copies[row]))
        if (row, member.decision) in cards:
            restored[cards[row, member.decision]].append(Duplicate(*line))
    return [
        ClusterView(
            each.cluster,
            each.kept_id,
            texts.get(each.kept_row_no, ""),
            each.duplicates + 1,
            each.confidence,
            dropped[each.cluster],
            each.kept_row_no,
            restored[each.cluster],
        )
        for each in clusters
    ]


def distance_counts(connection: Connection, job: JobRecord, width: float) -> dict[int, int]:
    """How many dropped rows lie in each bin: bin n holds distances above (n - 1) x width, up to n x width."""
    own, counts, edge = OfManyRows(Member.job_id == job.id), {}, -1.0
    # Bin by bin, which reads only the index.
    while (
        least := connection.scalar(sql.select(sql.func.min(Member.distance)).where(own, Member.distance > edge))
    ) is not None:
        number = math.ceil(round(least / width, 9))
        edge = max((number + _ROUNDING) * width, least)
        within = sql.select(sql.func.count()).where(own, Member.distance.between(least, edge))
        counts[number] = connection.execute(within).scalar_one()
    return counts
