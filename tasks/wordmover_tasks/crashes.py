"""What to do with a shard that keeps killing its process: narrow it down to one row, and leave that out."""

from sqlalchemy import Connection

from wordmover_db import inputs, shards
from wordmover_db.shards import Lease
from wordmover_engine.errors import JobError
from wordmover_tasks.stages import ROW_STAGES
from wordmover_tasks.work import Store, Work

# Splitting is harmless, so it starts early. Blaming a row or failing a job must not follow from bad luck.
SPLIT_AFTER = 2
GIVE_UP_AFTER = 6
_PARTS = 16


def narrow_down(work: Work, lease: Lease) -> Store | None:
    """The result that replaces a crashing shard by smaller or safer ones; None if it may just run."""
    span, cause = lease.span, lease.error or "its process was lost"
    by_row = span.stage in ROW_STAGES
    if by_row and span.stop - span.start > 1 and lease.failures >= SPLIT_AFTER:
        size = -(-(span.stop - span.start) // _PARTS)
        starts = range(span.start, span.stop, size)
        parts = [
            span._replace(start=start, stop=min(start + size, span.stop), work=span.work / len(starts))
            for start in starts
        ]
        return lambda connection: shards.add(connection, lease.job.id, parts, failures=SPLIT_AFTER - 1)
    if lease.failures < GIVE_UP_AFTER:
        return None
    if not by_row or any(work.columns("problem")[0]):
        raise JobError(
            f"stage {span.stage} failed {lease.failures} times ({cause}); if memory ran out, add some and retry"
        )

    def leave_out(connection: Connection) -> None:
        problem = f"this row failed {lease.failures} times: {cause}"
        inputs.set_problem(connection, work.table(span.reference), lease.job.id, span.start, problem)
        shards.add(connection, lease.job.id, [span])

    return leave_out
