"""Whether work that raised an error is worth another try. Intake and shards both ask here."""

import traceback
from enum import Enum

from wordmover_db.database import DatabaseUnavailable, StatementFailed
from wordmover_engine.errors import Unavailable, WordmoverError


class Failure(Enum):
    FINAL = "it would only recur, on any machine"
    OUTAGE = "the database cannot be used for now"
    DOUBTFUL = "the database broke off, because of an outage or of this very work"
    LOCAL = "this machine lacks something, such as disk space or a model"
    UNFORESEEN = "a fault of the program, or too little memory"


# The first that fits decides.
_BY_TYPE = (
    (StatementFailed, Failure.DOUBTFUL),
    (DatabaseUnavailable, Failure.OUTAGE),
    (Unavailable, Failure.LOCAL),
    (WordmoverError, Failure.FINAL),
    (OSError, Failure.LOCAL),
)


def failure_of(error: Exception) -> Failure:
    return next((failure for kind, failure in _BY_TYPE if isinstance(error, kind)), Failure.UNFORESEEN)


def cause_of(error: Exception) -> str:
    """The message of an unforeseen error could quote a text, so only its type is told."""
    if isinstance(error, WordmoverError):
        return error.stored
    return f"{type(error).__name__}: {error.strerror}" if isinstance(error, OSError) else type(error).__name__


def place_of(error: Exception) -> str:
    return "".join(traceback.format_tb(error.__traceback__))
