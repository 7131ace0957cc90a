"""Collections that can be edited and remember their options, leaks, and users' own encoders and vectors.

A collection takes the options of its latest job that still exists. A row whose job is gone counts as added now.
"""

import json
import time
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
DROPPED = sa.column("duplicate_of").is_not(None)
COLLECTIONS = sa.table("collections", sa.column("name"), sa.column("settings", sa.JSON))
ROWS = sa.table("collection_rows", *map(sa.column, ("collection", "position", "job_id", "extra", "added_at")))
JOBS = sa.table(
    "jobs",
    *map(sa.column, ("id", "collection", "status")),
    sa.column("options", sa.JSON),
    sa.column("layout", sa.JSON),
    sa.column("finished_at", sa.DateTime(timezone=True)),
)


def _key() -> list[sa.Column[Any]]:
    row_no = sa.Column("row_no", sa.Integer(), primary_key=True, autoincrement=False)
    return [sa.Column("job_id", NAME, primary_key=True), row_no]


def upgrade() -> None:
    op.create_table(
        "leaks",
        *_key(),
        sa.Column("reference_row_no", sa.Integer()),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("passage", sa.Text()),
        sa.Column("sources", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text()),
    )
    op.create_table("leaking_rows", *_key(), sqlite_with_rowid=False)
    op.create_table(
        "encoders", sa.Column("name", sa.Text(), primary_key=True), sa.Column("pinned", sa.Text(), nullable=False)
    )
    for table in ("leaks", "leaking_rows") if op.get_bind().dialect.name == "postgresql" else ():
        op.execute(f"ALTER TABLE {table} ALTER job_id SET STATISTICS 0")
    for table in ("pairs", "texts", "reference_texts", "collection_rows"):
        op.add_column(table, sa.Column("vector", sa.LargeBinary()))
    for table in ("collections", "collection_segments"):
        op.add_column(table, sa.Column("revision", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("neighbours", sa.Column("found_id", sa.Text()))
    op.add_column("collection_rows", sa.Column("added_at", sa.Double()))
    partial = {"sqlite_where": DROPPED, "postgresql_where": DROPPED}
    op.create_index("ix_collection_rows_dropped", "collection_rows", ["collection", "cluster"], **partial)  # type: ignore[arg-type]
    for name, settings in op.get_bind().execute(sa.select(COLLECTIONS)).all():
        _upgrade_collection(op.get_bind(), name, settings)


def _upgrade_collection(connection: sa.Connection, name: str, settings: dict[str, Any]) -> None:
    own = ROWS.c.collection == name
    finished = sa.select(JOBS).where(JOBS.c.collection == name, JOBS.c.status == "succeeded")
    jobs = connection.execute(finished.order_by(JOBS.c.finished_at)).all()
    ended = {job.id: job.finished_at.replace(tzinfo=job.finished_at.tzinfo or UTC).timestamp() for job in jobs}
    runs = sa.select(ROWS.c.job_id, sa.func.min(ROWS.c.position), sa.func.max(ROWS.c.position)).where(own)
    for job_id, first, last in connection.execute(runs.group_by(ROWS.c.job_id)).all():
        added = sa.update(ROWS).values(added_at=ended.get(job_id, time.time()))
        connection.execute(added.where(own, ROWS.c.position.between(first, last)))
    columns: dict[str, None] = {}
    for extra in connection.scalars(sa.select(ROWS.c.extra).where(own, ROWS.c.extra.is_not(None))):
        columns |= dict.fromkeys(json.loads(extra))
    settings |= {"metric": "wmd", "encoder": None, "vector_column": False, "columns": list(columns)}
    if jobs:
        settings |= {"options": jobs[-1].options, "main": jobs[-1].layout["texts"][0]}
    connection.execute(sa.update(COLLECTIONS).where(COLLECTIONS.c.name == name).values(settings=settings))
