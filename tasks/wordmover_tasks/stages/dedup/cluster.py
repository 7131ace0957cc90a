"""The stage that forms the clusters of some components, and stores the results of their rows."""

from collections import Counter
from typing import Any

import numpy as np

from wordmover_db import matches, uncompared
from wordmover_db.schema import Cluster, Member
from wordmover_engine.arrays import Array, Longs
from wordmover_engine.dedup.clusters import Outcome, Rows, Settled, form_clusters
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.link import LINKED
from wordmover_tasks.stages.dedup.loading import loaded
from wordmover_tasks.stages.dedup.match import duplicates_of
from wordmover_tasks.stages.dedup.numbering import places_in, turns_of
from wordmover_tasks.stages.dedup.texts import recalled

TALLY, MERE_COPIES = "cluster tally", "mere copies"


def cluster(work: Work) -> Store:
    linked = LINKED.received(work)
    if not len(linked):
        return together()
    linked = linked[np.argsort(turns_of(linked["row"]))]
    signed, run = linked["row"], loaded(work, linked["leader"])
    times = _column(work, signed, "time", 0.0) if work.options_as(DedupOptions).time_column else np.zeros(len(signed))
    order, settled = _keep_order(work, signed, times), _settled(work, signed[signed < 0])
    rows, read_before = (
        Rows(run.texts_of(linked["leader"]), linked["component"], times, order, settled),
        run.corpus.pairs_read,
    )
    outcome = form_clusters(
        run.corpus, rows, duplicates_of(work, run, signed[(signed == linked["leader"]) & (signed > 0)])
    )
    results = _Results(work, signed, linked["leader"], outcome)
    return together(
        LINKED.discarding(work),
        work.inserting(Member, **results.members()),
        work.inserting(Cluster, **results.clusters()),
        work.saving(TALLY, results.tally() | {"read": np.array(run.corpus.pairs_read - read_before)}),
        *([work.saving(MERE_COPIES, {"rows": signed[outcome.copies]})] if work.job.collection else []),
    )


def _column(work: Work, signed: Array, name: str, missing: Any, kind: Any = np.float64) -> Array:
    with work.database.read() as connection:
        values = matches.rows_by_number(connection, work.job, signed.tolist(), name)
    return np.array([values[row] or missing for row in signed.tolist()], kind)


def _settled(work: Work, earlier: Array) -> Settled:
    """All rows of a reference are kept."""
    if not (stored := recalled(work).stored):
        return Settled(np.arange(len(earlier)), np.zeros(len(earlier)), np.zeros(len(earlier), np.bool_))
    places = places_in(stored.positions, -earlier)
    return Settled(places_in(-earlier, stored.clusters[places]), stored.distances[places], stored.vouched[places])


def _keep_order(work: Work, signed: Array, times: Array) -> Longs:
    options, own = work.options_as(DedupOptions), np.flatnonzero(signed > 0)
    if options.keep != "first":
        merit = times[own] if options.keep == "newest" else _column(work, signed[own], "length", 0)
        own = own[np.argsort(-merit, kind="stable")]
    if options.keep_by:  # A row without a value comes last.
        own = own[np.argsort(-_column(work, signed[own], "keep_value", "-inf", np.longdouble), kind="stable")]
    return np.concatenate([np.flatnonzero(signed < 0), own])


class _Results:
    """The outcome, which numbers the shard's rows from 0, as the tables hold it."""

    def __init__(self, work: Work, signed: Array, leaders: Array, outcome: Outcome) -> None:
        self._first_copies = np.where(leaders == signed, 0, leaders).tolist()
        self._outcome, self._numbering, self._signed = outcome, recalled(work).numbering, signed.tolist()
        self._kept_for = {self._signed[row]: self._signed[home.kept] for row, home in outcome.dropped.items()}
        self._duplicates = Counter(self._kept_for.values())
        with work.database.read() as connection:
            self._ids = matches.rows_by_number(connection, work.job, self._duplicates, "id")
            self._differences = uncompared.differences(connection, work.job, self._kept_for)

    def members(self) -> dict[str, Any]:
        """Of the dropped rows, and the kept ones that have duplicates."""
        dropped = self._outcome.dropped
        places = [at for at, row in enumerate(self._signed) if at in dropped or (row > 0 and row in self._duplicates)]
        rows, homes = [self._signed[at] for at in places], list(map(dropped.get, places))
        kept = [self._kept_for.get(row, row) for row in rows]
        return {
            "row_no": rows,
            "first_copy": [self._first_copies[at] or None for at in places],
            "cluster": self._numbering.clusters_of(np.array(kept, np.int64)),
            "keep": [home is None for home in homes],
            "duplicate_of": [home and self._ids[row] for home, row in zip(homes, kept, strict=True)],
            "duplicates": list(map(self._duplicates.get, rows)),
            **{name: [home and getattr(home, name) for home in homes] for name in ("distance", "reason", "relation")},
        }

    def clusters(self) -> dict[str, Any]:
        confidence: dict[int, float] = {}
        for kept, home in zip(self._kept_for.values(), self._outcome.dropped.values(), strict=True):
            confidence[kept] = min(confidence.get(kept, 1.0), home.confidence)
        kept_rows = sorted(confidence)
        return {
            "cluster": self._numbering.clusters_of(np.array(kept_rows, np.int64)),
            "kept_row_no": kept_rows,
            "kept_id": [self._ids[kept] for kept in kept_rows],
            "duplicates": [self._duplicates[kept] for kept in kept_rows],
            "confidence": [confidence[kept] for kept in kept_rows],
        }

    def tally(self) -> dict[str, Array]:
        identical = sum(home.relation == "identical" for home in self._outcome.dropped.values())
        counts = {
            "identical": identical,
            "near": len(self._kept_for) - identical,
            "member": self._outcome.unlike_a_member,
        }
        return {name: np.array(count) for name, count in (counts | self._differences._asdict()).items()}
