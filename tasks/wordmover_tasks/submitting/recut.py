"""A new dedup job from the stored rows of a finished one."""

from dataclasses import asdict
from typing import Any

from wordmover_db import jobs
from wordmover_db.database import Database
from wordmover_db.schema import InputBlock, InputText, NearPair, ReferenceText, Review
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds.dedup import KIND, DedupOptions
from wordmover_tasks.options import parse


def recut(database: Database, source_id: str, changes: dict[str, Any], job_id: str, **columns: Any) -> None:
    """A new job with the rows and the decisions of a finished one. For a stricter threshold, its matches serve too."""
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
        same = ("kind", "model", "model_fingerprint", "row_count", "reference_count")
        copied = {name: value for name, value in asdict(source).items() if name in same}
        copied |= _described(source, changes)
        jobs.add(connection, job_id, options=options.model_dump(mode="json"), **copied, **columns)
        for model in (InputBlock, InputText, ReferenceText, Review):
            jobs.copy_rows(connection, model, source_id, job_id)
        if source.options.get("match") == options.match:
            within = [] if options.threshold is None else [NearPair.distance <= options.rule().max_distance(1.0)]
            jobs.copy_rows(connection, NearPair, source_id, job_id, *within)
        jobs.plan_anew(connection, job_id)


def _described(source: jobs.JobRecord, changes: dict[str, Any]) -> dict[str, Any]:
    """Its label and its notes say how it differs from the first job."""
    first = source.layout.get("first cut") or {"label": source.label, "notes": source.layout.get("notes", [])}
    so_far = first.get("changes", {}) | changes
    told = " and ".join(
        f"{name} {value} in place of {'the default' if source.options.get(name) is None else source.options[name]}"
        for name, value in changes.items()
    )
    layout = {"recut": source.id, "first cut": first | {"changes": so_far}}
    return {
        "label": f"{first['label'] or 'dedup'} ({', '.join(f'{name} {value}' for name, value in so_far.items())})",
        "layout": source.layout | layout | {"notes": [*first["notes"], f"Cut again, with {told}."]},
    }
