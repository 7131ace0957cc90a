"""A score job: a value of each metric for each pair."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.orm import aliased

from wordmover_db.database import Query
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow, by_value
from wordmover_db.schema import InputPair, Score
from wordmover_engine.metrics.table import METRICS
from wordmover_tasks.keywords import FittedKeywords, VectorKeywords
from wordmover_tasks.kinds.kind import FIT, JobKind, Link, Plan, Stage, Store, fitting, in_stages, other_columns
from wordmover_tasks.options import SeveralMetricOptions, VectorOptions
from wordmover_tasks.reading.columns import TWO_TEXTS
from wordmover_tasks.submitting.plan import Extent

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work


class ScoreOptions(SeveralMetricOptions, VectorOptions):
    bare = TWO_TEXTS


class ScoreKeywords(VectorKeywords, FittedKeywords, total=False):
    metrics: Sequence[str]


class ScoreRow(ResultRow):
    """Each metric is a field too, as in `row.wmd`. `reason` says why one is None."""

    __slots__ = ()
    id: str
    reason: str | None

    if TYPE_CHECKING:

        def __getattr__(self, metric: str) -> float | None: ...


def _score(work: Work) -> Store:
    import numpy as np

    from wordmover_engine.metrics.batch import Batch
    from wordmover_engine.metrics.scores import score_pairs, why_undefined
    from wordmover_tasks.stages.statistics import already_cut

    pairs = work.pairs()
    batch, size = Batch(pairs.texts, work.context, already_cut(work, pairs), pairs.vectors), len(work.rows)
    # The table's key is by row, then by metric, and rows go in fastest in that order.
    metrics = sorted(work.options.used_metrics, key=lambda metric: metric.name)
    values = np.stack([score_pairs(batch, m, np.arange(size), size + np.arange(size)) for m in metrics], 1).ravel()
    reasons: list[str | None] = [None] * len(values)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        pair, metric = divmod(place, len(metrics))
        reasons[place] = pairs.problems[pair] or why_undefined(batch, metrics[metric], pair, pair + size)
    row_no = np.repeat(np.arange(work.rows.start, work.rows.stop), len(metrics))
    return work.inserting(Score, row_no=row_no, metric=[m.name for m in metrics] * size, value=values, reason=reasons)


CUT = Stage("cut", in_stages("statistics:cut_pairs"), by_rows=True, uses_statistics=False)
SCORE = Stage("score", _score, by_rows=True)


class ScoreKind(JobKind[ScoreOptions]):
    name, options, row = "score", ScoreOptions, ScoreRow
    input_name = "pairs"
    stages = (CUT, FIT, SCORE)
    is_listed = True
    filters = ("min", "max", "with_input")

    def plan(self, options: ScoreOptions, rows: Extent, reference: Extent) -> Plan:
        fit = fitting(options, 2 * rows.rows, rows, reference)
        return {CUT: rows.runs if fit and not reference.rows else [], FIT: fit, SCORE: rows.runs}

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        return ["id", *job.options["metrics"], "reason"]

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        scores = {metric: aliased(Score) for metric in job.options["metrics"]}
        reasons = {f"reason {number}" if number else "reason": each for number, each in enumerate(scores.values())}
        query = sql.select(
            InputPair.id,
            *(score.value.label(metric) for metric, score in scores.items()),
            *(score.reason.label(name) for name, score in reasons.items()),
        )
        for metric, score in scores.items():
            query = query.join_from(
                InputPair, score, sql.and_(score.row_no == InputPair.row_no, score.metric == metric)
            )
        query = filters.narrow(query, InputPair.id, scores[filters.metric or next(iter(scores))].value)
        found = paging.one_each(query, [InputPair, *scores.values()], ScoreRow)
        for row in found.rows if len(scores) > 1 else ():
            row["reason"] = "; ".join(dict.fromkeys(filter(None, map(row.pop, reasons)))) or None
        return found

    def ranking(self, job: JobRecord, metric: str | None, alike_first: bool) -> Query:
        name = metric or job.options["metrics"][0]
        ranked = by_value(Score.row_no, Score.value, falling=METRICS[name].is_similarity == alike_first)
        return ranked.filter_by(job_id=job.id, metric=name)

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        return [Link(name, name) for name in other_columns(job.layout)] if filters.with_input else []


KIND = ScoreKind()
