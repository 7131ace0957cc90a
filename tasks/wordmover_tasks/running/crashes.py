"""What to do with a shard that keeps killing its process: narrow it down to one row, and leave that out."""

from sqlalchemy import Connection

from wordmover_db import inputs, shards
from wordmover_db.shards import Lease
from wordmover_engine.errors import JobError
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work

# Splitting is harmless, so it starts early. Blaming a row or failing a job must not follow from bad luck.
SPLIT_AFTER = 2
GIVE_UP_AFTER = 6
_PARTS = 16


def narrow_down(work: Work, lease: Lease) -> Store | None:
    """The result that replaces a crashing shard by smaller or safer ones; None if it may just run."""
    span, cause = work.span, lease.error or "its process was lost"
    by_row = work.stage.by_rows
    if by_row and len(rows := work.rows) > 1 and lease.failures >= SPLIT_AFTER:
        size = -(-len(rows) // _PARTS)
        runs = [rows[start : start + size] for start in range(0, len(rows), size)]
        parts = [span._replace(scope=run, seconds=span.seconds / len(runs)) for run in runs]
        return lambda connection: shards.add(connection, lease.job.id, parts, failures=SPLIT_AFTER - 1)
    if lease.failures < GIVE_UP_AFTER:
        return None
    if not by_row or any(work.columns("problem")[0]):
        raise JobError(
            f"stage {span.stage} failed {lease.failures} times ({cause}); if memory ran out, add some and retry"
        )

    def leave_out(connection: Connection) -> None:
        problem = f"this row failed {lease.failures} times: {cause}"
        inputs.set_problem(connection, work.input_table(span.reference), lease.job.id, work.rows.start, problem)
        shards.add(connection, lease.job.id, [span])

    return leave_out
