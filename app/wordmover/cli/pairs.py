"""The commands that work on pairs directly, with no job."""

from pathlib import Path
from typing import Any

import click

from wordmover import direct
from wordmover.cli import delivery
from wordmover.cli.flags import flags_of, given, input_file, input_flags, plot_flag, reference_flag
from wordmover.cli.terminal import echo_json, echo_table, note, printable
from wordmover.files.reading import read_text
from wordmover.sources import options_from
from wordmover_engine.errors import InputError
from wordmover_engine.reports import Calibration, Comparison
from wordmover_tasks.options import CalibrateOptions, CompareOptions
from wordmover_tasks.settings import Settings

_MOVES_SHOWN = 30

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@click.argument("text_a")
@click.argument("text_b")
@flags_of(CompareOptions)
@click.option("--files", is_flag=True, help="TEXT_A and TEXT_B are files that hold the texts.")
@reference_flag
@plot_flag
@json_flag
def compare(
    text_a: str, text_b: str, files: bool, reference: str | None, plot: Path | None, as_json: bool, **flags: Any
) -> None:
    """Compare two texts: their scores, the word flow and the verdict."""
    if files:
        text_a, text_b = read_text(Path(text_a)), read_text(Path(text_b))
    comparison = direct.compare(
        Settings.from_environment(), text_a, text_b, options_from(CompareOptions, given(flags)), reference
    )
    if as_json:
        echo_json({**comparison.scores, **vars(comparison)})
    else:
        _echo_comparison(comparison)
    if plot:
        from wordmover.plots import word_flow

        word_flow(plot, comparison)


def _echo_comparison(comparison: Comparison) -> None:
    verdict = comparison.verdict
    echo_table(None, ((name, "undefined" if value is None else value) for name, value in comparison.scores.items()))
    if comparison.reason:
        click.echo(comparison.reason)
    click.echo(printable(f"{'duplicates' if verdict.duplicate else 'not duplicates'} ({verdict.reason})"))
    if moves := comparison.flow:
        if len(moves) > _MOVES_SHOWN:
            moves = sorted(moves, key=lambda move: -move.cost)[:_MOVES_SHOWN]
        click.echo()
        echo_table(["from", "to", "mass", "distance", "cost"], (vars(move).values() for move in moves))
        if hidden := len(comparison.flow) - len(moves):
            click.echo(f"and {hidden:,} cheaper moves; --json lists them all")
    if comparison.passages:
        click.echo()
        unmirrored = (row for row in comparison.passages if row["side"] == "a" or not row["mutual"])
        fields = ["side", "distance", "text", "match_text"]
        echo_table(fields, (map(row.get, fields) for row in unmirrored))


@click.command()
@click.argument("labelled_pairs", required=False)
@click.option("--job", help="Use the decisions made while reviewing this dedup job, in place of a file.")
@flags_of(CalibrateOptions)
@input_flags
@plot_flag
@json_flag
def calibrate(labelled_pairs: str | None, job: str | None, plot: Path | None, as_json: bool, **flags: Any) -> None:
    """Choose a dedup threshold from pairs with a label of 1 (duplicates) or 0."""
    file = input_file(labelled_pairs or "", flags)
    if bool(labelled_pairs) == bool(job):
        raise InputError("give either a file of labelled pairs or --job")
    options = options_from(CalibrateOptions, given(flags))
    pairs = delivery.open_client().dedup_job(job).labels() if job else file
    calibration = direct.calibrate(Settings.from_environment(), pairs, options)
    if as_json:
        echo_json(calibration)
    else:
        _echo_calibration(calibration, options)
    if plot:
        from wordmover.plots import calibration_curves

        calibration_curves(plot, calibration)


def _echo_calibration(calibration: Calibration, options: CalibrateOptions) -> None:
    echo_table(
        ["threshold", "guards", "precision", "recall", "merged"], (vars(point).values() for point in calibration.points)
    )
    if best := calibration.recommended:
        if not calibration.precise_enough:
            note(f"No setting reaches precision {options.precision:g} on these pairs; this is the most precise one.")
        flags = f"--metric {calibration.metric} --threshold {best.threshold:g}{'' if best.guards else ' --no-guards'}"
        flags += " --match story" * (options.match == "story") + " --fast" * options.fast
        click.echo(f"\nRecommended: {flags}  (precision {best.precision:.2f}, recall {best.recall:.2f})")


COMMANDS = (compare, calibrate)
