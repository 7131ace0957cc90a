"""Arrays are stored in pieces, since neither database takes a value of a gigabyte. A stored one is its own piece 0."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

KEYS = {"artifacts": ["job_id", "name", "part"], "collection_segments": ["collection", "first_position"]}


def upgrade() -> None:
    for table, key in KEYS.items():
        op.add_column(table, sa.Column("piece", sa.Integer(), nullable=False, server_default="0"))
        if op.get_bind().dialect.name == "postgresql":
            op.drop_constraint(f"{table}_pkey", table)
            op.create_primary_key(f"{table}_pkey", table, [*key, "piece"])
            continue
        # SQLite cannot change a key in place.
        old = sa.Table(table, sa.MetaData(), autoload_with=op.get_bind())
        columns = [sa.Column(column.name, column.type, nullable=False) for column in old.columns]
        op.rename_table(table, "former")
        op.create_table(table, *columns, sa.PrimaryKeyConstraint(*key, "piece"))
        op.execute(f"INSERT INTO {table} SELECT * FROM former")
        op.drop_table("former")
