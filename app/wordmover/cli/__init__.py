"""The command line: a thin layer over the Client."""

import io
import os
import sys

import click

from wordmover.cli import collections, manage, models, pairs, service, submit
from wordmover.cli.flags import flag_for
from wordmover.cli.terminal import printable
from wordmover_engine.errors import InputError, WordmoverError, spelled


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="wordmover")
def cli() -> None:
    """Text similarity and de-duplication for Chinese and English.

    With WORDMOVER_BROKER_URL set, jobs go to Celery workers; without it, they run in local processes.
    """


for module in (pairs, submit, manage, collections, models, service):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    """Exits with 2 for bad input, 1 for any other error, and 130 when interrupted."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(cli.main(prog_name="wordmover", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (WordmoverError, click.ClickException, OSError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        message = spelled(error.template, flag_for) if isinstance(error, WordmoverError) else message
        click.echo(f"Error: {printable(message)}", err=True)
        sys.exit(2 if isinstance(error, InputError | click.UsageError) else 1)
    except click.Abort:
        sys.exit(130)
