"""The commands for collections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from wordmover.cli import delivery
from wordmover.cli.flags import Command, output_flags, together
from wordmover.cli.terminal import echo_table, note
from wordmover.files.writing import Table
from wordmover_tasks.reading.blocks import Block

if TYPE_CHECKING:
    from wordmover.job import Job


@click.group()
def collections() -> None:
    """Ask, edit, export and delete the collections that `dedup --collection` builds."""


@collections.command("list")
def list_collections() -> None:
    """Each collection and its number of rows."""
    echo_table(["name", "rows"], ((row.name, row.size) for row in delivery.open_client().collections()))


def _question_flags(command: Command) -> Command:
    return together(
        click.argument("name"),
        click.argument("texts", metavar="TEXT...", nargs=-1, required=True),
        click.option("--group", help="The texts' group, if the collection has groups."),
        click.option("--time", help="The texts' time, if it has a window.  [default: now]"),
        click.option("--vector", metavar="JSON", help="The text's vector, if it holds your own."),
        output_flags,
    )(command)


def _write_answers(
    texts: Sequence[str], answers: Sequence[Sequence[Any]], output: str | None, style: str | None
) -> None:
    """A text without an answer has no row."""
    rows = [
        {"query": text} | {f"input_{name}" if name == "query" else name: cell for name, cell in row.items()}
        for text, found in zip(texts, answers, strict=True)
        for row in found
    ]
    if rows or output:
        delivery.write_rows(Table(list(rows[0] if rows else ["query", "id", "text"]), [Block(rows)]), output, style)
    if unanswered := sum(not found for found in answers):
        note("Nothing found." if len(texts) == 1 else f"Nothing found for {unanswered:,} of {len(texts):,} texts.")


@collections.command()
@_question_flags
def lookup(name: str, texts: tuple[str, ...], output: str | None, style: str | None, **given: Any) -> None:
    """The stored row that each text duplicates. Nothing is stored."""
    found = delivery.open_client().collection(name).lookup(texts, **given)
    _write_answers(texts, [[row] if row else [] for row in found], output, style)


@collections.command()
@_question_flags
@click.option("-k", type=int, default=10, show_default=True, help="How many rows to find for each text.")
def search(name: str, texts: tuple[str, ...], k: int, output: str | None, style: str | None, **given: Any) -> None:
    """The stored rows that are nearest to each text. For a file of queries: search --collection."""
    _write_answers(texts, delivery.open_client().collection(name).search(texts, k, **given), output, style)


def _removed_by(job: Job[Any]) -> int:
    delivery.wait(job)
    summary = job.status().summary
    again = (
        f" Their {summary['placed_again']:,} duplicates were placed again, and {summary['kept_again']:,} are now kept."
    )
    note(f"Removed {delivery.rows_in_words(summary['removed'])}.{again * bool(summary['placed_again'])}")
    return summary["removed"]


@collections.command()
@click.argument("name")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def remove(name: str, ids: tuple[str, ...]) -> None:
    """Take out the rows with these ids."""
    if unknown := len(set(ids)) - _removed_by(delivery.open_client().collection(name).removal_of(ids)):
        note(f"The collection did not have {unknown:,} of the ids.")


@collections.command()
@click.argument("name")
@click.option("--older-than", required=True, metavar="AGE", help="Such as 30d or 12h.")
def expire(name: str, older_than: str) -> None:
    """Take out old rows: by their time column, or else by when they were added."""
    _removed_by(delivery.open_client().collection(name).expiry_of(older_than))


@collections.command()
@click.argument("name")
@output_flags
def export(name: str, output: str | None, style: str | None) -> None:
    """Every row of a collection, with its cluster and its other columns."""
    with delivery.open_client().collection(name).table() as table:
        delivery.write_rows(table, output, style)


@collections.command("delete")
@click.argument("name")
@click.confirmation_option(prompt="Delete the collection and all its rows?")
def delete_collection(name: str) -> None:
    """Remove a collection and all its rows."""
    delivery.open_client().collection(name).delete()
    note(f"Collection {name} is deleted.")


COMMANDS = (collections,)
