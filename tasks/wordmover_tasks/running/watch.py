"""Watching a shard while it runs: renewing its lease, and ending its process once its work is no longer wanted.

Compiled code cannot be interrupted. Being killed is safe at any moment, and the process's parent starts another.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wordmover_db import shards
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_db.shards import Lease
from wordmover_tasks.settings import Settings

_LOOK_SECONDS = 0.5
# Most shards end by themselves within this, and their process keeps its loaded models.
_GRACE_SECONDS = 1.0
_RENEWALS_PER_LEASE = 5

log = logging.getLogger("wordmover")


@contextmanager
def watched(database: Database, lease: Lease, settings: Settings, replaceable: bool) -> Iterator[None]:
    finished, started = threading.Event(), time.monotonic()

    def renew() -> None:
        """In a thread of its own, since on SQLite it may wait long for another writer."""
        while not finished.wait(settings.lease_seconds / _RENEWALS_PER_LEASE):
            with suppress(DatabaseUnavailable):
                shards.renew(database, lease, settings.lease_seconds)

    def look() -> None:
        while not finished.wait(_LOOK_SECONDS):
            with suppress(DatabaseUnavailable):
                if time.monotonic() - started > settings.shard_seconds:
                    shards.fail(database, lease, _overrun(lease, settings))
                if replaceable and not shards.is_held(database, lease) and not finished.wait(_GRACE_SECONDS):
                    log.warning("job=%s shard=%s is no longer wanted; its process ends", lease.job.id, lease.shard_id)
                    os.kill(os.getpid(), signal.SIGKILL)

    for duty in (renew, look):
        threading.Thread(target=duty, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _overrun(lease: Lease, settings: Settings) -> str:
    return (
        f"a shard of the stage {lease.stage} ran for more than {settings.shard_seconds:,} s; "
        "raise WORDMOVER_SHARD_SECONDS and retry, or split the input"
    )
