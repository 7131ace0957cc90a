"""The database and the workers, as one producer holds them."""

from functools import cached_property
from pathlib import Path
from typing import Self

from wordmover.dispatch import EmbeddedDispatch, QueueDispatch
from wordmover_db.database import Database
from wordmover_db.migrate import migrate
from wordmover_tasks.settings import Settings


class Backend:
    """Each is opened when it is first needed."""

    def __init__(
        self,
        database_url: str | None = None,
        broker_url: str | None = None,
        *,
        home: str | Path | None = None,
        cache: str | Path | None = None,
        detached: bool = False,
    ) -> None:
        self.settings = Settings.from_environment(database_url, broker_url, home, cache)
        self._detached = detached

    @cached_property
    def database(self) -> Database:
        database = Database(self.settings.database_url)
        migrate(database)
        return database

    @cached_property
    def dispatch(self) -> QueueDispatch | EmbeddedDispatch:
        if self.settings.broker_url:
            return QueueDispatch(self.settings, self.database)
        return EmbeddedDispatch(self.settings, self.database, self._detached)

    def close(self) -> None:
        for resource in ("dispatch", "database"):
            if resource in vars(self):
                vars(self).pop(resource).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
