"""Which of a job's results a caller asks for."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypedDict, get_args

from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Only
from wordmover_engine.errors import InputError, option
from wordmover_tasks.kinds import all_kinds, kind_named
from wordmover_tasks.options import suggestion
from wordmover_tasks.reading.cells import storable

_OF_EVERY_KIND = ("id", "metric", "file")


class ValueFilterKeywords(TypedDict, total=False):
    id: str | int | None
    metric: str | None
    min: float | None
    max: float | None
    cluster: int | None
    file: str | None
    with_input: bool


class FilterKeywords(ValueFilterKeywords, total=False):
    only: Only | None


def filters_from(keywords: Mapping[str, Any]) -> Filters:
    given, known = dict(keywords), Filters.__dataclass_fields__
    if unknown := given.keys() - known.keys():
        name = unknown.pop()
        raise InputError(f"unknown filter {name!r}{suggestion(name, known)}; choose from {', '.join(known)}")
    if given.get("only") not in (None, *get_args(Only)):
        raise InputError(f"{option('only')} must be 'kept', 'dropped' or 'spared'")
    if given.get("id") is not None:
        given["id"] = storable(str(given["id"]))
    return Filters(**given)


def check_filters(filters: Filters, job: JobRecord) -> None:
    """That the job's kind takes them."""
    for name in (field.name for field in fields(Filters) if getattr(filters, field.name) is not field.default):
        if name not in (*_OF_EVERY_KIND, *kind_named(job.kind).filters):
            takers = " and ".join(kind.name for kind in all_kinds() if name in kind.filters)
            raise InputError(f"{option(name)} applies to {takers} jobs, and {job.id} is a {job.kind} job")
    if filters.metric and filters.metric not in job.options.get("metrics", [job.options.get("metric")]):
        raise InputError(f"job {job.id} did not compute {filters.metric!r}")
