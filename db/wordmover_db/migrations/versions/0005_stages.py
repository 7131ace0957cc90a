"""Dedup has other stages, and a finished job keeps no arrays but its statistics.

An unfinished dedup job starts again from its stored rows, so that none mixes old and new verdicts.
"""

from alembic import op

revision = "0005"
down_revision = "0004"

FINISHED = "SELECT id FROM jobs WHERE status = 'succeeded'"
UNFINISHED = "SELECT id FROM jobs WHERE kind = 'dedup' AND status != 'succeeded'"


def upgrade() -> None:
    for table in ("shards", "artifacts", "matches"):
        op.execute(f"DELETE FROM {table} WHERE job_id IN ({UNFINISHED})")
    op.execute(
        "INSERT INTO shards (job_id, stage, step, reference, start, stop, work, done, attempt, failures, lease_until) "
        f"SELECT id, 'plan', -1, false, 0, 1, 0.01, false, 0, 0, 0 FROM jobs WHERE id IN ({UNFINISHED})"
    )
    op.execute("UPDATE jobs SET stage = 'plan' WHERE kind = 'dedup' AND status IN ('queued', 'running')")
    op.execute(f"DELETE FROM artifacts WHERE name != 'statistics' AND job_id IN ({FINISHED})")
