"""The commands that submit jobs. There is one for each kind, made from what the kind says of itself."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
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
    together,
    with_input_flag,
)
from wordmover.files.reading import DataFile
from wordmover.sources import options_from
from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.table import METRICS
from wordmover_tasks.kinds import PURPOSES, kind_named

if TYPE_CHECKING:
    from wordmover.job import Job
    from wordmover_tasks.kinds.kind import JobKind


def _draw_matrix(job: Job[Any], path: Path) -> None:
    from wordmover.plots import heat_map

    if rows := list(job.results()):
        heat_map(path, job.texts(), [list(row.values())[1:] for row in rows], METRICS[job.status().options["metric"]])


_PICTURES: dict[str, Callable[[Job[Any], Path], None]] = {"matrix": _draw_matrix}
_FILTER_FLAGS = {"only": only_flag, "with_input": with_input_flag}


def _submit(kind: JobKind[Any], flags: dict[str, Any]) -> None:
    output, style, detach, key = (flags.pop(name) for name in ("output", "style", "detach", "idempotency_key"))
    filters = {name: flags.pop(name) for name in _FILTER_FLAGS if name in flags}
    paths, second, plot = flags.pop(kind.input_name), flags.pop(kind.second_input.name), flags.pop("plot", None)
    paths, others = paths if kind.several_files else [paths], list(second or ())
    if len(others) > 1 and not kind.second_input.several_files:
        raise InputError(f"--{kind.second_input.name} takes one file or folder")
    if plot and detach:
        raise InputError("--detach draws no picture; leave out one of the two")
    first = input_file(paths[0], flags)
    options = options_from(kind.options, given(flags))
    delivery.check_output(output, detach, [*paths, *others], filters, cleans="only" in kind.filters)
    rows, reference = [replace(first, path=path) for path in paths], list(map(DataFile, others)) or None
    job = delivery.open_client(detach).submit(kind, options, rows, reference, key)
    delivery.finish(job, detach, output, style, filters)
    if plot:
        _PICTURES[kind.name](job, plot)


def command_of(kind: JobKind[Any]) -> click.Command:
    second = kind.second_input
    flags = together(
        click.argument(kind.input_name, nargs=-1 if kind.several_files else 1, required=True),
        flags_of(kind.options),
        click.option(
            f"--{second.name}",
            metavar="FILE" + "..." * second.several_files,
            multiple=True,
            required=second.required,
            help=second.purpose,
        ),
        *(flag for name, flag in _FILTER_FLAGS.items() if name in kind.filters),
        *[plot_flag] * (kind.name in _PICTURES),
        input_flags,
        job_flags,
        click.option("--idempotency-key", metavar="KEY", help="Submitting the same key again returns the same job."),
    )
    return click.command(kind.name, help=PURPOSES[kind.name])(flags(lambda **values: _submit(kind, values)))


class _StandIn(click.Command):
    """Loading a kind loads SQLAlchemy, which `wordmover --help` and `compare` should not wait for."""

    def make_context(self, info_name: str | None, args: list[str], *others: Any, **keywords: Any) -> click.Context:
        kind = kind_named(str(self.name))
        args = _with_flag_repeated(args, f"--{kind.second_input.name}") if kind.second_input.several_files else args
        return command_of(kind).make_context(info_name, args, *others, **keywords)


def _with_flag_repeated(words: list[str], flag: str) -> list[str]:
    """So that `TEST --corpus train/*.jsonl` works. A flag of click takes one value, so TEST may also come last."""
    if flag not in words[1:] or words[0].startswith("--"):
        return words
    first = words.index(flag) + 1
    files = list(takewhile(lambda word: not word.startswith("-"), words[first + 1 :]))
    repeated = [word for file in files for word in (flag, file)]
    return [*words[: first + 1], *repeated, *words[first + 1 + len(files) :]]


@click.command()
@click.argument("job")
@click.option("--threshold", type=float, help="The new, stricter threshold.")
@click.option("--match", type=click.Choice(get_args(MatchMode)), help="Which rows are duplicates now.")
@only_flag
@job_flags
def recut(job: str, only: str | None, output: str | None, style: str | None, detach: bool, **changes: Any) -> None:
    """Redo a stored dedup job at a stricter threshold, or with another --match."""
    delivery.check_output(output, detach, [], {"only": only}, cleans=True)
    delivery.finish(delivery.open_client(detach).dedup_job(job).recut(**changes), detach, output, style, {"only": only})


COMMANDS = (*(_StandIn(name, help=purpose) for name, purpose in PURPOSES.items()), recut)
