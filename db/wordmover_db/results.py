"""Pages of result rows. A page continues after a row number, so the last costs no more than the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query, Row, unindexed

Only = Literal["kept", "dropped", "spared"]


class ResultRow(dict[str, Any]):
    """A row of results. `row.id` is `row["id"]`; a subclass declares the fields of its kind of job."""

    __slots__ = ()

    @classmethod
    def fields(cls) -> list[str]:
        return list(cls.__annotations__)

    if not TYPE_CHECKING:  # So that a misspelt field is an error for a type checker.

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(name) from None


@dataclass(frozen=True)
class Filters:
    """`min` and `max` bound `metric` in a score job (by default its first), else the distance."""

    id: str | None = None
    metric: str | None = None
    min: float | None = None
    max: float | None = None
    cluster: int | None = None
    only: Only | None = None
    file: str | None = None
    with_input: bool = False

    def narrow(self, query: Query, row_id: Any, value: Any) -> Query:
        if self.id is not None:
            query = query.where(row_id == self.id)
        if self.min is not None:
            query = query.where(value >= self.min)
        if self.max is not None:
            query = query.where(value <= self.max)
        return query


class Found(NamedTuple):
    """Results, with the number of each one's input row, and the signed number of the row that it points to.

    `next` is the row number after which the following page starts, or None on the last.
    """

    rows: Sequence[dict[str, Any]]
    numbers: Sequence[int]
    next: int | None
    others: Sequence[int | None] = ()


@dataclass(frozen=True)
class Paging:
    """A request for the results of up to `limit` input rows, among those `after` one number and up to the `last`."""

    connection: Connection
    job_id: str
    after: int
    last: int
    limit: int
    # Of those, just these.
    chosen: Sequence[int] | None = None

    def _bounds(self, tables: Sequence[Any], after: int, size: int) -> list[sql.ColumnElement[bool]]:
        """On every table, so that no page scans a whole job."""
        if self.chosen is not None:
            return [sql.and_(t.job_id == self.job_id, t.row_no.in_(self.chosen)) for t in tables]
        stop = min(after + size, self.last)
        return [sql.and_(t.job_id == self.job_id, t.row_no > after, t.row_no <= stop) for t in tables]

    def _in_order(self, *key: Any) -> list[Any]:
        is_scattered = self.chosen is not None
        return [unindexed(column) if is_scattered and column.key == "row_no" else column for column in key]

    def one_each(self, query: Query, tables: Sequence[Any], row_type: type[ResultRow], other: Any = None) -> Found:
        """For tables that are joined on the row number, and have at most one row for each."""
        number, rows = tables[0].row_no, list[Row]()
        asked, after, size = (
            _with_numbers(query, number, other).order_by(*self._in_order(number)),
            self.after,
            self.limit,
        )
        while len(rows) < self.limit and after < self.last:
            within = asked.where(*self._bounds(tables, after, size)).limit(self.limit - len(rows))
            rows += self.connection.execute(within).all()
            after, size = after + size, min(2 * size, self.last)
        found = _found(query, rows, row_type, other, None)
        is_last = len(rows) < self.limit or found.numbers[-1] == self.last
        return found._replace(next=None if is_last else found.numbers[-1])

    def many_each(self, query: Query, inputs: Any, table: Any, row_type: type[ResultRow], other: Any = None) -> Found:
        """For a table that has any number of rows for each of the input's."""
        rows, following = self.rows_of(_with_numbers(query, table.row_no, other), inputs, table)
        return _found(query, rows, row_type, other, following)

    def rows_of(self, query: Query, inputs: Any, table: Any) -> tuple[Sequence[Row], int | None]:
        """The same as the database gives it, with `next`."""
        query = query.join_from(table, inputs, inputs.row_no == table.row_no).order_by(
            *self._in_order(*table.__table__.primary_key)
        )
        rows = self.connection.execute(query.where(*self._bounds((inputs, table), self.after, self.limit))).all()
        return rows, self.after + self.limit if self.after + self.limit < self.last else None


def _with_numbers(query: Query, number: Any, other: Any) -> Query:
    return query.add_columns(*([] if other is None else [other]), number)


def _found(query: Query, rows: Sequence[Row], row_type: type[ResultRow], other: Any, following: int | None) -> Found:
    """The numbers stand after the query's own columns. Tuples are far quicker to read than the database's rows."""
    names, cells = query.selected_columns.keys(), [row[:] for row in rows]
    results = [row_type(zip(names, row, strict=False)) for row in cells] if names else []
    return Found(results, [row[-1] for row in cells], following, () if other is None else [row[-2] for row in cells])


def renamed(names: Sequence[str], fields: Sequence[str]) -> list[str]:
    """An input column that has a result field's name is carried as input_NAME."""
    taken, own, found = set(fields), set(names), []
    for name in names:
        if name in taken:
            while name in taken or name in own:
                name = f"input_{name}"
        taken.add(name)
        found.append(name)
    return found


def by_value(number: Any, value: Any, falling: bool) -> Query:
    """Row numbers. Rows without a value come last."""
    return sql.select(number).order_by((value.desc() if falling else value).nulls_last(), number)
