"""Health and Prometheus metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from wordmover.health import Health
from wordmover.web.parameters import TheClient
from wordmover_db.jobs import Status

router = APIRouter()


@router.get("/health", responses={503: {"model": Health, "description": "A job could not be run now"}})
def health(client: TheClient, response: Response) -> Health:
    found = client.status()
    response.status_code = 200 if found.ok else 503
    return found


@dataclass(frozen=True)
class _Gauges:
    health: Health

    def collect(self) -> Iterator[GaugeMetricFamily]:
        found = self.health
        for name, meaning, value in (
            ("up", "1 if database, broker, workers and model are in order", found.ok),
            ("workers", "Living workers", len(found.workers)),
            ("worker_processes", "Their processes", sum(worker["processes"] for worker in found.workers)),
            ("waiting_shards", "Shards that could be claimed now", found.waiting_shards),
            ("queued_messages", "Messages in Redis", found.queued_messages),
            ("held_messages", "Jobs in Redis that could not be stored yet", found.held_messages),
            ("oldest_job_seconds", "Age of the oldest unfinished job", found.oldest_job_seconds or 0),
        ):
            yield GaugeMetricFamily(f"wordmover_{name}", meaning, float(value))
        jobs = GaugeMetricFamily("wordmover_jobs", "Stored jobs", labels=["status"])
        for status in get_args(Status):
            jobs.add_metric([status], found.jobs.get(status, 0))
        yield jobs


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(client: TheClient) -> Response:
    return Response(generate_latest(_Gauges(client.status())), media_type=CONTENT_TYPE_LATEST)
