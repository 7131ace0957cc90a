"""The commands that run and watch the service."""

import click

from wordmover.cli import delivery
from wordmover.cli.pairs import json_flag
from wordmover.cli.terminal import echo_json, echo_table, note


@click.command()
@click.option("--concurrency", type=click.IntRange(1), help="How many processes to run.  [default: one for each core]")
def worker(concurrency: int | None) -> None:
    """Run a Celery worker."""
    from wordmover_workers.worker import main

    main(concurrency)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs WORDMOVER_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Serve the HTTP API and the review page."""
    from wordmover.web.server import run

    run(host, port)


@click.command()
@click.option("--own-worker", is_flag=True, help="Also require a living worker on this machine or in this container.")
@json_flag
def status(own_worker: bool, as_json: bool) -> int:
    """Check database, broker, workers and model. Exits with 0 if all are in order."""
    health = delivery.open_client().status()
    if own_worker:
        from wordmover_db.fleet import is_on_this_machine

        if not any(is_on_this_machine(worker["id"]) for worker in health.workers):
            health.ok, health.problems = False, [*health.problems, "no worker is alive on this machine"]
    if as_json:
        echo_json(health)
    else:
        oldest = health.oldest_job and f"{health.oldest_job}, {health.oldest_job_seconds:.0f} s"
        rows = {
            "database": health.database,
            "broker": health.broker,
            "model": health.model,
            "workers": f"{len(health.workers)}, with {sum(worker['processes'] for worker in health.workers)} processes",
            "queue": f"{health.waiting_shards} shards waiting, {health.queued_messages} messages"
            + f", {health.held_messages} held (the workers' logs say why)" * bool(health.held_messages),
            "jobs": ", ".join(f"{count} {state}" for state, count in health.jobs.items()) or "none",
            "oldest waiting job": oldest or "none",
        }
        echo_table(None, rows.items())
        for problem in health.problems:
            note(f"Problem: {problem}")
    return 0 if health.ok else 1


COMMANDS = (worker, serve, status)
