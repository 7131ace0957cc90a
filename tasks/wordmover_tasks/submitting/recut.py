"""A new dedup job from the stored rows of a finished one."""

from dataclasses import asdict
from typing import Any

from wordmover_db import inputs, jobs, shards
from wordmover_db.database import Database
from wordmover_db.schema import (
    PREPARED,
    PREPARED_REFERENCE,
    Artifact,
    Base,
    InputBlock,
    InputText,
    NearPair,
    ReferenceText,
)
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds.dedup import KIND, DedupOptions
from wordmover_tasks.options import parse
from wordmover_tasks.submitting.plan import Extent


def recut(database: Database, source_id: str, changes: dict[str, Any], job_id: str, **columns: Any) -> None:
    """A new job with the rows of a finished one. For a stricter threshold alone, its matches serve too."""
    with database.write() as connection:
        source = jobs.get(connection, source_id)
        if source.kind != KIND.name or source.status != "succeeded" or source.collection or not source.row_count:
            raise InputError(
                f"only a finished dedup job with rows and no collection can be re-cut, and {source_id} is none"
            )
        options = parse(DedupOptions, source.options | changes)
        if "threshold" in changes and options.rule().max_distance(1.0) > source.summary["max_distance"]:
            raise InputError(
                f"job {source_id} has no matches beyond its threshold; choose a stricter one, or run dedup again"
            )
        rows = Extent([], rows=source.row_count, size=inputs.text_size(connection, source_id))
        spans = KIND.spans(options, rows, Extent([], rows=source.reference_count))
        reused: list[tuple[type[Base], dict[str, str]]]
        if source.options.get("match") == options.match:
            spans, reused = spans[-1:], [(Artifact, {}), (NearPair, {})]
        else:
            reused = [(Artifact, {"name": name}) for name in (PREPARED, PREPARED_REFERENCE)]
        same = ("kind", "label", "layout", "model", "model_fingerprint", "row_count", "reference_count")
        copied = {name: value for name, value in asdict(source).items() if name in same}
        jobs.add(connection, job_id, stage=spans[0].stage, options=options.model_dump(mode="json"), **copied, **columns)
        reused += [(InputBlock, {}), (InputText, {}), (ReferenceText, {})]
        for model, conditions in reused:
            jobs.copy_rows(connection, model, source_id, job_id, **conditions)
        shards.add(connection, job_id, spans)
