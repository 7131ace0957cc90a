"""The close calls of a dedup job: near pairs that the verdict kept apart, and whose texts both stay."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import OfManyRows, Query, Row, unindexed
from wordmover_db.finding import rows_with
from wordmover_db.inputs import among
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.reviewing.records import Decision, latest, on_pair
from wordmover_db.schema import Cluster, CollectionRow, Member, NearPair, Review
from wordmover_db.stretch import Stretch

EXPORTED = ["id", "text", "other_id", "other_text", "distance", "verdict", "reason", "relation"]
_ORDER = NearPair.distance, NearPair.row_no, NearPair.other_row_no
# Spelled out, or the partial indexes would not be used.
_IS_SPARED = NearPair.verdict != sql.literal_column("'duplicate'")


@dataclass(frozen=True)
class SparedPair:
    """`relation` is None if it is unsure. In `reason`, the words of the other text come first.

    `row` and `other_row` are the numbers to decide by. Of a text with copies, the id is that of the kept one.
    """

    id: str
    text: str
    other_id: str
    other_text: str
    distance: float
    verdict: str
    reason: str
    relation: str | None
    row: int
    other_row: int
    decision: Decision | None


def _close_calls(job: JobRecord) -> Query:
    columns = (NearPair.other_row_no, NearPair.distance, NearPair.verdict, NearPair.reason, NearPair.relation)
    query = sql.select(NearPair.row_no, *columns).where(OfManyRows(NearPair.job_id == job.id), _IS_SPARED)
    within = [] if job.options["threshold"] is None else [unindexed(NearPair.distance) <= job.summary["max_distance"]]
    return query.where(*within)


def _both_stay(job: JobRecord) -> sql.ColumnElement[bool]:
    def stays(row: Any) -> Any:
        own = sql.select(Member.keep | (Member.relation == "identical")).correlate(NearPair)
        return own.where(Member.job_id == job.id, Member.row_no == row).scalar_subquery()

    stored = sql.select(CollectionRow.keep).filter_by(collection=job.collection, position=-NearPair.other_row_no)
    outside = stored.correlate(NearPair).scalar_subquery() if job.collection else sql.true()
    return sql.and_(
        stays(NearPair.row_no), sql.case((NearPair.other_row_no > 0, stays(NearPair.other_row_no)), else_=outside)
    )


def query_of(job: JobRecord) -> Query:
    return _close_calls(job).where(_both_stay(job))


def counts(connection: Connection, job: JobRecord, rows: Collection[int] | None = None) -> Counter[str]:
    """By their verdicts: all pairs, or those with one of the rows."""
    query = query_of(job)
    if rows is None:
        counted = query.with_only_columns(NearPair.verdict, sql.func.count()).group_by(NearPair.verdict)
        return Counter(dict(connection.execute(counted).all()))
    pairs = {pair for side in _ORDER[1:] for pair in among(connection, query, side, rows)}
    return Counter(pair.verdict for pair in pairs)


def _kept_copies(connection: Connection, job: JobRecord, rows: Collection[int]) -> dict[int, int]:
    kept = sql.select(Cluster.kept_row_no).where(Cluster.job_id == job.id, Cluster.cluster == Member.cluster)
    copies = sql.select(Member.row_no, kept.scalar_subquery()).filter_by(job_id=job.id, relation="identical")
    return {row: row for row in rows} | {row: to for row, to in among(connection, copies, Member.row_no, rows) if to}


def with_texts(connection: Connection, job: JobRecord, pairs: Sequence[Row]) -> list[SparedPair]:
    shown = _kept_copies(connection, job, {number for pair in pairs for number in pair[:2]})
    ids, texts = (rows_by_number(connection, job, set(shown.values()), column) for column in ("id", "text"))
    decided = latest(connection, job.id, Review.row_no.in_(shown)) if job.summary.get("decisions") else []
    decisions = {frozenset((each.row, each.other_row)): each for each in reversed(decided)}
    return [
        SparedPair(
            ids[shown[row]],
            texts[shown[row]],
            ids.get(shown[other], ""),
            texts.get(shown[other], ""),
            distance,
            verdict,
            reason,
            relation,
            row=row,
            other_row=other,
            decision=decisions.get(frozenset((row, other))),
        )
        for row, other, distance, verdict, reason, relation in pairs
    ]


def closest(
    connection: Connection,
    job: JobRecord,
    stretch: Stretch,
    search: str | None = None,
    verdict: str | None = None,
    relation: str | None = None,
    unreviewed: bool = False,
    for_review: bool = False,
) -> list[SparedPair]:
    """A pair's key is its two rows. `for_review` also lists those that a reviewer has merged."""
    decided = sql.select(Review.number).where(Review.job_id == job.id, on_pair(*_ORDER[1:])).limit(1).scalar_subquery()
    query = _close_calls(job).where(_both_stay(job) | decided.is_not(None)) if for_review else query_of(job)
    query = query.filter_by(**{name: value for name, value in (("verdict", verdict), ("relation", relation)) if value})
    if unreviewed:
        query = query.where(decided.is_(None))
    if search:
        query = query.where(sql.or_(*(side.in_(rows_with(connection, job, search)) for side in _ORDER[1:])))
    anchor = None
    if key := stretch.key:
        at_the_key = sql.select(*_ORDER).filter_by(job_id=job.id, row_no=key[0], other_row_no=key[1])
        anchor = connection.execute(at_the_key).first()
    return with_texts(connection, job, stretch.of(connection, query, _ORDER, anchor))
