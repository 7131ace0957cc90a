"""The process beside each worker that keeps work flowing: intake, lost wake-ups, dead children, heartbeat.

It is no thread of the worker, because a SQLite connection must not be open in a process that forks.
"""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from wordmover_db import fleet, shards
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_engine.errors import Unavailable
from wordmover_tasks.queue.broker import Broker
from wordmover_tasks.queue.intake import release_held, take_in
from wordmover_tasks.settings import Settings
from wordmover_workers.processes import is_alive

_SWEEP_SECONDS = 1.0
_HEARTBEAT_SECONDS = 4.0
_INTAKE_SECONDS = 0.05
_HELD_SECONDS = 10.0

log = logging.getLogger("wordmover")


def _repeat(duty: Callable[[], object], seconds: float) -> None:
    """Run a duty for ever, at once again while it returns True. An outage is logged when it starts."""
    failing = False
    while True:
        busy = False
        try:
            busy, failing = duty() is True, False
        except Unavailable as error:
            if not failing:
                log.warning("waiting: %s", error)
            failing = True
        time.sleep(0 if busy else max(seconds, failing))


def main(worker: str, parent: int, processes: int) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s sweeper %(message)s")
    settings = Settings.from_environment()
    # Taking in a large job must not hold up the wake-ups.
    database, waker, inbox = Database(settings.database_url), Broker(settings.redis), Broker(settings.redis)

    def heartbeat() -> None:
        with database.write() as transaction:
            fleet.report_alive(transaction, worker, processes, settings.models.names())

    def sweep() -> None:
        shards.expire_leases(database, f"{worker}/", is_alive)
        waker.wake(database)

    def intake() -> bool:
        return take_in(inbox, database) and waker.wake(database)

    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    duties = [(heartbeat, _HEARTBEAT_SECONDS), (sweep, _SWEEP_SECONDS), (intake, _INTAKE_SECONDS)]
    duties.append((lambda: release_held(inbox), _HELD_SECONDS))
    threads = [threading.Thread(target=_repeat, args=duty, daemon=True) for duty in duties]
    for thread in threads:
        thread.start()
    # If a duty dies of something unforeseen, leaving makes the worker start a new sweeper.
    while os.getppid() == parent and all(thread.is_alive() for thread in threads) and not stop.wait(0.2):
        pass
    with suppress(DatabaseUnavailable), database.write() as transaction:
        fleet.report_gone(transaction, worker)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
