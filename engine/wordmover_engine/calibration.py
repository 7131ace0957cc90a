"""Precision and recall of the dedup rule at each threshold, from labelled pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordmover_engine.dedup.pairwise import judge_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.reports import Calibration, Operating


def calibrate(pairs: Sequence[tuple[str, str, bool]], rule: Rule, precision: float, context: Context) -> Calibration:
    """Recommends the setting with most recall at the wanted precision, or else the most precise one."""
    judged = judge_pairs(
        [pair[:2] for pair in pairs], replace(rule, threshold=2.0 if rule.metric == "wmd" else 0.0), context
    )
    labels = np.array([label for *_, label in pairs])
    distances = np.array([pair.distance if pair else np.inf for pair in judged])
    passes = np.array([bool(pair and pair.verdict.duplicate) for pair in judged])

    points = []
    for guards in (True, False):
        for limit in np.arange(0, 1.001, 0.05 if rule.metric == "wmd" else 0.02).round(2).tolist():
            merged = (distances <= limit) & (passes | (not guards))
            if merged.any():
                threshold = limit if rule.metric == "wmd" else round(1 - limit, 2)
                points.append(
                    Operating(
                        threshold, guards, float(labels[merged].mean()), float(merged[labels].mean()), int(merged.sum())
                    )
                )
    # A handful of merges is no evidence of precision.
    supported = [point for point in points if point.merged >= min(10, labels.sum() / 4)] or points
    reaching = [point for point in supported if point.precision >= precision]
    best = max(reaching, key=lambda p: (p.recall, p.precision), default=None) or max(
        supported, key=lambda p: (p.precision, p.recall), default=None
    )
    return Calibration(rule.metric, len(pairs), int(labels.sum()), points, best, bool(reaching))
