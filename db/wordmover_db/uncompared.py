"""What a dedup job may have lost in the columns that it did not compare."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from wordmover_db.inputs import in_chunks
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number


class Differences(NamedTuple):
    """How many dropped rows differ from their kept row in such a column: in all, and for each in the layout's order."""

    differing_rows: int
    by_column: list[int]


def differences(connection: Connection, job: JobRecord, kept_for: Mapping[int, int]) -> Differences:
    names, rows, by_column = job.layout.get("uncompared", []), 0, Counter[str]()
    for chunk in in_chunks(kept_for if names else ()):
        extras = rows_by_number(connection, job, {*chunk, *map(kept_for.__getitem__, chunk)}, "extra")
        # A kept row may have left its collection since.
        for row in (row for row in chunk if extras[row] != extras.get(kept_for[row], extras[row])):
            dropped, kept = (json.loads(extras[number] or "{}") for number in (row, kept_for[row]))
            # Another file need not have the column.
            shared = (name for name in names if kept_for[row] > 0 or name in kept)
            differing = [name for name in shared if dropped.get(name) != kept.get(name)]
            by_column.update(differing)
            rows += bool(differing)
    return Differences(rows, [by_column[name] for name in names])
