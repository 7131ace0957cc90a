"""Requests that wait for a job. They hold no thread, and one query looks after them all."""

import asyncio
from collections import Counter
from contextlib import suppress

from anyio import CapacityLimiter, to_thread

from wordmover.client import Client
from wordmover.job_status import JobStatus
from wordmover_db import jobs
from wordmover_db.database import DatabaseUnavailable

# Most jobs that are waited for are small, so the first looks come soon.
_POLL_SECONDS = (0.002, 0.05)


class Waiting:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._ended: dict[str, asyncio.Event] = {}
        self._waiters: Counter[str] = Counter()
        self._statuses: dict[str, asyncio.Future[JobStatus]] = {}
        self._poller: asyncio.Task[None] | None = None
        self._pause = _POLL_SECONDS[0]
        # Threads of its own, so that a crowd which wakes at once delays no other request.
        self._threads = CapacityLimiter(2)

    async def status_after(self, job_id: str, seconds: float) -> JobStatus:
        """As soon as the job has ended or the time is up."""
        if job_id not in self._ended:
            self._ended[job_id], self._pause = asyncio.Event(), _POLL_SECONDS[0]
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        ended = self._ended[job_id]
        self._waiters[job_id] += 1
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            self._waiters[job_id] -= 1
            if not self._waiters[job_id]:
                del self._waiters[job_id]
                self._ended.pop(job_id, None)
        return await self._status(job_id)

    async def _status(self, job_id: str) -> JobStatus:
        """Those who ask at one moment share one answer."""
        if job_id not in self._statuses:
            asked = to_thread.run_sync(lambda: self._client.job(job_id).status(), limiter=self._threads)
            self._statuses[job_id] = asyncio.ensure_future(asked)
            self._statuses[job_id].add_done_callback(lambda _: self._statuses.pop(job_id, None))
        return await asyncio.shield(self._statuses[job_id])

    async def _poll(self) -> None:
        while awaited := list(self._ended):
            with suppress(DatabaseUnavailable):  # Workers outlast an outage, so the wait does too.
                active = await to_thread.run_sync(self._active, awaited, limiter=self._threads)
                for job_id in (set(awaited) - active) & self._ended.keys():
                    self._statuses.pop(job_id, None)  # It may be from before the end.
                    self._ended.pop(job_id).set()
            await asyncio.sleep(self._pause)
            self._pause = min(1.2 * self._pause, _POLL_SECONDS[1])

    def _active(self, job_ids: list[str]) -> set[str]:
        with self._client.database.read() as connection:
            return jobs.active_among(connection, job_ids)
