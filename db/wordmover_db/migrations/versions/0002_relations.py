"""Relations, and each kept row's number of duplicates.

A collection's arrays stay as they are: the first batch that reads them prepares them anew.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("matches", sa.Column("relation", NAME))
    op.add_column("matches", sa.Column("covers", sa.Integer()))
    for table, owner in (("members", "job_id"), ("collection_rows", "collection")):
        op.add_column(table, sa.Column("relation", NAME))
        op.add_column(table, sa.Column("duplicates", sa.Integer()))
        # Near duplicates were only known to tell of one thing, which is the weakest relation.
        op.execute(
            f"UPDATE {table} SET duplicates = CASE WHEN keep THEN 0 END, relation = CASE "
            "WHEN keep THEN NULL WHEN reason = 'identical text' THEN 'identical' ELSE 'overlap' END"
        )
        op.execute(
            f"UPDATE {table} SET duplicates = dropped.size FROM "
            f"(SELECT {owner} AS owner, cluster AS number, count(*) AS size FROM {table} WHERE NOT keep GROUP BY 1, 2) "
            f"AS dropped WHERE keep AND {owner} = dropped.owner AND cluster = dropped.number"
        )
