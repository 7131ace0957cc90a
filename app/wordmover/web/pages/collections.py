"""The pages of collections: their list, and putting a text to one."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from wordmover.client import Client
from wordmover.files.formats import FORMATS, Format
from wordmover.web import downloads, wording
from wordmover.web.pages.forms import form_of, text_in
from wordmover.web.parameters import TheClient
from wordmover.web.rendering import render
from wordmover_db import collections
from wordmover_engine.errors import InputError
from wordmover_tasks.collection import remembered

router = APIRouter(prefix="/collections")
_NEAREST = 10


@router.get("")
def list_collections(client: TheClient) -> str:
    return render("collections.html", collections=client.collections())


@router.get("/{name}")
def collection_page(client: TheClient, name: str) -> str:
    return _page(client, name, "", "")


@router.post("/{name}")
async def ask(client: TheClient, name: str, request: Request) -> str:
    form = await form_of(request)
    return await run_in_threadpool(_page, client, name, text_in(form, "text"), text_in(form, "group"))


def _page(client: Client, name: str, text: str, group: str) -> str:
    with client.database.read() as connection:
        stored = collections.get(connection, name)
    options, bank = remembered.options_of(stored), client.collection(name)
    answers: dict[str, Any] = {}
    if text:
        within = group if options.get("group_by") else None
        try:
            answers = {"match": bank.lookup(text, group=within), "nearest": bank.search(text, _NEAREST, group=within)}
        except InputError as error:
            answers = {"error": wording.in_labels(error)}
    formats = [each for each in FORMATS if each != "txt"]
    return render(
        "collection.html", collection=stored, options=options, text=text, group=group, formats=formats, **answers
    )


@router.get("/{name}/download")
def download(client: TheClient, name: str, format: Format = "csv") -> StreamingResponse:
    return downloads.rows_of(client.collection(name), format)
