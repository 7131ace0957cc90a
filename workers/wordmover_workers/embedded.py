"""The embedded runner: local processes that run one Client's jobs, with no broker.

A byte on standard input wakes an idle process. When the input closes, they finish those jobs and leave.
"""

import logging
import multiprocessing
import os
import signal
import sys
import time
from contextlib import closing, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from wordmover_db import shards
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_tasks.running.run import Ran, ShardRunner
from wordmover_tasks.settings import Settings
from wordmover_workers.preload import preload
from wordmover_workers.processes import is_alive

_POLL_SECONDS = (0.003, 0.05)
_OUTAGES_BORNE = 3
_GAVE_UP = 3
_STOP_SECONDS = 1.0

log = logging.getLogger("wordmover")


def _stop_on_signals() -> None:
    """Leaving by an exception hands back the shard in hand."""

    def stop(*_details: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        sys.exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def _work(settings: Settings, runner: str) -> None:
    _stop_on_signals()
    name = f"{runner}/{os.getpid()}"
    database = Database(settings.database_url, name)
    shard_runner, outages, pause = ShardRunner(settings, database, name, alone=True), 0, _POLL_SECONDS[0]
    listening = True
    while True:
        try:
            if shard_runner.run_next(runner=runner) in (Ran.SHARD, Ran.OPENED_MORE):
                outages, pause = 0, _POLL_SECONDS[0]
                continue
            with database.read() as connection:
                has_work = shards.runner_has_work(connection, runner)
        except DatabaseUnavailable as error:
            # Nobody watches this process, so it leaves, and the waiting Client reports why.
            if (outages := outages + 1) == _OUTAGES_BORNE:
                log.error("%s", error)
                sys.exit(_GAVE_UP)
            time.sleep(1)
            continue
        if has_work:
            time.sleep(pause)
            pause = min(1.3 * pause, _POLL_SECONDS[1])
        elif listening:
            listening = bool(os.read(0, 1))
        else:
            return


def main(runner: str, fingerprint: str) -> int:
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    _stop_on_signals()
    settings = Settings.from_environment()
    preload(settings.models, [fingerprint])
    children: list[BaseProcess] = []
    try:
        return _supervise(settings, runner, children)
    finally:
        _stop(settings, runner, children)


def _stop(settings: Settings, runner: str, children: list[BaseProcess]) -> None:
    """A child that is in compiled code cannot answer a signal, and is killed."""
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        child.terminate()
    for child in children:
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()
        child.join()
    if any(child.exitcode for child in children):
        with suppress(DatabaseUnavailable):
            _free_shards_of_the_dead(settings, runner)


def _free_shards_of_the_dead(settings: Settings, runner: str) -> None:
    with closing(Database(settings.database_url)) as database:
        shards.expire_leases(database, f"{runner}/", is_alive)


def _supervise(settings: Settings, runner: str, children: list[BaseProcess]) -> int:
    """Keeps `children` at strength until they leave."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    missing = settings.concurrency
    while children or missing:
        for _ in range(missing):
            started = context.Process(target=_work, args=(settings, runner), daemon=True)  # type: ignore[attr-defined]
            started.start()
            children.append(started)
        ended = wait([child.sentinel for child in children])
        for child in children:
            if child.sentinel in ended:
                child.join()
        codes = [child.exitcode for child in children if child.sentinel in ended]
        children[:] = [child for child in children if child.sentinel not in ended]
        if any(code and code > 0 for code in codes):
            return _GAVE_UP
        if missing := sum(map(bool, codes)):
            _free_shards_of_the_dead(settings, runner)
    return 0
