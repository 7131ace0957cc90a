"""From the name of an encoder to one exact state of it, so that all workers use the same."""

from pathlib import Path

from wordmover_db import fleet
from wordmover_db.database import Database
from wordmover_engine.encoders.pins import Pin
from wordmover_engine.errors import InputError, option
from wordmover_tasks.options import BaseOptions


def _prepared(database: Database) -> dict[str, str]:
    with database.read() as connection:
        return fleet.prepared_encoders(connection)


def with_pinned_encoder[Options: BaseOptions](database: Database, options: Options) -> Options:
    """For a caller on this machine, who may name any."""
    if not (name := options.own_encoder):
        return options
    prepared = None if Path(name).is_dir() else _prepared(database).get(name)
    return options.model_copy(update={"encoder": prepared or str(Pin.of(name))})


def with_prepared_encoder[Options: BaseOptions](database: Database, options: Options) -> Options:
    """For a caller from outside, who must not make this machine download a model or read a folder."""
    if not (name := options.own_encoder):
        return options
    prepared = _prepared(database)
    if name not in (*prepared, *prepared.values()):
        raise InputError(
            f"{option('encoder')}: {name[:100]!r} is not on offer here ({', '.join(sorted(prepared)) or 'none is'}); "
            "the operator adds one with `wordmover models prepare --encoder NAME`",
            "options.encoder",
        )
    return options.model_copy(update={"encoder": prepared.get(name, name)})
