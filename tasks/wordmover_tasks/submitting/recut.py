"""A new dedup job from the stored rows of a finished one."""

from dataclasses import asdict
from typing import Any

from wordmover_db import jobs
from wordmover_db.database import Database
from wordmover_db.schema import InputBlock, InputText, NearPair, ReferenceText
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds.dedup import KIND, DedupOptions
from wordmover_tasks.options import parse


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
        same = ("kind", "label", "layout", "model", "model_fingerprint", "row_count", "reference_count")
        copied = {name: value for name, value in asdict(source).items() if name in same}
        jobs.add(connection, job_id, options=options.model_dump(mode="json"), **copied, **columns)
        for model in (InputBlock, InputText, ReferenceText):
            jobs.copy_rows(connection, model, source_id, job_id)
        if source.options.get("match") == options.match:
            within = [] if options.threshold is None else [NearPair.distance <= options.rule().max_distance(1.0)]
            jobs.copy_rows(connection, NearPair, source_id, job_id, *within)
        jobs.plan_anew(connection, job_id)
