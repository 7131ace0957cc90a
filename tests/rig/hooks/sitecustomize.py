"""Loaded into processes under test through PYTHONPATH, to make faults land where they hurt."""

import os
import signal
import time
import unicodedata
from contextlib import suppress
from pathlib import Path

if poison := os.environ.get("TEST_POISON"):
    normalize = unicodedata.normalize

    def crashing(form, text):
        if poison in text:
            os.kill(os.getpid(), signal.SIGKILL)
        return normalize(form, text)

    unicodedata.normalize = crashing

if pause := float(os.environ.get("TEST_PAUSE", 0)):
    from wordmover_db import shards

    finish = shards.finish

    def slow_finish(database, lease, store):
        """Lingers before the transaction, and again between writing the rows and the fence."""

        def slow_store(connection):
            summary = store(connection)
            time.sleep(pause / 3)
            return summary

        time.sleep(pause)
        return finish(database, lease, slow_store)

    shards.finish = slow_finish

if gates := os.environ.get("TEST_GATES"):
    from wordmover_db import shards

    ungated_finish = shards.finish

    def _stop_at(moment, lease):
        """The first shard to find a gate for its stage takes it, and waits until it is removed."""
        gate = Path(gates) / f"{lease.stage}-{moment}"
        if gate.exists():
            with suppress(FileNotFoundError):
                taken = gate.rename(Path(gates) / f"taken-{os.getpid()}-{lease.shard_id}")
                while taken.exists():
                    time.sleep(0.005)

    def gated_finish(database, lease, store):
        def gated_store(connection):
            summary = store(connection)
            _stop_at("writing", lease)
            return summary

        _stop_at("computing", lease)
        return ungated_finish(database, lease, gated_store)

    shards.finish = gated_finish

if os.environ.get("TEST_WITHOUT_FENCE"):
    from wordmover_db import shards

    def _no_fence(connection, lease):
        connection.exec_driver_sql(f"UPDATE shards SET done = true WHERE id = {lease.shard_id}")

    shards._fence = _no_fence

if piece_bytes := os.environ.get("TEST_PIECE_BYTES"):
    from wordmover_db import blobs

    blobs.PIECE_BYTES = int(piece_bytes)

if flag := os.environ.get("TEST_BUG_WHILE"):
    from wordmover_db import shards

    add = shards.add

    def faulty_add(connection, job_id, *arguments, **options):
        if job_id == "faulty" and Path(flag).exists():
            raise KeyError("a bug")
        add(connection, job_id, *arguments, **options)

    shards.add = faulty_add

if oldest := os.environ.get("TEST_OLDEST_REDIS"):
    from wordmover_tasks.queue import broker

    broker.OLDEST_REDIS = int(oldest)
