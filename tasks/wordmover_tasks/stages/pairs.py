"""The stages that work on a range of pairs."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from wordmover_db.schema import Passage, Score
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.scores import score_pairs, why_undefined
from wordmover_engine.passages import match_passages
from wordmover_engine.text.tokens import Tokens
from wordmover_tasks.options import AlignOptions
from wordmover_tasks.work import Store, Work, inserting, nullable

CUT = "cut"


def _read(work: Work) -> tuple[list[str], tuple[str | None, ...]]:
    """All first texts, then all second ones, blank where the row has a problem; and those problems."""
    first, second, problems = work.columns("text_a", "text_b", "problem")
    texts = [*first, *second]
    return ["" if problem else text for text, problem in zip(texts, problems * 2, strict=True)] if any(
        problems
    ) else texts, problems


def cut(work: Work) -> Store:
    """Statistics need every text's words before any score does. Cutting them here is parallel, and done once."""
    return work.saving(CUT, Batch(_read(work)[0], work.context).tokens.to_arrays())


def score(work: Work) -> Store:
    texts, problems = _read(work)
    stored = map(Tokens.from_arrays, work.artifacts(CUT, work.span.start) if work.context.statistics else ())
    # After a crash, either stage may have been split, or have left a row out.
    fitting = [tokens for tokens in stored if len(tokens.starts) == len(texts) + 1 and not any(problems)]
    batch, size = Batch(texts, work.context, fitting[0] if fitting else None), len(problems)
    left = np.arange(size)
    by_metric = []
    for metric in sorted(work.options.used_metrics):
        values = score_pairs(batch, metric, left, left + size)
        reasons: list[str | None] = [None] * size
        for pair in np.flatnonzero(np.isnan(values)).tolist():
            reasons[pair] = problems[pair] or why_undefined(batch, metric, pair, pair + size)
        rows = range(work.span.start, work.span.stop)
        by_metric.append(zip(repeat(work.job.id), rows, repeat(metric), nullable(values), reasons))
    return inserting(Score, [score for scores in zip(*by_metric, strict=True) for score in scores])


def align(work: Work) -> Store:
    options = work.options_as(AlignOptions)
    texts, problems = _read(work)
    rows: list[tuple[Any, ...]] = []
    for row, (text_a, text_b) in enumerate(
        zip(texts[: len(problems)], texts[len(problems) :], strict=True), work.span.start
    ):
        # A pair without any passage still gets its row.
        matches: Sequence[tuple[Any, ...]] = match_passages(
            text_a, text_b, options.unit, options.metric, work.context
        ) or [(*[None] * 8, False)]
        rows += [(work.job.id, row, position, *match) for position, match in enumerate(matches, 1)]
    return inserting(Passage, rows)
