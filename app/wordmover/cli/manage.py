"""The commands for stored jobs and their results."""

from typing import Any

import click

from wordmover.cli import delivery
from wordmover.cli.flags import only_flag, output_flags, with_input_flag
from wordmover.cli.pairs import json_flag
from wordmover.cli.terminal import echo_json, echo_table, note, printable


@click.group()
def jobs() -> None:
    """List, watch, cancel and delete jobs."""


@jobs.command("list")
@click.option("--status", type=click.Choice(["queued", "running", "succeeded", "failed", "cancelled"]))
@click.option("--limit", type=click.IntRange(1, 10**6), default=50, show_default=True)
@json_flag
def list_jobs(status: Any, limit: int, as_json: bool) -> None:
    """The newest jobs."""
    found = delivery.open_client().jobs(status, limit)
    if as_json:
        echo_json(found)
        return
    rows = (
        (j.id, j.kind, j.status, f"{j.progress:.0%}", j.rows, f"{j.created_at.astimezone():%Y-%m-%d %H:%M}", j.label)
        for j in found
    )
    echo_table(["id", "kind", "status", "done", "rows", "created", "input"], rows)


@jobs.command()
@click.argument("job")
@json_flag
def show(job: str, as_json: bool) -> None:
    """A job's status, options and summary."""
    status = delivery.open_client().job(job).status()
    if as_json:
        echo_json(status)
        return
    for name, value in vars(status).items():
        if value not in (None, {}, []):
            click.echo(printable(f"{name:<18} {f'{value:.0%}' if name == 'progress' else value}"))


@jobs.command()
@click.argument("job")
@click.option("--timeout", type=float, metavar="SECONDS", help="Give up waiting after this long; the job goes on.")
def wait(job: str, timeout: float | None) -> None:
    """Wait for a job, resuming an interrupted local run. Exits with 0 if the job succeeded."""
    handle = delivery.open_client().job(job)
    delivery.wait(handle, timeout)
    note(delivery.summary_of(handle.status()))


@jobs.command()
@click.argument("job")
def cancel(job: str) -> None:
    """Stop a job. `retry` continues it."""
    note(f"Job {job} " + ("is cancelled." if delivery.open_client().job(job).cancel() else "had already ended."))


@jobs.command()
@click.argument("job")
@click.option("--detach", is_flag=True, help="Print the job's id and return at once.")
def retry(job: str, detach: bool) -> None:
    """Continue a failed or cancelled job."""
    handle = delivery.open_client(detach).job(job).retry()
    if detach:
        click.echo(handle.id)
    else:
        delivery.wait(handle)
        note(delivery.summary_of(handle.status()))


@jobs.command()
@click.argument("job")
def delete(job: str) -> None:
    """Remove a job with its input and results. What it added to a collection stays."""
    delivery.open_client().job(job).delete()
    note(f"Job {job} is deleted.")


@jobs.command()
@click.option("--older-than", required=True, metavar="AGE", help="Such as 30d or 12h.")
def prune(older_than: str) -> None:
    """Delete the jobs that ended longer ago than this."""
    note(f"Deleted {delivery.open_client().prune(older_than):,} jobs.")


@click.command()
@click.argument("job")
@click.option("--id", help="Only the row with this id.")
@click.option("--metric", help="The metric that --min and --max apply to.  [default: the job's first]")
@click.option("--min", type=float, help="Only rows with at least this score or distance.")
@click.option("--max", type=float, help="Only rows with at most this score or distance.")
@click.option("--cluster", type=click.IntRange(-(2**31), 2**31 - 1), metavar="N", help="Only this cluster.")
@click.option("--file", metavar="NAME", help="Only the rows of this input file.")
@only_flag
@with_input_flag
@output_flags
def results(job: str, output: str | None, style: str | None, **filters: Any) -> None:
    """The stored results of a finished job."""
    delivery.deliver(delivery.open_client().job(job), output, style, **filters)


COMMANDS = (jobs, results)
