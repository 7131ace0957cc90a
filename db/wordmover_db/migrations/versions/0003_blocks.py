"""The input as it was given, records of several fields, and the value that decides which row stays.

Earlier jobs have no blocks. Their input is made from their rows when it is asked for.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "blocks",
        sa.Column("job_id", NAME, primary_key=True),
        sa.Column("reference", sa.Boolean(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("first_row", sa.Integer(), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("file", sa.Text()),
        sa.Column("origin", sa.JSON(), nullable=False),
        sa.Column("form", NAME, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE blocks ALTER job_id SET STATISTICS 0")
        op.execute("ALTER TABLE blocks ALTER data SET STORAGE EXTERNAL")  # It is compressed already.
    for table in ("texts", "reference_texts"):
        op.add_column(table, sa.Column("record", sa.Text()))
        op.add_column(table, sa.Column("keep_value", sa.Text()))
    op.add_column("collection_rows", sa.Column("record", sa.Text()))
