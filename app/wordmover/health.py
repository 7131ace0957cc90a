"""Whether the parts of the service are in order."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from wordmover.backend import Backend
from wordmover.dispatch import QueueDispatch
from wordmover_db import fleet, jobs, shards
from wordmover_engine.errors import WordmoverError
from wordmover_engine.models.store import DEFAULT_MODEL


@dataclass
class Health:
    """`ok` is False when a job could not be run now; `problems` then says why."""

    ok: bool = False
    problems: list[str] = field(default_factory=list)
    database: str = "unreachable"
    broker: str = "unknown"
    model: str = "unknown"
    workers: list[fleet.WorkerStatus] = field(default_factory=list)
    jobs: dict[str, int] = field(default_factory=dict)
    waiting_shards: int = 0
    queued_messages: int = 0
    # Jobs in Redis that no worker could store yet. The workers' logs say why.
    held_messages: int = 0
    oldest_job: str | None = None
    oldest_job_seconds: float | None = None


def check(backend: Backend) -> Health:
    health = Health()
    try:
        with backend.database.read() as connection:
            health.workers, health.jobs = fleet.living_workers(connection), jobs.count_by_status(connection)
            health.waiting_shards = sum(job.shards for job in shards.open_jobs(connection))
            oldest, shared = (jobs.oldest_active(connection), fleet.shared_fingerprint(connection, DEFAULT_MODEL))
    except WordmoverError as error:
        health.problems.append(str(error))
        return health
    health.database = "ok"
    if oldest:
        health.oldest_job, health.oldest_job_seconds = (
            oldest.id,
            (datetime.now(UTC) - oldest.created_at).total_seconds(),
        )
    health.model = "ok" if shared or backend.settings.models.names() else "not prepared"
    if health.model != "ok":
        health.problems.append("no model is prepared; run `wordmover models prepare`")
    if isinstance(backend.dispatch, QueueDispatch):
        _check_queue(backend.dispatch, health)
    else:
        health.broker = "none: jobs run in local processes"
    health.ok = not health.problems
    return health


def _check_queue(dispatch: QueueDispatch, health: Health) -> None:
    from wordmover_tasks.queue.broker import BrokerUnavailable

    try:
        models = {DEFAULT_MODEL, *(name for worker in health.workers for name in worker["models"])}
        dispatch.broker.check()
        health.queued_messages, health.held_messages = dispatch.broker.depth(models)
        health.broker = "ok"
    except BrokerUnavailable as error:
        health.broker = "unreachable"
        health.problems.append(str(error))
    if not health.workers:
        health.problems.append("no worker is alive; start one with `wordmover worker`")
