"""Getting stored jobs worked on: by waking Celery workers, or by an embedded runner."""

import threading
import weakref
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wordmover_db import jobs
from wordmover_db.database import Database
from wordmover_db.jobs import JobRecord
from wordmover_engine.errors import JobError, ModelError
from wordmover_engine.models.store import DEFAULT_MODEL
from wordmover_engine.reader.location import fetch_reader
from wordmover_tasks import shared_model
from wordmover_tasks.settings import Settings
from wordmover_workers.local import LocalRunner

if TYPE_CHECKING:
    from wordmover_tasks.queue.broker import Broker


class QueueDispatch:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database

    @cached_property
    def broker(self) -> Broker:
        from wordmover_tasks.queue.broker import Broker

        return Broker(self._settings.redis)

    def prepare(self, model: str) -> dict[str, Any]:
        """Values for a new job's row. A producer that has the named model pins its fingerprint."""
        return {} if model == DEFAULT_MODEL else {"model_fingerprint": self._settings.models.names().get(model)}

    def fetch_reader(self) -> None:
        """Workers fetch their own."""

    def fetch_encoder(self, pinned: str | None) -> None:
        """Workers fetch their own."""

    def announce(self) -> bool:
        """False if Redis is down. The job is safe, and a worker's sweeper announces it later."""
        return self.broker.wake(self._database)

    @property
    def problem(self) -> str | None:
        return self.broker.problem

    def attend(self, job: JobRecord) -> None:
        """Workers look after their own jobs."""

    def interrupt(self) -> None:
        """Workers carry on without the producer."""

    def close(self) -> None:
        if "broker" in vars(self):
            self.broker.close()


class EmbeddedDispatch:
    problem = None

    def __init__(self, settings: Settings, database: Database, detached: bool) -> None:
        self._settings, self._database, self._detached = settings, database, detached
        self._runner: LocalRunner | None = None
        self._lock = threading.Lock()

    def _running(self, fingerprint: str) -> LocalRunner:
        with self._lock:
            if self._runner is None or not self._runner.running:
                self.close()
                self._runner = LocalRunner(self._settings, fingerprint, self._detached)
                weakref.finalize(self, self._runner.close)
            return self._runner

    def prepare(self, model: str) -> dict[str, Any]:
        """Starts the runner first, so that it loads while the input is being read."""
        fingerprint = shared_model.obtain(self._database, self._settings.models, model)
        return {"model_fingerprint": fingerprint, "runner": self._running(fingerprint).name}

    def fetch_reader(self) -> None:
        """Here, where the user sees the progress. If that fails, a job that needs no reader still runs."""
        with suppress(ModelError):
            fetch_reader(self._settings.models)

    def fetch_encoder(self, pinned: str | None) -> None:
        """So that one which cannot be used is refused before the input is read."""
        if pinned:
            from wordmover_engine.encoders.own import load_encoder

            load_encoder(self._settings.models, pinned)

    def announce(self) -> bool:
        if self._runner:
            self._runner.wake()
        return True

    def attend(self, job: JobRecord) -> None:
        """Take over a job that nobody is working on."""
        if self._runner and (failure := self._runner.failure()):
            self.close()
            raise JobError(
                f"job {job.id} has stopped: {failure}. Once that is mended, `wordmover jobs wait {job.id}` resumes it"
            )
        store = self._settings.models
        fingerprint = job.model_fingerprint
        if not (fingerprint and store.has(fingerprint)):
            fingerprint = shared_model.obtain(self._database, store, job.model)
        if job.model_fingerprint not in (None, fingerprint):
            raise ModelError(
                f"job {job.id} needs model {job.model!r} as {job.model_fingerprint}, and here it is {fingerprint}"
            )
        runner = self._running(fingerprint)
        with self._database.write() as connection:
            jobs.update(connection, job.id, runner=runner.name)
        runner.wake()

    def interrupt(self) -> None:
        if self._runner:
            self._runner.stop()

    def close(self) -> None:
        if self._runner:
            self._runner.close()
            self._runner = None
