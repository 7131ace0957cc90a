"""A service that suffers faults, and the count of what they damaged."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any, NamedTuple

import psutil

from tests.rig import samples
from tests.rig.faults import LEASE_SECONDS, cancel_and_retry
from tests.rig.servers import Postgres, Redis, until
from tests.rig.site import HOOKS, Site
from wordmover_db.database import DatabaseUnavailable

# A kind of work, and the stage to strike in.
TARGETS = [
    ("score", "score"),
    *(("dedup", stage) for stage in ("prepare", "copies", "keys", "candidates", "match", "link", "cluster", "keep")),
    ("collection", "recall"),
    ("collection", "finish"),
    ("replacement", "finish"),
    ("removal", "remove"),
    ("review", "place"),
    ("leaks", "scan"),
    ("leaks", "weigh"),
]
MOMENTS = ("computing", "writing")
_RESULT_TABLES = {"scores": "job_id, row_no, metric", "members": "job_id, row_no", "leaks": "job_id, row_no"}
_ROWS = [{"id": f"r{number}", "text": title} for number, title in enumerate(samples.titles(400))]


class Held(NamedTuple):
    job: Any
    moment: str
    shard: int
    worker: Any
    child: psutil.Process


class Damage(NamedTuple):
    """In rows. `undecided` counts decisions that were confirmed and lost, or that were applied in part."""

    lost: int
    doubled: int
    changed: int
    undecided: int
    missed_the_stage: bool


class Service(ExitStack):
    """Two workers on servers of their own."""

    def __init__(self, folder, database, **variables):
        super().__init__()
        self.redis = self.enter_context(Redis())
        self.postgres = self.enter_context(Postgres()) if database == "postgresql" else None
        url = self.postgres.new_database() if self.postgres else None
        variables |= HOOKS | {"TEST_GATES": f"{folder}/gates", "WORDMOVER_LEASE_SECONDS": str(LEASE_SECONDS)}
        self.site = self.enter_context(Site(folder, url, self.redis.url, **variables))
        self._gates, self._names = self.site.folder / "gates", count()
        self._gates.mkdir()
        self._drop_keys()
        self.workers = [self.site.worker(wait=False) for _ in range(2)]
        for worker in self.workers:
            self.site.await_ready(worker)
        self._expected = {kind: self._rows_of(self._ready(kind)()) for kind in dict(TARGETS)}
        self._reviewer, self._undecided = self.enter_context(ThreadPoolExecutor(1)), []

    def _drop_keys(self):
        """With their primary keys, these tables could not show a row that was stored twice."""
        with self.site.client.database.write() as connection:
            for table, key in _RESULT_TABLES.items():
                connection.exec_driver_sql(f"CREATE TABLE unkeyed AS SELECT * FROM {table}")
                connection.exec_driver_sql(f"DROP TABLE {table}")
                connection.exec_driver_sql(f"ALTER TABLE unkeyed RENAME TO {table}")
                connection.exec_driver_sql(f"CREATE INDEX {table}_key ON {table} ({key})")

    def _ready(self, kind):
        """The function that submits the job. Each new process would load the reader, so dedup does without."""
        client, name = self.site.client, f"c{next(self._names)}"
        in_collection = kind in ("collection", "replacement", "removal", "review")
        if in_collection:
            first = client.dedup(_ROWS[:200], collection=name, fast=True).wait(120)

        def submit():
            with samples.small_shards(0.003):
                if kind == "score":
                    return client.score(samples.pairs(400))
                if kind == "leaks":
                    return client.leaks(_ROWS[:100], _ROWS[50:])
                if kind == "removal":
                    return client.collection(name).removal_of(row["id"] for row in _ROWS[:60])
                if kind == "review":
                    first.not_a_duplicate(first.clusters()[0].duplicates[0].row)
                    own = f"SELECT id FROM jobs WHERE kind = 'review' AND collection = '{name}'"
                    return client.job(*self.site.query(own)[0])
                if kind == "replacement":
                    changed = [
                        row | {"text": other["text"]} for row, other in zip(_ROWS[:60], _ROWS[300:], strict=False)
                    ]
                    return client.dedup(changed, collection=name, replace=True)
                return client.dedup(_ROWS[150:], fast=True, collection=name if in_collection else None)

        return submit

    def _rows_of(self, job):
        """Its results, and all that its collection holds."""
        rows, name = list(job.wait(120).results()), job.status().options.get("collection")
        sizes = [{"size": each["size"]} for each in self.site.client.collections() if each["name"] == name]
        rows += job.results(only="dropped") if job.status().kind == "leaks" else []
        return rows + (list(self.site.client.collection(name).rows()) + sizes if name else [])

    def replace(self, worker):
        worker.kill()
        self.workers[self.workers.index(worker)] = self.site.worker(wait=False)

    def suffer(self, fault, kind, stage, moment):
        """Run a job, strike while one of the stage's shards is at that moment, and count the damage."""
        for worker in self.workers:
            self.site.await_ready(worker)
        if fault is cancel_and_retry and not self.postgres:
            moment = "computing"  # SQLite has one writer at a time.
        submit, decision = self._ready(kind), self._next_decision()
        (self._gates / f"{stage}-{moment}").touch()
        job = submit()
        [taken] = until(lambda: list(self._gates.glob("taken-*")))
        process, shard = map(int, taken.name.split("-")[1:])
        child = psutil.Process(process)
        [worker] = [worker for worker in self.workers if worker.popen.pid == child.ppid()]
        in_hand = self.site.query(f"SELECT job_id, stage FROM shards WHERE id = {shard} AND NOT done")
        deciding = self._reviewer.submit(self._decide, *decision)
        for _ in fault(self, Held(job, moment, shard, worker, child)):
            taken.unlink()
        confirmed, rows, expected = deciding.result(), self._rows_of(job), self._expected[kind]
        table = {"score": "scores", "leaks": "leaks"}.get(kind, "members")
        [(stored, distinct)] = self.site.query(
            f"SELECT count(*), count(DISTINCT row_no) FROM {table} WHERE job_id = '{job.id}'"
        )
        return Damage(
            max(len(expected) - len(rows), job.status().rows - distinct),
            max(len(rows) - len(expected), stored - distinct),
            sum(row != right for row, right in zip(rows, expected, strict=False)),
            self._is_undecided(*decision, confirmed),
            in_hand != [(job.id, stage)],
        )

    def _next_decision(self):
        if not self._undecided:
            job = self._ready("dedup")()
            self._undecided = [(job, number) for number, row in enumerate(self._rows_of(job), 1) if not row["keep"]]
        return self._undecided.pop()

    def _decide(self, job, row):
        """Beside the fault. Tells whether it was confirmed."""
        with suppress(DatabaseUnavailable):
            kept = job.cluster(job.find(after=row - 1, limit=1)[0].cluster).kept_row
            (job.not_a_duplicate if row % 2 else job.keep_instead)(row, of=kept)
            return True
        return False

    def _is_undecided(self, job, row, confirmed):
        rows = list(job.results())
        kept = [each for each in rows if each["keep"]]
        applied = rows[row - 1]["keep"]
        whole = len(kept) == job.status().summary["kept"] == len(rows) - sum(each["duplicates"] for each in kept)
        recorded = self.site.query(
            f"SELECT 1 FROM reviews WHERE job_id = '{job.id}' AND {row} IN (row_no, other_row_no)"
        )
        return not whole or (confirmed and not applied) or applied != bool(recorded)
