"""Putting the app together, and serving it."""

import logging
import os
import resource
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from wordmover.client import Client
from wordmover.job import Job
from wordmover.web import api, errors, monitoring, pages
from wordmover.web.guard import Guard, is_loopback
from wordmover.web.pages.drafts import Drafts
from wordmover.web.turns import Turns
from wordmover.web.waiting import Waiting
from wordmover_db import jobs
from wordmover_engine.errors import InputError, ModelError, WordmoverError
from wordmover_engine.models.store import DEFAULT_MODEL

_SHORTEST_TOKEN = 16
_RESUME_SECONDS = 3.0
_STOP_SECONDS = 3

log = logging.getLogger("wordmover")


def _resume_stalled_jobs(client: Client, stopping: threading.Event) -> None:
    """Without a broker, the server takes over jobs that a restart or a crash left unfinished."""
    told: set[str] = set()
    while True:
        job_ids: list[str] = []
        with _logged_once(told), client.database.read() as connection:
            job_ids = jobs.active_ids(connection)
        for job in (Job[object](client, job_id) for job_id in job_ids if not stopping.is_set()):
            with _logged_once(told):
                if not job.status().shards_running:
                    job.resume()
        if stopping.wait(_RESUME_SECONDS):
            return


@contextmanager
def _logged_once(told: set[str]) -> Iterator[None]:
    try:
        yield
    except WordmoverError as error:
        if str(error) not in told:
            log.warning("%s", error)
        told.add(str(error))


def create_app(client: Client, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        stopping = threading.Event()
        if not client.settings.broker_url:
            threading.Thread(target=_resume_stalled_jobs, args=(client, stopping), daemon=True).start()
        with closing(app.state.drafts):
            yield
        stopping.set()
        client.dispatch.interrupt()

    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="wordmover", version=version("wordmover"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.client, app.state.waiting, app.state.drafts = client, Waiting(client), Drafts()
    for router in (api.router, monitoring.router, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("wordmover.web", "static")]))
    errors.install(app)
    app.add_middleware(Turns)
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
        with suppress(ValueError, OSError):  # Each waiting request holds a socket.
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        # The access log would record searches, which are users' texts. WEB_CONCURRENCY is meant for other servers.
        uvicorn.run(
            create_app(client, token),
            host=host,
            port=port,
            access_log=False,
            workers=1,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
