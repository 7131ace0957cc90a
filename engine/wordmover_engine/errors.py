"""The errors that users see. Each message names the cause and, where there is one, the remedy."""


class WordmoverError(Exception):
    """The root of every error raised on purpose. Running the same work again would not help."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InputError(WordmoverError):
    """An option, a file or a row cannot be used."""


class ModelError(WordmoverError):
    """A model is missing, or cannot be built or imported."""


class NotFound(WordmoverError):
    """There is no such job or collection."""


class JobError(WordmoverError):
    """A job has no results: it failed, was cancelled, or is still running."""
