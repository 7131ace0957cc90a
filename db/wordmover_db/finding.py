"""Finding a job's rows by their text, whatever its case, spacing or form of characters."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query
from wordmover_db.inputs import among, whole
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.schema import InputText, Member
from wordmover_engine.text.normalise import fold

_GAPS = " \t\r\n\f\u00a0\u00ad\u2002\u2003\u2009\u200b\u2028\u202f\u2060\u3000\ufeff"
_SIFTED_BY = 12


@dataclass(frozen=True)
class FoundRow:
    """A row of a dedup job, and what became of it."""

    row: int
    id: str
    text: str
    cluster: int
    keep: bool
    duplicate_of: str | None
    duplicates: int | None
    reason: str | None
    resent: bool


@cache
def _by_folded_form() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for char in filter(str.isprintable, map(chr, range(0x21, 0x10000))):
        forms[fold(char)].append(char)
    return dict(forms)


def _forms_in(search: str) -> list[list[str]]:
    chars = (char for char in unicodedata.normalize("NFC", search) if char not in _GAPS and char.isprintable())
    return [sorted({char, *_by_folded_form().get(fold(char), ())}) for char in chars]


def pattern_of(search: str) -> str:
    """In the syntax that Python and PostgreSQL share."""
    return f"(?:{'|'.join(_GAPS)})*".join(f"(?:{'|'.join(map(re.escape, forms))})" for forms in _forms_in(search))


def rows_with(connection: Connection, job: JobRecord, search: str) -> Query:
    """The numbers of the rows that have these words, or this id."""
    text, sieve = whole(InputText), []
    if connection.dialect.name == "sqlite":  # There a pattern calls Python for each row, and GLOB does not.
        classes = [f"[{''.join(forms)}]" for forms in _forms_in(search) if not {*"]^-"} & {*forms}]
        sieve = [text.op("GLOB", is_comparison=True)("*".join(["", *classes[:_SIFTED_BY], ""]))]
    found = sql.and_(*sieve, text.regexp_match(pattern_of(search))) | (InputText.id == search.strip())
    return sql.select(InputText.row_no).where(InputText.job_id == job.id, found)


def find(connection: Connection, job: JobRecord, search: str | None, after: int, limit: int) -> list[FoundRow]:
    numbers = list(range(after + 1, min(after + limit, job.row_count) + 1))
    if search:
        query = (
            rows_with(connection, job, search).where(InputText.row_no > after).order_by(InputText.row_no).limit(limit)
        )
        numbers = list(connection.scalars(query))
    ids, texts = (rows_by_number(connection, job, numbers, column) for column in ("id", "text"))
    fates = sql.select(Member.row_no, Member.cluster, Member.keep, Member.duplicate_of, Member.duplicates)
    fates = fates.add_columns(Member.reason, Member.resent.is_not(None)).filter_by(job_id=job.id)
    return [
        FoundRow(row, ids[row], texts[row], *fate)
        for row, *fate in sorted(among(connection, fates, Member.row_no, numbers), key=itemgetter(0))
    ]
