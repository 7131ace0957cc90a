"""The commands for models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wordmover.cli import delivery
from wordmover.cli.flags import flags_of, given, input_file, input_flags
from wordmover.cli.terminal import echo_table, note
from wordmover.sources import input_from, options_from
from wordmover_engine.encoders.pins import Pin
from wordmover_engine.reader.location import fetch_reader
from wordmover_tasks.options import JobOptions, TextOptions
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.settings import Settings

if TYPE_CHECKING:
    from wordmover_engine.models.importing import Imported


class TrainOptions(JobOptions, TextOptions):
    pass


name_flag = click.option("--name", required=True, help="What jobs will call the model, with --model.")


@click.group()
def models() -> None:
    """Prepare, import, train and list word vectors."""


@models.command()
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    metavar="REPOSITORY_OR_FOLDER",
    help="Also get this encoder, and let jobs over HTTP and Redis name it.",
)
def prepare(encoders: tuple[str, ...]) -> None:
    """Create or migrate the database, get the default model and the reader, and compile the kernels."""
    from wordmover_db import fleet
    from wordmover_engine.encoders.own import load_encoder
    from wordmover_tasks.shared_model import obtain
    from wordmover_workers.preload import compile_the_rest, preload

    client = delivery.open_client()
    fingerprint = obtain(client.database, client.settings.models)
    fetch_reader(client.settings.models)
    preload(client.settings.models, [fingerprint])
    compile_the_rest(client.settings.models, fingerprint)
    note(f"The default model {fingerprint} and the reader are ready.")
    for pin in map(Pin.of, encoders):
        load_encoder(client.settings.models, str(pin))
        with client.database.write() as connection:
            fleet.add_prepared_encoder(connection, pin.name, str(pin))
        note(f"The encoder {pin.name} is ready, at revision {pin.revision}.")


@models.command("list")
def list_models() -> None:
    """The models in this machine's cache."""
    store = Settings.from_environment().models
    manifests = {(name, fingerprint): store.manifest(fingerprint) for name, fingerprint in store.names().items()}
    rows = ((*key, f"{m.size:,} {m.kind}", m.dimensions, m.source) for key, m in manifests.items())
    echo_table(["name", "fingerprint", "size", "dimensions", "source"], rows)


@models.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@name_flag
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["auto", "word2vec", "word2vec-binary", "glove", "fasttext", "gensim"]),
    default="auto",
    help="All but gensim are recognised. That one is a pickle, and runs code when it is loaded.",
)
@click.option("--limit", type=click.IntRange(1), help="Take only the first words, which are the most frequent.")
def import_model(file: Path, name: str, file_format: Any, limit: int | None) -> None:
    """Import word2vec, GloVe, fastText or gensim vectors."""
    from wordmover_engine.models.importing import import_file

    _report(name, import_file(Settings.from_environment().models, file, name, file_format, limit))


@models.command()
@click.argument("corpus")
@name_flag
@click.option("--dimensions", type=click.IntRange(2, 2000), default=100, show_default=True)
@click.option("--epochs", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--min-count", type=click.IntRange(1), default=2, show_default=True, help="Rarer words get no trained vector."
)
@flags_of(TrainOptions, "segmenter", "user_dict", "text_columns")
@input_flags
def train(corpus: str, name: str, dimensions: int, epochs: int, min_count: int, **flags: Any) -> None:
    """Train word2vec on your own texts."""
    from wordmover_engine.models import importing

    file = input_file(corpus, flags)
    options = options_from(TrainOptions, given(flags))
    texts = RowReader(input_from(file, options.expected).blocks, options.expected).texts()
    store = Settings.from_environment().models
    _report(name, importing.train(store, texts, name, options.text_settings(), dimensions, epochs, min_count))


def _report(name: str, imported: Imported) -> None:
    note(f"Model {name} ({imported.fingerprint}): {imported.words:,} words of {imported.dimensions} dimensions.")
    if imported.skipped:
        note(f"Skipped {imported.skipped:,} words that were broken UTF-8, repeated, or had a zero or invalid vector.")


COMMANDS = (models,)
