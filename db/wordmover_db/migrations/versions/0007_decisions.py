"""Decisions as numbered records, the copies of each text, and indexes for reviewing large jobs.

The summaries of stored jobs are counted again: they did not follow decisions, and had dropped rows among the spared.
"""

import unicodedata
from collections import Counter
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
JOBS = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind", "status", "collection")),
    *(sa.column(n, sa.JSON) for n in ("options", "summary")),
)
MOMENT = sa.DateTime(timezone=True)
REVIEWED = {False: "reviewed: not a duplicate", True: "reviewed: kept"}


def _run(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def upgrade() -> None:
    for name, kind in (("first_copy", sa.Integer()), ("decision", sa.Integer()), ("resent", sa.Boolean())):
        op.add_column("members", sa.Column(name, kind))
    op.add_column("collection_rows", sa.Column("vouched", sa.Boolean()))
    _index("ix_members_distance", "members", ["distance"], "distance IS NOT NULL")
    closest = ["distance", "row_no", "other_row_no"]
    for name, columns in (("closest", closest), ("verdict", ["verdict", *closest]), ("other", ["other_row_no"])):
        _index(f"ix_matches_{name}", "matches", columns, "verdict <> 'duplicate'")

    columns_before = (*map(sa.column, ("job_id", "row_no", "other_row_no")), sa.column("duplicate", sa.Boolean))
    earlier = sa.table("reviews", *columns_before, sa.column("created_at", MOMENT))
    decided = op.get_bind().execute(sa.select(earlier).order_by(earlier.c.created_at)).all()
    reviews = _new_reviews()
    finished = sa.select(JOBS).where(JOBS.c.kind == "dedup", JOBS.c.status == "succeeded")
    for job in op.get_bind().execute(finished).all():
        own = [review for review in decided if review.job_id == job.id]
        for number, review in enumerate(own, 1):
            op.get_bind().execute(sa.insert(reviews).values(_numbered(job, review, number)))
        if job.summary.get("already_stored"):
            _mark_resent(job)
        if "kept" in job.summary:
            _mark_copies(job.id)
            summary = job.summary | {"spared": _spared(job)} | (_counts(job.id, len(own)) if own else {})
            op.get_bind().execute(sa.update(JOBS).where(JOBS.c.id == job.id).values(summary=summary))


def _index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, ["job_id", *columns], sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _new_reviews() -> sa.Table:
    op.drop_table("reviews")
    table = op.create_table(
        "reviews",
        sa.Column("job_id", NAME, primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("action", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), nullable=False),
        sa.Column("other_row_no", sa.Integer(), nullable=False),
        sa.Column("duplicate", sa.Boolean(), nullable=False),
        sa.Column("cluster", sa.Integer()),
        sa.Column("touched", sa.JSON()),
        sa.Column("replaced", sa.JSON()),
        sa.Column("created_at", MOMENT, nullable=False),
    )
    op.create_index("ix_reviews_row", "reviews", ["job_id", "row_no"])
    op.create_index("ix_reviews_cluster", "reviews", ["job_id", "cluster"])
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE reviews ALTER job_id SET STATISTICS 0")
    return table


def _numbered(job: Any, review: Any, number: int) -> dict[str, Any]:
    """The pair was stored with its higher row first. The reasons tell which of them was restored or kept."""
    row, other = review.row_no, review.other_row_no
    pair = "SELECT row_no, reason, cluster FROM members WHERE job_id = :job AND row_no IN (:row, :other)"
    members = {member.row_no: member for member in _run(pair, job=job.id, row=row, other=other)}
    if other > 0 and members[other].reason == REVIEWED[review.duplicate] != members[row].reason:
        row, other = other, row
    marked = "UPDATE members SET decision = :number WHERE job_id = :job AND row_no = :row"
    _run(marked, number=number, job=job.id, row=other if review.duplicate else row)
    return dict(review._mapping) | {
        "number": number,
        "action": "keep_instead" if review.duplicate else "not_a_duplicate",
        "row_no": row,
        "other_row_no": other,
        "cluster": members[other].cluster if other > 0 else -other if job.collection else other,
    }


def _mark_resent(job: Any) -> None:
    own_id = "SELECT id FROM texts WHERE job_id = :job AND row_no = members.row_no"
    position = f"SELECT position FROM collection_rows WHERE collection = :name AND id = ({own_id})"
    marked = f"UPDATE members SET resent = TRUE WHERE job_id = :job AND ({position}) < :first"
    _run(marked, job=job.id, name=job.collection, first=job.summary["first_position"])


def _mark_copies(job_id: str) -> None:
    dropped = "job_id = :job AND duplicate_of IS NOT NULL"
    kept = "SELECT kept_row_no FROM clusters WHERE job_id = :job AND cluster = members.cluster"
    _run(f"UPDATE members SET first_copy = ({kept}) WHERE {dropped} AND relation = 'identical'", job=job_id)
    written = "SELECT coalesce(record, text) FROM texts WHERE job_id = :job AND row_no = members.row_no"
    near = f"SELECT row_no, cluster, ({written}) FROM members WHERE {dropped} AND relation <> 'identical' ORDER BY 1"
    firsts: dict[tuple[int, str], int] = {}
    copies = [
        (row, firsts.setdefault((cluster, _plain(text)), row)) for row, cluster, text in _run(near, job=job_id).all()
    ]
    # A row that a reviewer restored may be a copy too.
    own, other = (written.replace("members.row_no", f"reviews.{side}") for side in ("row_no", "other_row_no"))
    restored = f"SELECT row_no, other_row_no, ({own}), ({other}) FROM reviews WHERE job_id = :job AND NOT duplicate"
    copies += [(row, first) for row, first, a, b in _run(restored, job=job_id).all() if b and _plain(a) == _plain(b)]
    for row, first in (pair for pair in copies if pair[0] != pair[1]):
        _run(
            "UPDATE members SET first_copy = :first WHERE job_id = :job AND row_no = :row",
            first=first,
            job=job_id,
            row=row,
        )


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _spared(job: Any) -> dict[str, int]:
    own = "(SELECT keep OR relation = 'identical' FROM members WHERE job_id = :job AND row_no = matches.{})"
    stored = "(SELECT keep FROM collection_rows WHERE collection = :name AND position = -matches.other_row_no)"
    other = (
        f"CASE WHEN other_row_no > 0 THEN {own.format('other_row_no')} ELSE {stored if job.collection else 'TRUE'} END"
    )
    within = "" if job.options["threshold"] is None else "AND distance <= :limit"
    counted = _run(
        "SELECT verdict, count(*) FROM matches WHERE job_id = :job AND verdict <> 'duplicate' "
        f"AND {own.format('row_no')} AND {other} {within} GROUP BY verdict",
        job=job.id,
        name=job.collection,
        limit=job.summary["max_distance"],
    )
    return dict((Counter(dict(counted.all())) + Counter(member=job.summary["spared"].get("member", 0))).most_common())


def _counts(job_id: str, decisions: int) -> dict[str, int]:
    near = "NOT keep AND relation <> 'identical'"
    conditions = {
        "kept": "keep",
        "identical": "relation = 'identical'",
        "near": near,
        "reviewed": "decision IS NOT NULL",
        "confirmed": f"{near} AND decision IS NOT NULL",
    }
    counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions.values())
    found = _run(f"SELECT {counts} FROM members WHERE job_id = :job AND resent IS NULL", job=job_id).one()
    return dict(zip(conditions, found, strict=True)) | {"decisions": decisions}
