"""Putting the app together, and serving it."""

import logging
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from wordmover.client import Client
from wordmover.web import api, errors, monitoring, pages
from wordmover.web.guard import Guard, is_loopback
from wordmover_engine.errors import InputError, ModelError, WordmoverError
from wordmover_engine.models.store import DEFAULT_MODEL

_SHORTEST_TOKEN = 16
_RESUME_SECONDS = 3.0

log = logging.getLogger("wordmover")


def _resume_stalled_jobs(client: Client, stopping: threading.Event) -> None:
    """Without a broker, the server takes over jobs that a restart or a crash left unfinished."""
    while True:
        try:
            for status in (*client.jobs("running"), *client.jobs("queued")):
                if not status.shards_running:
                    client.job(status.id).resume()
        except WordmoverError as error:
            log.warning("%s", error)
        if stopping.wait(_RESUME_SECONDS):
            return


def create_app(client: Client, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        stopping = threading.Event()
        if not client.settings.broker_url:
            threading.Thread(target=_resume_stalled_jobs, args=(client, stopping), daemon=True).start()
        yield
        stopping.set()
        client.dispatch.interrupt()

    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="wordmover", version=version("wordmover"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.client = client
    for router in (api.router, monitoring.router, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("wordmover.web", "static")]))
    errors.install(app)
    app.add_middleware(Guard, token=token)
    return app


def run(host: str, port: int) -> None:
    token = os.environ.get("WORDMOVER_TOKEN") or None
    if token is None and not is_loopback(host):
        raise InputError(f"{host} may be reached from other machines, so set WORDMOVER_TOKEN to a secret first")
    if token and len(token) < _SHORTEST_TOKEN:
        raise InputError(f"WORDMOVER_TOKEN must have at least {_SHORTEST_TOKEN} characters")
    with Client() as client:
        try:
            client.dispatch.prepare(DEFAULT_MODEL)
        except ModelError as error:
            log.warning("serving without the default model: %s", error)
        # The access log would record searches, which are users' texts.
        uvicorn.run(create_app(client, token), host=host, port=port, access_log=False)
