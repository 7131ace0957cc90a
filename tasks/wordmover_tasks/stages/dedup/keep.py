"""The stage that stores the result of each row that is in no cluster with others."""

import numpy as np
from sqlalchemy import Connection

from wordmover_db import inputs, matches
from wordmover_db.database import insert_columns
from wordmover_db.schema import Member
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.copies import blanks_of
from wordmover_tasks.stages.dedup.texts import recalled


def keep_the_rest(work: Work) -> Store:
    job, (numbering, _, resent) = work.job, recalled(work)
    own = range(*(job.row_count * number // work.part.among + 1 for number in (work.part.number, work.part.number + 1)))
    blanks = blanks_of(work)
    with work.database.read() as connection:
        placed = [row for row, *_ in matches.placements(connection, job.id, own)]
        problems = inputs.problems(
            connection, job.id, blanks[slice(*blanks.searchsorted([own.start, own.stop]))].tolist()
        )
    rows = np.arange(own.start, own.stop)
    rows = rows[~(np.isin(rows, placed) | np.isin(rows, resent))]
    notes = {row: problem or "empty text" for row, problem in problems.items()}
    columns = {"row_no": rows.tolist(), "cluster": numbering.clusters_of(rows).tolist()}
    reasons = list(map(notes.get, columns["row_no"])) if notes else None

    def store(connection: Connection) -> None:
        insert_columns(connection, Member, {"job_id": job.id, "keep": True, "duplicates": 0}, **columns, reason=reasons)

    return store
