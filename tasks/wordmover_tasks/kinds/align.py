"""An align job: for each passage of a pair of long texts, the nearest one on the other side."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import sqlalchemy as sql
from pydantic import Field

from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_db.schema import InputPair, Passage
from wordmover_engine.text.splitting import Unit
from wordmover_tasks import limits
from wordmover_tasks.keywords import OneMetricKeywords
from wordmover_tasks.kinds.kind import FIT, JobKind, Plan, Stage, Store, fitting
from wordmover_tasks.options import JobOptions, OneMetricOptions
from wordmover_tasks.reading.columns import TWO_TEXTS
from wordmover_tasks.reading.rows import Rows
from wordmover_tasks.submitting.plan import Extent

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work

# Of two news articles.
_USUAL_PASSAGES = 50


class AlignOptions(OneMetricOptions, JobOptions):
    bare = TWO_TEXTS

    unit: Unit = Field("sentence", description="The passages to match.")


class AlignKeywords(OneMetricKeywords, total=False):
    unit: Unit


class AlignRow(ResultRow):
    """Spans count characters. A pair without any passage has one row, with nothing but its id."""

    __slots__ = ()
    id: str
    side: Literal["a", "b"] | None
    start: int | None
    stop: int | None
    text: str | None
    match_start: int | None
    match_stop: int | None
    match_text: str | None
    distance: float | None
    mutual: bool


_OF_A_PASSAGE = [name for name in AlignRow.fields() if name != "id"]


def _align(work: Work) -> Store:
    from wordmover_engine.passages import match_passages

    options, texts, size = work.options_as(AlignOptions), work.pairs().texts, len(work.rows)
    rows: list[dict[str, Any]] = []
    for row, text_a, text_b in zip(work.rows, texts[:size], texts[size:], strict=True):
        matches = match_passages(text_a, text_b, options.unit, options.used_metrics[0], work.context)
        found = list(map(dict, matches)) or [{"mutual": False}]
        rows += [each | {"row_no": row, "position": position} for position, each in enumerate(found, 1)]
    names = ("row_no", "position", *_OF_A_PASSAGE)
    return work.inserting(Passage, **{name: [row.get(name) for row in rows] for name in names})


ALIGN = Stage("align", _align, by_rows=True)


class AlignKind(JobKind[AlignOptions]):
    name, options, row = "align", AlignOptions, AlignRow
    input_name = "pairs"
    stages = (FIT, ALIGN)
    is_listed = True
    one_result_for_each_row = False

    def check_rows(self, options: AlignOptions, rows: Rows, so_far: Extent) -> None:
        super().check_rows(options, rows, so_far)
        if not so_far.is_reference:
            for row, text_a, text_b in zip(rows.numbers, *rows.texts, strict=True):
                limits.check_alignable(text_a, text_b, options.unit, f"the texts of row {row}")

    def plan(self, options: AlignOptions, rows: Extent, reference: Extent) -> Plan:
        return {FIT: fitting(options, 2 * rows.rows, rows, reference), ALIGN: rows.runs}

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        query = sql.select(InputPair.id, *(getattr(Passage, name) for name in _OF_A_PASSAGE))
        fewer = replace(paging, limit=max(paging.limit // _USUAL_PASSAGES, 1))
        return fewer.many_each(filters.narrow(query, InputPair.id, Passage.distance), InputPair, Passage, AlignRow)


KIND = AlignKind()
