"""Precision and recall of the dedup rule at each threshold, from labelled pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordmover_engine.dedup.pairwise import judge_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.reports import Calibration, CalibrationPoint


def calibrate(pairs: Sequence[tuple[str, str, bool]], rule: Rule, precision: float, context: Context) -> Calibration:
    """Recommends the setting with most recall at the wanted precision, or else the most precise one."""
    metric = rule.metric
    # No similarity is below 0, and no WMD above 2. Similarities that matter lie closer together.
    loosest, step = (0.0, 0.02) if metric.is_similarity else (2.0, 0.05)
    judged = judge_pairs([(a, b) for a, b, _ in pairs], replace(rule, threshold=loosest), context)
    labels = np.array([label for *_, label in pairs])
    distances = np.array([pair.distance if pair else np.inf for pair in judged])
    passes = np.array([bool(pair and pair.verdict.duplicate) for pair in judged])

    points = []
    for guards in (True, False):
        for limit in np.arange(0, 1.001, step).round(2).tolist():
            merged = (distances <= limit) & (passes | (not guards))
            if merged.any():
                threshold = metric.as_distance(limit)
                points.append(
                    CalibrationPoint(
                        threshold, guards, float(labels[merged].mean()), float(merged[labels].mean()), int(merged.sum())
                    )
                )
    # A handful of merges is no evidence of precision.
    supported = [point for point in points if point.merged >= min(10, labels.sum() / 4)] or points
    reaching = [point for point in supported if point.precision >= precision]
    best = max(reaching, key=lambda p: (p.recall, p.precision), default=None) or max(
        supported, key=lambda p: (p.precision, p.recall), default=None
    )
    return Calibration(metric.name, len(pairs), int(labels.sum()), points, best, bool(reaching))
