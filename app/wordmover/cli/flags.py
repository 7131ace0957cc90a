"""Command-line flags, made from the declarations of the options."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from wordmover.files.formats import FORMATS
from wordmover.files.reading import DataFile

type Command = Callable[..., Any]
OUTPUT_PATH = click.Path(path_type=Path)
_WORD_FILES = {"stopwords": "none|default|FILE", "user_dict": "FILE"}
_REPEATED = {"text_columns": "text_column", "metrics": "metric", "corpus_columns": "corpus_column"}
_PLOT_ENDINGS = (".png", ".svg", ".pdf")


def _bare(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return _bare(next(member for member in get_args(annotation) if member is not NoneType))
    return _bare(get_args(annotation)[0]) if get_origin(annotation) is Annotated else annotation


def flag_for(name: str) -> str:
    """How an option is typed on the command line. One that is a list is given once for each of its items."""
    return f"-{name}" if len(name) == 1 else f"--{_REPEATED.get(name, name).replace('_', '-')}"


def _flag(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    kind, flag = _bare(field.annotation), name.replace("_", "-")
    default = " ".join(map(str, field.default)) if isinstance(field.default, list | tuple) else field.default
    described = f"{field.description}  [default: {default}]" if default and kind is not bool else field.description
    details: dict[str, Any] = {"default": None, "help": described}
    if name in _WORD_FILES:
        return click.option(f"--{flag}", metavar=_WORD_FILES[name], **details)
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}" if field.default else f"--{flag}", name, is_flag=True, **details)
    if get_origin(kind) is list:
        return click.option(flag_for(name), name, multiple=True, **details)
    if get_origin(kind) is tuple:
        return click.option(f"--{flag}", type=float, nargs=len(get_args(kind)), **details)
    choice = click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind
    return click.option(flag_for(name), name, type=choice, **details)


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def flags_of(declared: type[BaseModel], *only: str) -> Callable[[Command], Command]:
    """The most specific options come first in the help."""
    order = [
        name for base in declared.__mro__ for name in inspect.get_annotations(base) if name in declared.model_fields
    ]
    return together(
        *(_flag(name, declared.model_fields[name]) for name in dict.fromkeys(order) if not only or name in only)
    )


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


def input_flags(command: Command) -> Command:
    return together(
        click.option(
            "--format", "file_format", type=click.Choice(FORMATS), help="The input's format, if its name does not tell."
        ),
        click.option("--encoding", help="The input's encoding, if it is not recognised."),
        click.option("--sheet", help="The sheet to read from an xlsx file."),
        click.option("--header-row", type=int, help="The row of a table that names its columns, or 0 for none."),
    )(command)


def input_file(path: str, flags: dict[str, Any]) -> DataFile:
    """Takes the input flags out of `flags`."""
    return DataFile(
        path, flags.pop("file_format"), flags.pop("encoding"), flags.pop("sheet"), header_row=flags.pop("header_row")
    )


def output_flags(command: Command) -> Command:
    return together(
        click.option(
            "-o",
            "--output",
            type=click.Path(),
            help="Write to this file: jsonl, json, csv, tsv, xlsx or parquet. A folder gets each input file, cleaned.",
        ),
        click.option(
            "--print",
            "style",
            type=click.Choice(["table", "jsonl", "csv", "tsv"]),
            help="Without -o, how to print.  [default: table in a terminal, else jsonl]",
        ),
    )(command)


def job_flags(command: Command) -> Command:
    return together(
        output_flags, click.option("--detach", is_flag=True, help="Print the job's id and return at once.")
    )(command)


def only_flag(command: Command) -> Command:
    described = "Write just the kept or dropped rows of the corpus, as they were; or the pairs that dedup spared."
    return click.option("--only", type=click.Choice(["kept", "dropped", "spared"]), help=described)(command)


def with_input_flag(command: Command) -> Command:
    return click.option("--with-input", is_flag=True, help="Add the texts and the input's other columns to each row.")(
        command
    )


def reference_flag(command: Command) -> Command:
    return click.option("--reference", metavar="FILE", help="Fit statistics (IDF, topics, variances) on this corpus.")(
        command
    )


def plot_flag(command: Command) -> Command:
    def check(_context: click.Context, _flag: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in _PLOT_ENDINGS:
            raise click.BadParameter(f"end its name in {', '.join(_PLOT_ENDINGS)}")
        return path

    return click.option(
        "--plot", type=OUTPUT_PATH, callback=check, help="Draw a picture to this png, svg or pdf file."
    )(command)
