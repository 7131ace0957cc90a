"""The errors that users see. Each message names the cause and, where there is one, the remedy."""

import re
from collections.abc import Callable

# Between noncharacters, which repr() escapes in any text that a message quotes.
_OPTION = re.compile("\ufdd8(\\w+)\ufdd9")
# These tell how to read a file, and are no options of a job.
_FILE_OPTIONS = ("format", "encoding", "sheet", "header_row")


def option(name: str) -> str:
    """An option's name in a message. Each interface spells it as its users type it."""
    return f"\ufdd8{name}\ufdd9"


def spelled(template: str, spell: Callable[[str], str]) -> str:
    return _OPTION.sub(lambda found: spell(found[1]), template)


def from_stored(message: str) -> str:
    return re.sub(r"`([a-z_]+)`", lambda found: option(found[1]), message)


def _keyword(name: str) -> str:
    return f"DataFile(path, {name}=...)" if name in _FILE_OPTIONS else name


class WordmoverError(Exception):
    """The root of every error raised on purpose."""

    def __init__(self, template: str, field: str | None = None) -> None:
        super().__init__(spelled(template, _keyword))
        self.template, self.field = template, field

    @property
    def stored(self) -> str:
        """As a failed job keeps it, for any interface and for SQL."""
        return spelled(self.template, "`{}`".format)


class Unavailable(WordmoverError):
    """Something that the work needs is missing for now. Any other of these errors would only recur."""


class InputError(WordmoverError):
    """An option, a file or a row cannot be used."""


class ModelError(WordmoverError):
    """A model is missing, or cannot be built or imported."""


class DownloadFailed(ModelError, Unavailable):
    """This machine cannot fetch a model. Another may have it."""


class NotFound(WordmoverError):
    """There is no such job or collection."""


class JobError(WordmoverError):
    """A job has no results: it failed, was cancelled, or is still running."""
