"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
JOB_TABLES = (
    "pairs",
    "texts",
    "reference_texts",
    "scores",
    "members",
    "clusters",
    "matches",
    "neighbours",
    "cells",
    "passages",
)


def upgrade() -> None:
    op.create_table(
        "artifacts",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "name", "part"),
    )
    op.create_table(
        "cells",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("column_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no", "column_no"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "clusters",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("cluster", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kept_row_no", sa.Integer(), nullable=False),
        sa.Column("kept_id", sa.Text(), nullable=False),
        sa.Column("duplicates", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "cluster"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_clusters_doubt", "clusters", ["job_id", "confidence", "cluster"], unique=False)
    op.create_table(
        "collection_rows",
        sa.Column("collection", NAME, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("extra", sa.Text(), nullable=True),
        sa.Column("group_key", sa.Text(), nullable=True),
        sa.Column("time", sa.Double(), nullable=True),
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("keep", sa.Boolean(), nullable=False),
        sa.Column("duplicate_of", sa.Text(), nullable=True),
        sa.Column("distance", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("collection", "position"),
    )
    op.create_index("ix_collection_rows_id", "collection_rows", ["collection", "id"], unique=True)
    op.create_table(
        "collection_segments",
        sa.Column("collection", NAME, nullable=False),
        sa.Column("first_position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("collection", "first_position"),
    )
    op.create_table(
        "collections",
        sa.Column("name", NAME, nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("model_fingerprint", NAME, nullable=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("last_position", sa.Integer(), nullable=False),
        sa.Column("holder", NAME, nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", NAME, nullable=False),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("status", NAME, nullable=False),
        sa.Column("stage", NAME, nullable=True),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("layout", sa.JSON(), nullable=False),
        sa.Column("model", NAME, nullable=False),
        sa.Column("model_fingerprint", NAME, nullable=True),
        sa.Column("collection", NAME, nullable=True),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("reference_count", sa.Integer(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("runner", NAME, nullable=True),
        sa.Column("served_at", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_jobs_created_at"), "jobs", ["created_at"], unique=False)
    op.create_index(op.f("ix_jobs_status"), "jobs", ["status"], unique=False)
    op.create_table(
        "matches",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("other_row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("distance", sa.Double(), nullable=False),
        sa.Column("verdict", NAME, nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "row_no", "other_row_no"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "members",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("keep", sa.Boolean(), nullable=False),
        sa.Column("duplicate_of", sa.Text(), nullable=True),
        sa.Column("distance", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_members_dropped",
        "members",
        ["job_id", "cluster"],
        unique=False,
        sqlite_where=sa.text("duplicate_of IS NOT NULL"),
        postgresql_where=sa.text("duplicate_of IS NOT NULL"),
    )
    op.create_table(
        "models",
        sa.Column("name", NAME, nullable=False),
        sa.Column("fingerprint", NAME, nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "neighbours",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("rank", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("reference_row_no", sa.Integer(), nullable=True),
        sa.Column("distance", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no", "rank"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pairs",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("text_a", sa.Text(), nullable=False),
        sa.Column("text_b", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "row_no"),
    )
    op.create_table(
        "passages",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("side", sa.Text(), nullable=True),
        sa.Column("start", sa.Integer(), nullable=True),
        sa.Column("stop", sa.Integer(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("match_start", sa.Integer(), nullable=True),
        sa.Column("match_stop", sa.Integer(), nullable=True),
        sa.Column("match_text", sa.Text(), nullable=True),
        sa.Column("distance", sa.Double(), nullable=True),
        sa.Column("mutual", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "row_no", "position"),
    )
    op.create_table(
        "reference_texts",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("extra", sa.Text(), nullable=True),
        sa.Column("group_key", sa.Text(), nullable=True),
        sa.Column("time", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no"),
    )
    op.create_table(
        "reviews",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("other_row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("duplicate", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "row_no", "other_row_no"),
    )
    op.create_table(
        "scores",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("metric", NAME, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no", "metric"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "shards",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("stage", NAME, nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("reference", sa.Boolean(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("work", sa.Double(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("worker", NAME, nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_shards_open", "shards", ["job_id", "done", "stage"], unique=False)
    op.create_table(
        "texts",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("row_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("extra", sa.Text(), nullable=True),
        sa.Column("group_key", sa.Text(), nullable=True),
        sa.Column("time", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "row_no"),
    )
    op.create_table(
        "workers",
        sa.Column("id", NAME, nullable=False),
        sa.Column("processes", sa.Integer(), nullable=False),
        sa.Column("models", sa.JSON(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    if op.get_context().dialect.name == "postgresql":
        # Statistics would tell the planner that a job or collection newer than them has no rows.
        for table in JOB_TABLES:
            op.execute(f"ALTER TABLE {table} ALTER job_id SET STATISTICS 0")
        op.execute("ALTER TABLE collection_rows ALTER collection SET STATISTICS 0")
        # Compressing these arrays would cost more time than making them.
        op.execute("ALTER TABLE artifacts ALTER data SET STORAGE EXTERNAL")
