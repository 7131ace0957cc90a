"""Routes that take work in: a job of each kind, an upload, and one pair."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from wordmover import direct
from wordmover.files.formats import Format
from wordmover.files.reading import DataFile
from wordmover.files.scratch import scratch_folder
from wordmover.job_status import JobStatus
from wordmover.web import bodies, errors
from wordmover.web.parameters import Key, TheClient, accepted
from wordmover_engine.errors import InputError
from wordmover_engine.reports import Comparison
from wordmover_tasks.kinds import PURPOSES, all_kinds, kind_named
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.options import parse
from wordmover_tasks.submitting.encoders import with_prepared_encoder

router = APIRouter()


KindName = Literal[*PURPOSES]  # type: ignore[valid-type]


def _submitter(kind: JobKind[Any]) -> Callable[..., JobStatus]:
    def submit(body: Any, client: TheClient, response: Response, idempotency_key: Key = None) -> JobStatus:
        options = with_prepared_encoder(client.database, body.options)
        with errors.concerning("rows"):
            return accepted(client.submit(kind, options, body.rows, body.reference, idempotency_key), response)

    submit.__annotations__ = submit.__annotations__ | {"body": bodies.body_of(kind)}
    return submit


for _kind in all_kinds():
    router.post(f"/{_kind.name}", status_code=202, name=f"submit_{_kind.name}_job")(_submitter(_kind))


@router.post("/uploads", status_code=202)
def submit_file(
    client: TheClient,
    response: Response,
    file: list[UploadFile],
    reference: list[UploadFile] | None = None,
    kind: Annotated[KindName, Form()] = "dedup",
    options: Annotated[str, Form(description="The job's options, as a JSON object.")] = "{}",
    format: Annotated[Format | None, Form()] = None,
    encoding: Annotated[str | None, Form()] = None,
    sheet: Annotated[str | None, Form()] = None,
    idempotency_key: Key = None,
) -> JobStatus:
    try:
        given = json.loads(options)
    except (ValueError, RecursionError):
        raise InputError("options is not JSON", field="options") from None
    with scratch_folder() as folder, errors.concerning("file"):
        parsed = with_prepared_encoder(client.database, parse(kind_named(kind).options, given))
        rows = [
            DataFile(_saved(each, folder / str(number)), format, encoding, sheet, _name_of(each))
            for number, each in enumerate(file)
        ]
        others = [
            DataFile(_saved(each, folder / f"other {number}"), name=_name_of(each))
            for number, each in enumerate(reference or ())
        ]
        return accepted(client.submit(kind_named(kind), parsed, rows, others or None, idempotency_key), response)


def _saved(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return path


def _name_of(upload: UploadFile) -> str:
    return (upload.filename or "upload")[-200:]


@router.post("/compare")
def compare(body: bodies.CompareBody, client: TheClient) -> Comparison:
    """Score one pair, and wait for the answer."""
    options = with_prepared_encoder(client.database, body.options)
    return direct.compare(client.settings, body.text_a, body.text_b, options, body.reference)
