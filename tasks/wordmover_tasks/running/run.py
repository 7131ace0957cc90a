"""Running one shard under a lease. Celery workers and the embedded runner both call this."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum

from wordmover_db import fleet, shards
from wordmover_db.database import Database, DatabaseUnavailable, StatementFailed
from wordmover_db.shards import Lease, LeaseLost
from wordmover_engine.errors import JobError
from wordmover_engine.models.model import load_model
from wordmover_engine.models.store import DEFAULT_MODEL
from wordmover_tasks.failures import Failure, cause_of, failure_of, place_of
from wordmover_tasks.running.crashes import narrow_down
from wordmover_tasks.running.watch import watched
from wordmover_tasks.running.work import Work
from wordmover_tasks.settings import Settings

# An outage would have to strike this many tries in a row, with the database back between them.
_TRIES = 3
# How long a job that this machine could not work on is left to others.
_AVOIDED_SECONDS = 15

log = logging.getLogger("wordmover")


class Ran(Enum):
    NOTHING = "no shard was free"
    NOT_HERE = "the free shards are for other machines"
    SHARD = "a shard was worked on"
    OPENED_MORE = "and other shards have become free"


@dataclass(frozen=True)
class ShardRunner:
    """`name` identifies this process on its leases.

    One that is `alone` has no other machine to leave a job to. One that is `replaceable` may be ended to stop a shard.
    """

    settings: Settings
    database: Database
    name: str
    alone: bool = False
    replaceable: bool = True
    _avoided_until: dict[str, float] = field(default_factory=dict)

    def run_next(self, model: str | None = None, runner: str | None = None) -> Ran:
        """Run a shard of the job that has waited longest: of those with this model, or of this runner's."""
        store, outcome = self.settings.models, Ran.NOTHING
        with self.database.read() as connection:
            candidates = [job for job in shards.open_jobs(connection, runner) if model in (None, job.model)]
            needs_default = any(job.model == DEFAULT_MODEL and not job.model_fingerprint for job in candidates)
            default = fleet.shared_fingerprint(connection, DEFAULT_MODEL) if needs_default else None
        for job in candidates:
            fingerprint = job.model_fingerprint or (
                default if job.model == DEFAULT_MODEL else store.names().get(job.model)
            )
            if not (fingerprint and store.has(fingerprint)) or self._avoided_until.get(job.id, 0) > time.monotonic():
                outcome = Ran.NOT_HERE
            elif lease := shards.claim(self.database, job, fingerprint, self.name, self.settings.lease_seconds):
                return self._run(lease)
        return outcome

    def _run(self, lease: Lease) -> Ran:
        where = f"job={lease.job.id} shard={lease.shard_id} stage={lease.stage} attempt={lease.attempt}"
        started = time.monotonic()
        try:
            with watched(self.database, lease, self.settings, self.replaceable):
                opened = self._insisting(lease)
            log.info("%s done in %.3f s", where, time.monotonic() - started)
            return Ran.OPENED_MORE if opened else Ran.SHARD
        except LeaseLost:
            log.info("%s dropped: its job ended or its lease passed on", where)
        except Exception as error:
            self._after(error, lease, where)
        except BaseException:
            with suppress(DatabaseUnavailable):
                shards.release(self.database, lease)
            raise
        return Ran.OPENED_MORE

    def _insisting(self, lease: Lease) -> bool:
        """Runs the shard, and tells whether that opened others. A database error that keeps coming back is final."""
        for _ in range(_TRIES):
            try:
                work = Work(self.database, lease, load_model(self.settings.models, str(lease.job.model_fingerprint)))
                narrowed = narrow_down(work, lease)
                return shards.finish(self.database, lease, narrowed or work.stage.run(work)) or bool(narrowed)
            except StatementFailed as error:
                cause = str(error)
                if not self._once_it_is_back(lambda: shards.renew(self.database, lease, self.settings.lease_seconds)):
                    raise
                if not shards.is_held(self.database, lease):
                    raise LeaseLost from None
        raise JobError(f"the stage {lease.stage} failed {_TRIES} times while the database was up: {cause}")

    def _after(self, error: Exception, lease: Lease, where: str) -> None:
        failure, cause = failure_of(error), cause_of(error)
        if failure is Failure.UNFORESEEN:
            log.error("%s raised %s\n%s", where, cause, place_of(error))
            shards.release(self.database, lease, cause, failed=True)
        elif failure is Failure.FINAL or (failure is Failure.LOCAL and self.alone):
            log.warning("%s failed its job", where)
            shards.fail(self.database, lease, cause)
        else:
            # It is not the shard's fault, so its lease is not left to run out if that can be helped.
            log.warning("%s handed back: %s", where, cause)
            self._once_it_is_back(lambda: shards.release(self.database, lease, cause))
            if failure is not Failure.LOCAL:
                raise error
            self._avoided_until[lease.job.id] = time.monotonic() + _AVOIDED_SECONDS

    def _once_it_is_back(self, write: Callable[[], object]) -> bool:
        """False if the database stays away for as long as a lease."""
        for _ in range(self.settings.lease_seconds):
            with suppress(DatabaseUnavailable):
                write()
                return True
            time.sleep(1)
        return False
