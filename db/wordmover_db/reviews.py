"""A reviewer's decisions. Each is recorded, and applied to the job's rows, so every export honours it."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection
from typing_extensions import TypedDict

from wordmover_db import jobs
from wordmover_db.database import Row
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.schema import Cluster, Job, Member, Review
from wordmover_engine.errors import InputError


class LabelledPair(TypedDict):
    """`label` is 1 for duplicates, and else 0."""

    text_a: str
    text_b: str
    label: int


def _decide(connection: Connection, job: JobRecord, row: int, duplicate: bool) -> tuple[Row, Row]:
    connection.execute(sql.select(Job.id).where(Job.id == job.id).with_for_update())
    member = connection.execute(sql.select(Member.__table__).filter_by(job_id=job.id, row_no=row)).first()
    cluster = (
        member
        and connection.execute(sql.select(Cluster.__table__).filter_by(job_id=job.id, cluster=member.cluster)).first()
    )
    if member is None or cluster is None or member.keep:
        raise InputError(f"job {job.id} did not drop row {row}")
    pair = {"job_id": job.id, "row_no": max(row, cluster.kept_row_no), "other_row_no": min(row, cluster.kept_row_no)}
    connection.execute(sql.delete(Review).filter_by(**pair))
    connection.execute(sql.insert(Review).values(**pair, duplicate=duplicate, created_at=datetime.now(UTC)))
    return member, cluster


def _set_member(connection: Connection, job: JobRecord, row: int, **values: Any) -> None:
    connection.execute(sql.update(Member).filter_by(job_id=job.id, row_no=row).values(values))


def not_a_duplicate(connection: Connection, job: JobRecord, row: int) -> None:
    """Keep a dropped row, in a cluster of its own."""
    member, cluster = _decide(connection, job, row, duplicate=False)
    summary = jobs.get(connection, job.id).summary
    # The row's own number names its new cluster, unless it already names the one that the row leaves.
    own = row + summary["first_position"] - 1
    highest = connection.execute(sql.select(sql.func.max(Member.cluster)).filter_by(job_id=job.id)).scalar_one()
    number = own if own != member.cluster else max(highest, job.row_count) + 1
    _set_member(
        connection,
        job,
        row,
        cluster=number,
        keep=True,
        duplicate_of=None,
        distance=None,
        reason="reviewed: not a duplicate",
        relation=None,
        duplicates=0,
    )
    _set_member(connection, job, cluster.kept_row_no, duplicates=Member.duplicates - 1)
    left = (
        sql.update(Cluster).values(duplicates=cluster.duplicates - 1) if cluster.duplicates > 1 else sql.delete(Cluster)
    )
    connection.execute(left.filter_by(job_id=job.id, cluster=member.cluster))
    changed = {"kept": summary["kept"] + 1, "restored": summary.get("restored", 0) + 1}
    jobs.update(connection, job.id, summary=summary | changed)


def keep_instead(connection: Connection, job: JobRecord, row: int) -> None:
    """Keep a dropped row in place of its cluster's kept row. The cluster's number stays."""
    member, cluster = _decide(connection, job, row, duplicate=True)
    if job.collection or cluster.kept_row_no < 0:
        raise InputError("the kept rows of a collection or a reference file stay as they are")
    new_id = rows_by_number(connection, job, [row], "id")[row]
    # The others were measured against the former kept row, so only its copies have a known distance.
    distance = sql.case((Member.distance == 0, member.distance)) if member.distance != 0 else Member.distance
    reason = "reviewed: another row was kept"
    others = sql.update(Member).filter_by(job_id=job.id, cluster=member.cluster).where(Member.duplicate_of.is_not(None))
    # Each relation now runs through the former kept row, and is only as close as the weaker of the two steps.
    former = "overlap" if member.relation == "covered" else member.relation
    relation = sql.case(
        (Member.relation == "identical", former), else_="overlap" if former == "overlap" else Member.relation
    )
    connection.execute(others.values(duplicate_of=new_id, distance=distance, reason=reason, relation=relation))
    dropped = {"duplicate_of": new_id, "distance": member.distance, "reason": reason, "relation": former}
    _set_member(connection, job, cluster.kept_row_no, keep=False, duplicates=None, **dropped)
    kept = dict.fromkeys(dropped) | {"reason": "reviewed: kept", "duplicates": cluster.duplicates}
    _set_member(connection, job, row, keep=True, **kept)
    connection.execute(
        sql.update(Cluster).filter_by(job_id=job.id, cluster=member.cluster).values(kept_row_no=row, kept_id=new_id)
    )


def labelled_pairs(connection: Connection, job: JobRecord) -> list[LabelledPair]:
    reviews = connection.execute(
        sql.select(Review.__table__).filter_by(job_id=job.id).order_by(Review.created_at)
    ).all()
    texts = rows_by_number(
        connection, job, {n for review in reviews for n in (review.row_no, review.other_row_no)}, "text"
    )
    return [
        {"text_a": texts[review.row_no], "text_b": texts.get(review.other_row_no, ""), "label": int(review.duplicate)}
        for review in reviews
    ]
