"""Dealing records from the shards of one stage to those of a later one, through the database."""

from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from wordmover_db import inputs, shards
from wordmover_engine.arrays import Array, starts_of
from wordmover_tasks.kinds.kind import Stage, Store
from wordmover_tasks.running.work import Work


class Shuffle(NamedTuple):
    """The records are of one NumPy type. Each shard of the `stage` receives those that were dealt to its number."""

    name: str
    record: np.dtype[Any]
    stage: Stage

    def receivers(self, work: Work) -> int:
        def count() -> int:
            with work.database.read() as connection:
                return shards.count(connection, work.job.id, self.stage.name)

        return work.remember(f"shards of {self.stage.name}", count)

    def dealing_by_key(self, work: Work, records: Array, keys: Array) -> Store:
        """Equal keys meet, and a receiver with a higher number gets higher keys."""
        leading = keys.astype(np.uint64) >> np.uint64(8 * keys.itemsize - 32)
        return self.dealing(work, records, leading * np.uint64(self.receivers(work)) >> np.uint64(32))

    def dealing(self, work: Work, records: Array, to: Array) -> Store:
        to = to.astype(np.uint16)
        ordered, starts = records.take(np.argsort(to, kind="stable")), starts_of(np.bincount(to))
        piles = {
            f"{self.name} {number}": ordered[starts[number] : starts[number + 1]].tobytes()
            for number in np.flatnonzero(np.diff(starts)).tolist()
        }
        sender = -work.number if work.span.reference else work.number
        return lambda connection: inputs.save_artifacts(connection, work.job.id, sender, piles)

    def received(self, work: Work) -> Array:
        with work.database.read() as connection:
            data = inputs.load_artifact(connection, work.job.id, f"{self.name} {work.number}")
        return np.frombuffer(data, self.record)

    def discarding(self, work: Work) -> Store:
        """What the shard has received, so that its room serves the next stage."""

        def discard(connection: Connection) -> None:
            inputs.delete_artifact(connection, work.job.id, f"{self.name} {work.number}")

        return discard
