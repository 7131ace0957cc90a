"""Where the database, the broker and the models are."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from wordmover_engine.errors import InputError
from wordmover_engine.models.store import ModelStore
from wordmover_tasks.queue.redis_url import RedisAddress


@dataclass(frozen=True)
class Settings:
    home: Path
    cache: Path
    database_url: str = field(repr=False)
    broker_url: str | None = field(repr=False)
    lease_seconds: int
    concurrency: int
    shard_seconds: int

    @classmethod
    def from_environment(
        cls,
        database_url: str | None = None,
        broker_url: str | None = None,
        home: str | Path | None = None,
        cache: str | Path | None = None,
    ) -> Settings:
        """Arguments win over the environment. An empty `broker_url` means no broker."""
        given = os.environ.get
        home = Path(home or given("WORDMOVER_HOME") or platformdirs.user_data_dir("wordmover"))
        cache = Path(cache or given("WORDMOVER_CACHE") or platformdirs.user_cache_dir("wordmover"))
        home, cache = home.expanduser().absolute(), cache.expanduser().absolute()
        broker_url = given("WORDMOVER_BROKER_URL") if broker_url is None else broker_url
        if broker_url:
            RedisAddress.of(broker_url)
        database_url = database_url or given("WORDMOVER_DATABASE_URL") or f"sqlite:///{home / 'wordmover.db'}"
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        lease, concurrency = _count("WORDMOVER_LEASE_SECONDS", 7), _count("WORDMOVER_CONCURRENCY", cores)
        shard = _count("WORDMOVER_SHARD_SECONDS", 3600)
        return cls(home, cache, database_url, broker_url or None, lease, concurrency, shard)

    @property
    def models(self) -> ModelStore:
        """The cache, as the users of this database see it."""
        place = self.database_url.rpartition("@")[2]
        return ModelStore(self.cache, hashlib.sha256(os.fsencode(place)).hexdigest()[:16])

    @property
    def redis(self) -> RedisAddress:
        return RedisAddress.of(str(self.broker_url))

    def as_environment(self) -> dict[str, str]:
        return {
            "WORDMOVER_HOME": str(self.home),
            "WORDMOVER_CACHE": str(self.cache),
            "WORDMOVER_DATABASE_URL": self.database_url,
            "WORDMOVER_BROKER_URL": self.broker_url or "",
            "WORDMOVER_LEASE_SECONDS": str(self.lease_seconds),
            "WORDMOVER_SHARD_SECONDS": str(self.shard_seconds),
            "WORDMOVER_CONCURRENCY": str(self.concurrency),
        }


def _count(variable: str, default: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f"{variable} must be a whole number of at least 1, not {value!r}")
    return int(value)
