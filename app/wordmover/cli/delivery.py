"""Waiting for a job in a terminal, and handing over its results."""

import signal
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wordmover.cli.terminal import echo_table, note, shown
from wordmover.files.targets import NO_FOLDER, check_target, format_for, names_a_folder, path_digest
from wordmover.files.writing import Table, encode, write_file
from wordmover_engine.errors import InputError

if TYPE_CHECKING:
    from wordmover.client import Client
    from wordmover.dedup_job import DedupJob
    from wordmover.job import Job
    from wordmover.job_status import JobStatus

_CLUSTERS_SHOWN = 200


def open_client(detached: bool = False) -> Client:
    from wordmover.client import Client

    return click.get_current_context().with_resource(Client(detached=detached))


def check_output(
    output: str | None, detach: bool, inputs: Iterable[str | None], filters: Mapping[str, Any], cleans: bool
) -> None:
    """Before any work is done. Only a job that `cleans` its input can write to a folder."""
    if detach and (output or any(filters.values())):
        raise InputError("--detach writes no results; get them later with `wordmover results JOB`")
    if not output:
        return
    folder, only = names_a_folder(output), filters.get("only")
    if folder and (not cleans or only == "spared" or "-" in inputs):
        raise InputError(NO_FOLDER)
    if not folder and format_for(Path(output)) == "txt" and only in (None, "spared"):
        raise InputError("a .txt holds texts alone, so it needs dedup --only kept; or choose another format")
    check_target(Path(output), [path_digest(path) for path in inputs if path], folder)


def wait(job: Job[Any], timeout: float | None = None) -> None:
    from tqdm import tqdm

    said: set[str | None] = {None}
    with ExitStack() as stack:
        shape = "{desc:<10} {percentage:3.0f}%|{bar:30}| {elapsed}"
        bar = stack.enter_context(tqdm(total=1.0, bar_format=shape, leave=False, disable=None, desc="starting"))

        def show(status: JobStatus) -> None:
            if status.waiting_for not in said:
                said.add(status.waiting_for)
                bar.clear()
                note(f"Waiting for {status.waiting_for}")
            bar.set_description_str(status.stage if status.status == "running" else "starting", refresh=False)
            bar.n = min(status.progress, 1.0)
            bar.refresh()

        # As with Ctrl-C, the local processes stop too.
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        try:
            job.wait(timeout, show)
        except KeyboardInterrupt:
            stack.close()
            note(f"Interrupted. Nothing is lost: `wordmover jobs wait {job.id}` continues.")
            raise


def finish(job: Job[Any], detach: bool, output: str | None, style: str | None, filters: Mapping[str, Any]) -> None:
    status = job.status()
    for remark in status.notes:
        note(remark)
    usual = status.text_columns in (["text"], ["text_a", "text_b"]) and status.id_column in ("id", None)
    if status.rows and not usual:
        ids = repr(status.id_column) if status.id_column else "row numbers"
        *others, last = map(repr, status.text_columns)
        note(f"Texts from {', '.join(others) + ' and ' * bool(others)}{last}; ids from {ids}.")
    if not job.announced:
        note(f"The job is stored, and will start when a worker sees it. Redis was not told: {job.why_unannounced}")
    if detach:
        click.echo(job.id)
        return
    wait(job)
    deliver(job, output, style, **filters)
    note(summary_of(job.status()))


def rows_in_words(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def summary_of(status: JobStatus) -> str:
    summary, sentences = status.summary, []
    counts = {"kept": "kept", "identical": "identical", "near": "near duplicates", "already_stored": "already stored"}
    counts |= {"replaced": "replaced", "removed": "removed", "leaked": "leaked"}
    parts = [f"{summary.get(name):,} {words}" for name, words in counts.items() if name in summary]
    sentences.append(", ".join([f"Job {status.id}: {rows_in_words(status.rows)}", *parts]))
    if "corpus_rows" in summary:
        sentences.append(
            f"{summary['leaking_rows']:,} of the corpus's {rows_in_words(summary['corpus_rows'])} hold an item"
        )
    if boilerplate := summary.get("boilerplate"):
        sentences.append(f"{boilerplate:,} more items share only boilerplate with the corpus")
    if skipped := summary.get("not_compared"):
        sentences.append(f"{rows_in_words(skipped)} had no text to compare")
    if differing := summary.get("differ_elsewhere"):
        names = ", ".join(f"{name!r} {count:,}" for name, count in summary["differing_columns"].items())
        sentences.append(
            f"Of the dropped, {rows_in_words(differing)} differed in a column that was not compared ({names})"
        )
    if spared := summary.get("spared"):
        reasons = ", ".join(f"{count:,} {kind}" for kind, count in spared.items())
        sentences.append(f"Spared {sum(spared.values()):,} near pairs: {reasons}")
    if more := summary.get("story_would_drop"):
        sentences.append(f"--match story would drop about {more:,} more")
    if crowded := summary.get("crowded"):
        sentences.append(f"For {crowded:,} texts with very many near ones, only the likeliest pairs are counted")
    return ". ".join(sentences) + "."


def deliver(job: Job[Any], output: str | None, style: str | None, **filters: Any) -> None:
    from wordmover.dedup_job import DedupJob

    unfiltered = all(value is None or value is False for value in filters.values())
    if output:
        job.columns()  # Unlike `export`, this does not wait for the job.
        job.export(output, **filters)
    elif _style(style) == "table" and unfiltered and isinstance(job, DedupJob):
        _echo_clusters(job)
    else:
        with job.output(**filters) as results:
            write_rows(results.table(), None, style)


def _style(style: str | None) -> Any:
    return style or ("table" if sys.stdout.isatty() else "jsonl")


def write_rows(table: Table, output: str | None, style: str | None) -> None:
    if output:
        write_file(Path(output), table)
    elif _style(style) == "table":
        for number, block in enumerate(table.blocks):
            echo_table(None if number else table.columns, zip(*map(block.column, table.columns), strict=True))
    else:
        sys.stdout.buffer.writelines(encode(_style(style), table, for_excel=False))
        sys.stdout.buffer.flush()


def _echo_clusters(job: DedupJob) -> None:
    clusters = job.clusters(limit=_CLUSTERS_SHOWN + 1)
    for cluster in sorted(clusters[:_CLUSTERS_SHOWN], key=lambda cluster: abs(cluster.cluster)):
        click.echo(f"keep  {shown(cluster.kept_id)}  {shown(cluster.kept_text)}")
        for row in cluster.duplicates:
            click.echo(f"drop  {shown(row.id)}  {shown(row.text)}  ({row.distance or 0:.2f}, {shown(row.reason)})")
        hidden = cluster.size - 1 - len(cluster.duplicates)
        click.echo(f"      and {hidden:,} more\n" if hidden else "")
    if len(clusters) > _CLUSTERS_SHOWN:
        note(
            f"These are the {_CLUSTERS_SHOWN} least certain clusters. For every row: wordmover results {job.id} -o FILE"
        )
