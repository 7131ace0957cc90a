"""Running one shard under a lease. Celery workers and the embedded runner both call this."""

import logging
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum

from wordmover_db import shards
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_db.shards import Lease, LeaseLost
from wordmover_engine.errors import WordmoverError
from wordmover_engine.models.model import load_model
from wordmover_tasks.crashes import narrow_down
from wordmover_tasks.settings import Settings
from wordmover_tasks.stages import STAGES
from wordmover_tasks.work import Work

log = logging.getLogger("wordmover")


class Ran(Enum):
    NOTHING = "no shard was free"
    SHARD = "a shard was worked on"
    OPENED_MORE = "and other shards have become free"


@dataclass(frozen=True)
class ShardRunner:
    """`name` identifies this process on its leases."""

    settings: Settings
    database: Database
    name: str

    def run_next(self, model: str | None = None, runner: str | None = None) -> Ran:
        """Run a shard of the job that has waited longest: of those with this model, or of this runner's."""
        store = self.settings.models
        with self.database.read() as connection:
            candidates = [job for job in shards.open_jobs(connection, runner) if model in (None, job.model)]
        for job in candidates:
            fingerprint = job.model_fingerprint or store.names().get(job.model)
            if fingerprint and store.has(fingerprint):
                lease = shards.claim(self.database, job, fingerprint, self.name, self.settings.lease_seconds)
                if lease:
                    return self._run(lease)
        return Ran.NOTHING

    def _run(self, lease: Lease) -> Ran:
        where = f"job={lease.job.id} shard={lease.shard_id} stage={lease.span.stage} attempt={lease.attempt}"
        started = time.monotonic()
        try:
            with self._renewing(lease):
                work = Work(self.database, lease, load_model(self.settings.models, str(lease.job.model_fingerprint)))
                narrowed = narrow_down(work, lease)
                opened = shards.finish(self.database, lease, narrowed or STAGES[lease.span.stage](work))
            log.info("%s done in %.3f s", where, time.monotonic() - started)
            return Ran.OPENED_MORE if opened or narrowed else Ran.SHARD
        except LeaseLost:
            log.info("%s dropped: its job ended or its lease passed on", where)
        except DatabaseUnavailable as error:
            log.warning("%s handed back: %s", where, error)
            self._hand_back(lease, str(error))
            raise
        except WordmoverError as error:
            log.warning("%s failed its job", where)
            shards.fail(self.database, lease, error.stored)
        except Exception as error:
            # The message of an unforeseen error could quote a text, so only its type and place are logged.
            log.error(
                "%s raised %s\n%s", where, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            shards.release(self.database, lease, type(error).__name__, failed=True)
        except BaseException:
            with suppress(DatabaseUnavailable):
                shards.release(self.database, lease)
            raise
        return Ran.OPENED_MORE

    def _hand_back(self, lease: Lease, cause: str) -> None:
        """An outage is not the shard's fault, so its lease is not left to run out if that can be helped."""
        for _ in range(self.settings.lease_seconds):
            with suppress(DatabaseUnavailable):
                shards.release(self.database, lease, cause)
                return
            time.sleep(1)

    @contextmanager
    def _renewing(self, lease: Lease) -> Iterator[None]:
        finished, seconds = threading.Event(), self.settings.lease_seconds

        def renew() -> None:
            while not finished.wait(seconds / 4):
                with suppress(DatabaseUnavailable):
                    shards.renew(self.database, lease, seconds)

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
