"""Building on what an earlier job stored: its statistics, or its matches."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection

from wordmover_db import inputs, jobs, shards
from wordmover_db.database import Database
from wordmover_db.schema import (
    PREPARED,
    PREPARED_REFERENCE,
    Artifact,
    Base,
    InputBlock,
    InputText,
    Match,
    ReferenceText,
)
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.names import is_fitted, needs_corpus
from wordmover_tasks.options import DedupOptions, FittedOptions, TextOptions, parse
from wordmover_tasks.plan import Extent, plan

STATISTICS = "statistics"


def check_statistics(connection: Connection, options: FittedOptions) -> str:
    """The job whose statistics the options ask for, if they serve the options' metrics."""
    source = jobs.get(connection, options.statistics_from or "")
    fitted = [
        metric for metric in source.options.get("metrics", [source.options.get("metric", "")]) if is_fitted(metric)
    ]
    if not inputs.artifact_parts(connection, source.id, STATISTICS):
        raise InputError(f"job {source.id} has no statistics: it fitted none, or has not done so yet")
    for metric in filter(needs_corpus, options.used_metrics):
        topics_suffice = metric.endswith(("_cosine", "_euclidean")) and any(name[:4] == metric[:4] for name in fitted)
        if metric not in fitted and not topics_suffice:
            raise InputError(f"job {source.id} fitted statistics for {', '.join(fitted)}, not for {metric}")
    for name in TextOptions.model_fields:
        if source.options[name] != getattr(options, name):
            raise InputError(f"job {source.id} was run with another {name}; its statistics do not apply")
    return source.id


def copy_statistics(connection: Connection, options: FittedOptions, job_id: str) -> None:
    source = check_statistics(connection, options)
    jobs.copy_rows(connection, Artifact, source, job_id, name=STATISTICS)
    jobs.update(connection, job_id, model_fingerprint=jobs.get(connection, source).model_fingerprint)


def recut(database: Database, source_id: str, changes: dict[str, Any], job_id: str, **columns: Any) -> None:
    """A new job with the rows of a finished one. For a stricter threshold alone, its matches serve too."""
    with database.write() as connection:
        source = jobs.get(connection, source_id)
        if source.kind != "dedup" or source.status != "succeeded" or source.collection or not source.row_count:
            raise InputError(
                f"only a finished dedup job with rows and no collection can be re-cut, and {source_id} is none"
            )
        options = parse(DedupOptions, source.options | changes)
        if "threshold" in changes and options.rule().limit(1.0) > source.summary["max_distance"]:
            raise InputError(
                f"job {source_id} has no matches beyond its threshold; choose a stricter one, or run dedup again"
            )
        rows = Extent([], source.row_count, size=inputs.text_size(connection, source_id))
        spans = plan(options, rows, Extent([], source.reference_count))
        reused: list[tuple[type[Base], dict[str, str]]]
        if source.options.get("match") == options.match:
            spans, reused = spans[-1:], [(Artifact, {}), (Match, {})]
        else:
            reused = [(Artifact, {"name": name}) for name in (PREPARED, PREPARED_REFERENCE)]
        same = ("kind", "label", "layout", "model", "model_fingerprint", "row_count", "reference_count")
        copied = {name: value for name, value in asdict(source).items() if name in same}
        jobs.add(connection, job_id, stage=spans[0].stage, options=options.model_dump(mode="json"), **copied, **columns)
        reused += [(InputBlock, {}), (InputText, {}), (ReferenceText, {})]
        for model, conditions in reused:
            jobs.copy_rows(connection, model, source_id, job_id, **conditions)
        shards.add(connection, job_id, spans)
