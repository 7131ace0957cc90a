"""Relations, and each kept row's number of duplicates.

A collection's arrays stay as they are: the first batch that reads them prepares them anew.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
UNFINISHED = "SELECT id FROM jobs WHERE kind = 'dedup' AND status != 'succeeded'"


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
    _judge_unfinished_jobs_again()


def _judge_unfinished_jobs_again() -> None:
    """So that no job mixes old and new verdicts. A re-cut has no match stage, and gets one."""
    op.execute(f"DELETE FROM matches WHERE job_id IN ({UNFINISHED})")
    op.execute(f"DELETE FROM artifacts WHERE name NOT LIKE 'prepared%' AND job_id IN ({UNFINISHED})")
    op.execute(
        "INSERT INTO shards (job_id, stage, step, reference, start, stop, work, done, attempt, failures, lease_until) "
        "SELECT job_id, 'match', -1, reference, 0, 1, work, done, 0, 0, 0 FROM shards "
        f"WHERE stage = 'cluster' AND step = 0 AND job_id IN ({UNFINISHED})"
    )
    op.execute(
        "UPDATE shards SET done = false, attempt = attempt + 1, failures = 0, lease_until = 0 "
        f"WHERE stage != 'prepare' AND job_id IN ({UNFINISHED})"
    )
    op.execute(
        "UPDATE jobs SET stage = (SELECT stage FROM shards WHERE job_id = jobs.id AND NOT done ORDER BY step LIMIT 1) "
        "WHERE kind = 'dedup' AND status IN ('queued', 'running')"
    )
