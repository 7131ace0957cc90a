"""Loaded into processes under test through PYTHONPATH, to make faults land where they hurt."""

import os
import signal
import time
import unicodedata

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
