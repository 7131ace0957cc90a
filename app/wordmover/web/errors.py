"""Errors name their cause: in the API as JSON, with the field that it concerns if there is one, and else as a page."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import Scope

from wordmover.web import wording
from wordmover.web.rendering import render
from wordmover_engine.errors import InputError, JobError, NotFound, Unavailable, WordmoverError, spelled
from wordmover_tasks.kinds import all_kinds
from wordmover_tasks.options import CompareOptions, suggestion
from wordmover_tasks.reading.cells import storable

_STATUSES = {NotFound: 404, JobError: 409, Unavailable: 503}
_OPTIONS = set(CompareOptions.model_fields).union(*(kind.options.model_fields for kind in all_kinds()))


class Problem(BaseModel):
    error: str
    field: str | None = None


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body cannot be parsed",
        401: "The token is missing or wrong",
        403: "Foreign Host or Origin",
        404: "No such job or collection",
        409: "The job has no results",
        413: "The body is past the limit",
        422: "A field or a row cannot be used",
        503: "The server is busy, or the database is unavailable",
    }.items()
}


def is_for_programs(scope: Scope) -> bool:
    return str(scope["path"]).startswith(("/v1/", "/health", "/metrics", "/openapi.json"))


def error_response(
    scope: Scope, status: int, error: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    if is_for_programs(scope):
        return JSONResponse({"error": storable(error), "field": field and storable(field)}, status, headers)
    return HTMLResponse(render("error.html", error=wording.sentence(storable(error)), status=status), status, headers)


def in_fields(error: WordmoverError) -> str:
    return spelled(error.template, _field_for)


def _field_for(name: str) -> str:
    return f"options.{name}" if name in _OPTIONS else name


@contextmanager
def concerning(field: str) -> Iterator[None]:
    """Bad input that names no field of its own is about this one."""
    try:
        yield
    except InputError as error:
        error.field = error.field or field
        raise


def install(app: FastAPI) -> None:
    @app.exception_handler(WordmoverError)
    def ours(request: Request, error: WordmoverError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        message = in_fields(error) if is_for_programs(request.scope) else wording.in_labels(error)
        return error_response(request.scope, status, message, error.field)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        place = [str(part)[:60] for part in problem["loc"] if "[" not in str(part)]
        field = ".".join(place[1:] if problem["type"] != "json_invalid" else ()) or place[0]
        message = spelled(problem["msg"].removeprefix("Value error, "), _field_for)
        if problem["type"] == "extra_forbidden":
            message = "unknown field" + suggestion(place[-1], _OPTIONS - {place[-1]} if "options" in place else ())
        return error_response(request.scope, 422, f"{field}: {message}", field)

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        return error_response(request.scope, error.status_code, error.detail, headers=error.headers)
