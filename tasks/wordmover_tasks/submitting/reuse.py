"""Reusing the statistics that an earlier job fitted."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from wordmover_db import inputs, jobs
from wordmover_db.schema import STATISTICS, Artifact
from wordmover_engine.encoders.pins import Pin
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.options import FittedOptions, TextOptions


def check_statistics(connection: Connection, options: FittedOptions) -> str:
    """The job whose statistics the options ask for, if they serve the options' metrics."""
    source = jobs.get(connection, options.statistics_from or "")
    its_options = kind_named(source.kind).options.model_validate(source.options) if source.options else None
    used = its_options.used_metrics if its_options else []
    fitted = [metric for metric in used if metric.is_fitted]
    if not inputs.artifact_parts(connection, source.id, STATISTICS):
        raise InputError(f"job {source.id} has no statistics: it fitted none, or has not done so yet")
    for metric in options.used_metrics:
        if metric.needs_corpus and not any(map(metric.is_served_by, fitted)):
            names = ", ".join(each.name for each in fitted)
            raise InputError(f"job {source.id} fitted statistics for {names}, not for {metric.name}")
    for name in TextOptions.model_fields:
        if source.options[name] != getattr(options, name):
            raise InputError(f"job {source.id} was run with another {name}; its statistics do not apply")
    if any(metric.uses_encoder and metric.needs_corpus for metric in options.used_metrics) and (
        _origin_of_vectors(source.options) != _origin_of_vectors(options.model_dump())
    ):
        raise InputError(f"job {source.id} was run with other vectors; its statistics do not apply")
    return source.id


def _origin_of_vectors(options: Mapping[str, Any]) -> str | bool:
    return Pin.of(options["encoder"]).revision if options.get("encoder") else bool(options.get("vector_column"))


def copy_statistics(connection: Connection, options: FittedOptions, job_id: str) -> None:
    source = check_statistics(connection, options)
    jobs.copy_rows(connection, Artifact, source, job_id, Artifact.name == STATISTICS)
    jobs.update(connection, job_id, model_fingerprint=jobs.get(connection, source).model_fingerprint)
