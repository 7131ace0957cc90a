"""Routes that take work in: a job of each kind, an upload, and one pair."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from wordmover import direct
from wordmover.files.formats import Format
from wordmover.files.reading import DataFile
from wordmover.files.scratch import scratch_folder
from wordmover.job_status import JobStatus
from wordmover.previews import Preview, preview_of
from wordmover.web import bodies, errors
from wordmover.web.parameters import Key, TheClient, accepted
from wordmover.web.uploads import saved
from wordmover_engine.errors import InputError
from wordmover_engine.reports import Comparison
from wordmover_tasks.kinds import PURPOSES, all_kinds, kind_named
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.options import JobOptions, parse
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


@dataclass
class Upload:
    """What a job is to make of its files."""

    kind: Annotated[KindName, Form()] = "dedup"
    options: Annotated[str, Form(description="The job's options, as a JSON object.")] = "{}"
    format: Annotated[Format | None, Form()] = None
    encoding: Annotated[str | None, Form()] = None
    sheet: Annotated[str | None, Form()] = None
    header_row: Annotated[int | None, Form()] = None

    def parsed(self) -> JobOptions:
        try:
            given = json.loads(self.options)
        except ValueError, RecursionError:
            raise InputError("options is not JSON", field="options") from None
        options: JobOptions = parse(kind_named(self.kind).options, given)
        return options

    def read(self, file: DataFile) -> DataFile:
        return replace(file, format=self.format, encoding=self.encoding, sheet=self.sheet, header_row=self.header_row)


@router.post("/uploads", status_code=202)
def submit_file(
    client: TheClient,
    response: Response,
    file: list[UploadFile],
    upload: Annotated[Upload, Depends()],
    reference: list[UploadFile] | None = None,
    idempotency_key: Key = None,
) -> JobStatus:
    options = with_prepared_encoder(client.database, upload.parsed())
    with scratch_folder() as folder, errors.concerning("file"):
        rows, others = list(map(upload.read, saved(file, folder, "rows"))), saved(reference or (), folder, "other")
        return accepted(
            client.submit(kind_named(upload.kind), options, rows, others or None, idempotency_key), response
        )


@router.post("/previews")
def preview(file: UploadFile, upload: Annotated[Upload, Depends()]) -> Preview:
    """How such an upload would be read. Nothing is stored."""
    with scratch_folder() as folder:
        return preview_of(upload.read(*saved([file], folder, "rows")), upload.parsed().expected, errors.in_fields)


@router.post("/compare")
def compare(body: bodies.CompareBody, client: TheClient) -> Comparison:
    """Score one pair, and wait for the answer."""
    options = with_prepared_encoder(client.database, body.options)
    return direct.compare(client.settings, body.text_a, body.text_b, options, body.reference)
