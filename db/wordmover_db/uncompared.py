"""What a dedup job may have lost in the columns that it did not compare."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from wordmover_db.inputs import in_chunks
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number


def differences(connection: Connection, job: JobRecord, kept_for: Mapping[int, int]) -> dict[str, Any]:
    """For the summary: how many dropped rows differ from their kept row in such a column, in all and by column."""
    names, rows, by_column = job.layout.get("uncompared"), 0, Counter[str]()
    if not names:
        return {}
    for chunk in in_chunks(kept_for):
        extras = rows_by_number(connection, job, {*chunk, *map(kept_for.__getitem__, chunk)}, "extra")
        for row in (row for row in chunk if extras[row] != extras[kept_for[row]]):
            dropped, kept = (json.loads(extras[number] or "{}") for number in (row, kept_for[row]))
            # Another file need not have the column.
            shared = (name for name in names if kept_for[row] > 0 or name in kept)
            differing = [name for name in shared if dropped.get(name) != kept.get(name)]
            by_column.update(differing)
            rows += bool(differing)
    return {"differ_elsewhere": rows, "differing_columns": dict(by_column.most_common(10))}
