"""Starting a job: a file is uploaded, shown as it will be read, and given a kind of job with its options."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import FormData

from wordmover.client import Client
from wordmover.files.formats import FORMATS
from wordmover.files.reading import DataFile
from wordmover.previews import preview_of
from wordmover.web import wording
from wordmover.web.pages.drafts import Draft, Drafts
from wordmover.web.pages.forms import files_in, form_of, text_in, texts_in
from wordmover.web.parameters import TheClient
from wordmover.web.rendering import render
from wordmover.web.uploads import saved
from wordmover_db import collections
from wordmover_engine.errors import InputError, WordmoverError
from wordmover_tasks.collection import remembered
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.options import parse
from wordmover_tasks.reading.columns import TWO_TEXTS, Expected

router = APIRouter(prefix="/start")
_LISTS = ("text_columns", "corpus_columns")
# A change in one of these leaves other columns to choose from.
_HOW_IT_IS_READ = ("format", "encoding", "sheet", "header_row")
_COLUMNS = (*_LISTS, "id_column", "keep_by", "group_by", "time_column")
_OPTIONS = (*_COLUMNS, "match", "fast", "keep", "window", "collection", "replace", "metric", "threshold", "k", "unit")


@router.post("")
async def upload(request: Request) -> Response:
    form = await form_of(request)
    if not (uploads := files_in(form, "file")):
        raise InputError("choose a file first")
    draft = await run_in_threadpool(request.app.state.drafts.new)
    draft.files = await run_in_threadpool(saved, uploads, draft.folder, "rows")
    return RedirectResponse(f"/start/{draft.token}", 303)


@router.get("/{token}")
def first_look(client: TheClient, request: Request, token: str) -> str:
    draft = request.app.state.drafts.get(token)
    is_for_pairs = not preview_of(draft.files[0], Expected(bare=TWO_TEXTS)).problem
    return _form(client, draft, {"kind": "score" if is_for_pairs else "dedup"})


@router.post("/{token}")
async def go_on(client: TheClient, request: Request, token: str) -> Response:
    return await run_in_threadpool(_go_on, client, request.app.state.drafts, token, await form_of(request))


def _go_on(client: Client, drafts: Drafts, token: str, form: FormData) -> Response:
    draft, values = drafts.get(token), _values_in(form)
    if (uploads := files_in(form, "second")) or "without_second" in form:
        draft.second_files, values["corpus_columns"] = saved(uploads, draft.folder, "other"), []
    if "start" not in form:
        return HTMLResponse(_form(client, draft, values))
    try:
        job_id = _submit(client, draft, values)
    except WordmoverError as error:
        return HTMLResponse(_form(client, draft, values, wording.in_labels(error)), 422)
    drafts.discard(token)
    return RedirectResponse(f"/jobs/{job_id}", 303)


def _values_in(form: FormData) -> dict[str, Any]:
    """Less what was chosen for another sheet or another kind of job."""
    values: dict[str, Any] = {name: text_in(form, name) for name in ("kind", *_HOW_IT_IS_READ, *_OPTIONS)}
    values |= {name: texts_in(form, name) for name in _LISTS}
    changed = text_in(form, "changed")
    stale = (
        {*_OPTIONS} - {"id_column"}
        if changed == "kind"
        else {*_COLUMNS, *["header_row"] * (changed in ("sheet", "format"))}
        if changed in _HOW_IT_IS_READ
        else set()
    )
    values = {name: value for name, value in values.items() if value and name not in stale}
    return values | {"kind": values["kind"] if values.get("kind") in wording.KINDS else "dedup"}


def _as_read(file: DataFile, values: dict[str, Any]) -> DataFile:
    header = values.get("header_row", "")
    return replace(
        file,
        format=values.get("format") if values.get("format") in FORMATS else None,
        encoding=values.get("encoding"),
        sheet=values.get("sheet"),
        header_row=int(header) if header.isdecimal() and len(header) < 3 else None,
    )


def _expected(values: dict[str, Any]) -> Expected:
    """With too few columns for the kind, it has the usual ones."""
    declared, named = kind_named(values["kind"]).options, {name: values[name] for name in _COLUMNS if name in values}
    options = declared()
    with suppress(InputError):
        options = parse(declared, {name: value for name, value in named.items() if name in declared.model_fields})
    expected: Expected = options.expected
    return expected


def _remembered(client: Client, values: dict[str, Any]) -> dict[str, Any] | None:
    with client.database.read() as connection:
        stored = collections.find(connection, values.get("collection", ""))
    return remembered.options_of(stored) if stored else None


def _form(client: Client, draft: Draft, values: dict[str, Any], error: str | None = None) -> str:
    kind = values["kind"]
    second = draft.second_files if kind in wording.SECOND_FILES else []
    return render(
        "start/form.html",
        draft=draft,
        values=values,
        preview=preview_of(_as_read(draft.files[0], values), _expected(values), wording.in_labels),
        second=second and preview_of(second[0], Expected(whole_records=True), wording.in_labels),
        collections=[each.name for each in client.collections()],
        remembered=_remembered(client, values),
        formats=FORMATS,
        texts_needed=0 if kind in ("dedup", "leaks") else len(kind_named(kind).options.bare),
        error=error,
    )


def _submit(client: Client, draft: Draft, values: dict[str, Any]) -> str:
    kind, files = kind_named(values["kind"]), [_as_read(file, values) for file in draft.files]
    given = {"metrics" if (name, kind.name) == ("metric", "score") else name: value for name, value in values.items()}
    wanted = set(kind.options.model_fields)
    if _remembered(client, values):
        wanted -= {"match", "fast"}
    # The form ticks the usual columns. Left as they are, they are found as usual, also in further files.
    usual = preview_of(files[0], _expected(values | {"text_columns": []})).text_columns
    if sorted(usual) == sorted(values.get("text_columns", ())):
        wanted.remove("text_columns")
    options = parse(kind.options, {name: value for name, value in given.items() if name in wanted})
    if len(files) == 1 and (problem := preview_of(files[0], options.expected, lambda error: error.template).problem):
        raise InputError(problem)
    second = draft.second_files if kind.name in wording.SECOND_FILES else []
    if kind.needs_second_input(options) and not second:
        raise InputError(f"choose a file under “{wording.SECOND_FILES[kind.name]}”")
    # The token makes one job of a double click.
    return client.submit(kind, options, files, second or None, draft.token).id
