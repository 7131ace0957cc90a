"""A matrix job: a value for every pair of a small corpus."""

from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow, renamed
from wordmover_db.schema import Cell, InputText
from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.keywords import OneMetricKeywords, VectorKeywords
from wordmover_tasks.kinds.kind import FIT, PREPARE, JobKind, Plan, Stage, Store, fitting
from wordmover_tasks.options import OneMetricOptions, VectorOptions
from wordmover_tasks.reading.rows import Rows
from wordmover_tasks.submitting.plan import Extent, all_pairs_seconds, parts

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work

# Each has up to a thousand cells.
_MOST_ROWS_A_PAGE = 100


class MatrixOptions(OneMetricOptions, VectorOptions):
    pass


class MatrixKeywords(OneMetricKeywords, VectorKeywords, total=False):
    pass


class MatrixRow(ResultRow):
    """It also has a value under the id of each row."""

    __slots__ = ()
    id: str


def _matrix(work: Work) -> Store:
    """Every metric is symmetric, so a shard computes some rows of one triangle and stores both."""
    import numpy as np

    from wordmover_engine.metrics.scores import score_pairs
    from wordmover_tasks.stages.prepare import prepared_batch

    left, right = np.tril_indices(work.job.row_count)
    mine = left % work.part.among == work.part.number
    left, right = left[mine], right[mine]
    values = score_pairs(prepared_batch(work), work.options.used_metrics[0], left, right)
    mirrored = left != right
    rows, columns = np.concatenate([left, right[mirrored]]) + 1, np.concatenate([right, left[mirrored]]) + 1
    order = np.lexsort((columns, rows))
    values = np.concatenate([values, values[mirrored]])
    return work.inserting(Cell, row_no=rows[order], column_no=columns[order], value=values[order])


MATRIX = Stage("matrix", _matrix)


class MatrixKind(JobKind[MatrixOptions]):
    name, options, row = "matrix", MatrixOptions, MatrixRow
    input_name = "corpus"
    stages = (FIT, PREPARE, MATRIX)
    filters, names_files = (), False

    def check_rows(self, options: MatrixOptions, rows: Rows, so_far: Extent) -> None:
        if so_far.rows > limits.MATRIX_ROWS:
            raise InputError(f"a matrix takes at most {limits.MATRIX_ROWS:,} texts; for more, use search or dedup")
        super().check_rows(options, rows, so_far)

    def plan(self, options: MatrixOptions, rows: Extent, reference: Extent) -> Plan:
        seconds = all_pairs_seconds(options.used_metrics[0], rows, rows) / 2
        return {
            FIT: fitting(options, rows.rows, rows, reference),
            PREPARE: rows.runs,
            MATRIX: parts(seconds, rows.rows),
        }

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        ids = sql.select(InputText.id).where(InputText.job_id == job.id).order_by(InputText.row_no)
        return ["id", *renamed(list(connection.scalars(ids)), ["id"])]

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        query = filters.narrow(sql.select(InputText.id, Cell.value, Cell.row_no), InputText.id, Cell.value)
        cells, following = replace(paging, limit=min(paging.limit, _MOST_ROWS_A_PAGE)).rows_of(query, InputText, Cell)
        names, rows, numbers = self.fields(paging.connection, job, filters), [], []
        for number, group in groupby(cells, lambda cell: cell.row_no):
            line = list(group)
            rows.append(MatrixRow(zip(names, [line[0].id, *(cell.value for cell in line)], strict=True)))
            numbers.append(number)
        return Found(rows, numbers, following)


KIND = MatrixKind()
