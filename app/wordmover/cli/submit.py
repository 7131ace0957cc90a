"""The commands that submit jobs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from wordmover.cli import delivery
from wordmover.cli.flags import (
    flags_of,
    given,
    input_file,
    input_flags,
    job_flags,
    only_flag,
    plot_flag,
    reference_flag,
    with_input_flag,
)
from wordmover.sources import options_from
from wordmover_engine.dedup.rule import Match
from wordmover_engine.errors import InputError
from wordmover_tasks.options import AlignOptions, DedupOptions, JobOptions, MatrixOptions, ScoreOptions, SearchOptions

if TYPE_CHECKING:
    from wordmover.job import Job

key_flag = click.option("--idempotency-key", metavar="KEY", help="Submitting the same key again returns the same job.")


def _run(declared: type[JobOptions], paths: Sequence[str], reference: str | None, flags: dict[str, Any]) -> "Job":
    output, style, detach, key = (flags.pop(name) for name in ("output", "style", "detach", "idempotency_key"))
    filters: dict[str, Any] = {name: flags.pop(name) for name in ("only", "with_input") if name in flags}
    first = input_file(paths[0], flags)
    options = options_from(declared, given(flags))
    delivery.check_output(output, detach, [*paths, reference], filters, cleans=declared is DedupOptions)
    job = delivery.open_client(detach).submit(options, [replace(first, path=path) for path in paths], reference, key)
    delivery.finish(job, detach, output, style, filters)
    return job


@click.command()
@click.argument("pairs")
@flags_of(ScoreOptions)
@with_input_flag
@reference_flag
@input_flags
@job_flags
@key_flag
def score(pairs: str, reference: str | None, **flags: Any) -> None:
    """Score pairs: columns text_a, text_b and optionally id."""
    _run(ScoreOptions, [pairs], reference, flags)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@flags_of(DedupOptions)
@click.option("--against", metavar="FILE", help="Report the rows that duplicate a row of this file, instead.")
@only_flag
@input_flags
@job_flags
@key_flag
def dedup(corpus: tuple[str, ...], against: str | None, **flags: Any) -> None:
    """Find the duplicates in a file. Several files, or a folder of them, are one corpus."""
    _run(DedupOptions, corpus, against, flags)


@click.command()
@click.argument("queries")
@click.option("--corpus", metavar="FILE", required=True, help="The texts to search.")
@flags_of(SearchOptions)
@with_input_flag
@input_flags
@job_flags
@key_flag
def search(queries: str, corpus: str, **flags: Any) -> None:
    """Find the nearest texts of a corpus for each query."""
    _run(SearchOptions, [queries], corpus, flags)


@click.command()
@click.argument("corpus")
@flags_of(MatrixOptions)
@reference_flag
@plot_flag
@input_flags
@job_flags
@key_flag
def matrix(corpus: str, reference: str | None, plot: Path | None, **flags: Any) -> None:
    """Score all pairs of a small corpus."""
    if plot and flags["detach"]:
        raise InputError("--detach draws no picture; leave out one of the two")
    job = _run(MatrixOptions, [corpus], reference, flags)
    if plot and (rows := list(job.results())):
        from wordmover.plots import heat_map

        heat_map(plot, job.texts(), [list(row.values())[1:] for row in rows], job.status().options["metric"])


@click.command()
@click.argument("pairs")
@flags_of(AlignOptions)
@reference_flag
@input_flags
@job_flags
@key_flag
def align(pairs: str, reference: str | None, **flags: Any) -> None:
    """Match the sentences or paragraphs of pairs of long texts."""
    _run(AlignOptions, [pairs], reference, flags)


@click.command()
@click.argument("job")
@click.option("--threshold", type=float, help="The new, stricter threshold.")
@click.option("--match", type=click.Choice(get_args(Match)), help="Which rows are duplicates now.")
@only_flag
@job_flags
def recut(job: str, only: str | None, output: str | None, style: str | None, detach: bool, **changes: Any) -> None:
    """Redo a stored dedup job at a stricter threshold, or with another --match."""
    delivery.check_output(output, detach, [], {"only": only}, cleans=True)
    delivery.finish(delivery.open_client(detach).job(job).recut(**changes), detach, output, style, {"only": only})


COMMANDS = (score, dedup, search, matrix, align, recut)
