"""The stages of a leak check. Each process holds the test items, and the corpus passes by."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection

from wordmover_db import inputs
from wordmover_db.schema import InputText, Leak, LeakingRow
from wordmover_engine.arrays import Array
from wordmover_engine.leaks import boilerplate
from wordmover_engine.leaks.findings import FINDING, Kind, Weigher, strongest
from wordmover_engine.leaks.items import Items, Rows
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.kinds.leaks import LeaksOptions
from wordmover_tasks.preparing import TextColumns
from wordmover_tasks.running.work import Work

_SEEN, _BOILERPLATE, _FINDINGS = "seen", "boilerplate", "findings"
_REASONS = {
    Kind.BOILERPLATE: "only boilerplate is shared",
    Kind.EDITED: "edited",
    Kind.VERBATIM: "verbatim",
    Kind.EQUAL: "equals a row",
}
_SOURCES_AT_ONCE = 200


def _items(work: Work) -> Items:
    def load() -> Items:
        with work.database.read() as connection:
            rows = range(1, work.job.row_count + 1)
            return Items(
                TextColumns(
                    *inputs.read_columns(connection, InputText, work.job.id, rows, TextColumns._fields)
                ).compared
            )

    return work.remember("items", load)


def _corpus_rows(work: Work, numbers: Array) -> Rows:
    return Rows(work.text_columns_at(numbers.tolist(), reference=True).compared)


def scan(work: Work) -> Store:
    """Notes the rows that hold anything of an item, and what they hold."""
    items, rows = _items(work), Rows(work.text_columns().compared)
    runs, enough = items.runs_in(rows), boilerplate.rows_that_make_boilerplate(work.job.reference_count)
    holders = items.with_enough(runs, work.options_as(LeaksOptions).threshold)
    holders = np.union1d(holders, [equal.row for equal in items.equal_to(rows)]).astype(np.int64)
    sightings = boilerplate.at_most(boilerplate.sightings_of(runs, rows.letters), enough)
    return work.saving(_SEEN, {"rows": holders + work.rows.start, "sightings": sightings})


def find_boilerplate(work: Work) -> Store:
    enough = boilerplate.rows_that_make_boilerplate(work.job.reference_count)
    merged, waiting = np.empty(0, boilerplate.SIGHTING), list[Array]()
    for part in work.artifacts(_SEEN):
        waiting.append(part["sightings"])
        if sum(map(len, waiting)) > len(merged):
            merged, waiting = boilerplate.at_most(np.concatenate([merged, *waiting]), enough), []
    merged = boilerplate.at_most(np.concatenate([merged, *waiting]), enough)
    recurs = boilerplate.boilerplate_in(_items(work).letters.starts, merged, enough)
    return work.saving(_BOILERPLATE, {"letters": np.packbits(recurs)})


def _weigher(work: Work) -> Weigher:
    def load() -> Weigher:
        items, [stored] = _items(work), work.artifacts(_BOILERPLATE)
        recurs = np.unpackbits(stored["letters"], count=int(items.letters.starts[-1])).view(np.bool_)
        return Weigher(items, recurs, work.options_as(LeaksOptions).threshold)

    return work.remember("weigher", load)


def weigh(work: Work) -> Store:
    """Reads the noted rows again, now that it is known what is boilerplate."""
    with work.database.read() as connection:
        parts = inputs.artifact_parts(connection, work.job.id, _SEEN)[work.part.number :: work.part.among]
    best, leaking = np.empty(0, FINDING), list[int]()
    for numbers in (seen["rows"] for part in parts for seen in work.artifacts(_SEEN, part) if len(seen["rows"])):
        found = _weigher(work).findings_in(_corpus_rows(work, numbers))
        found["row"] = numbers[found["row"]]
        leaking += np.unique(found["row"][found["sources"] > 0]).tolist()
        best = strongest(np.concatenate([best, found]))
    counted = {"best": best, "leaking": np.array(len(leaking))}
    return together(work.inserting(LeakingRow, row_no=leaking), work.saving(_FINDINGS, counted))


def report(work: Work) -> Store:
    items, best, leaking = _items(work), np.empty(0, FINDING), 0
    for part in work.artifacts(_FINDINGS):
        best, leaking = strongest(np.concatenate([best, part["best"]])), leaking + int(part["leaking"])
    passages = dict(_passages(work, items, best[best["sources"] > 0]))
    results: dict[int, tuple[Any, ...]] = dict.fromkeys(
        np.flatnonzero(items.lengths == 0).tolist(), (None, 0.0, None, 0, "no words")
    )
    for item, row, share, kind, sources in best.tolist():
        found = (row, round(share, 4), passages[item]) if sources else (None, 0.0, None)
        results[item] = (*found, sources, _REASONS[Kind(kind)])
    rows = [results.get(item, (None, 0.0, None, 0, None)) for item in items.item_of]
    columns = dict(
        zip(("reference_row_no", "share", "passage", "sources", "reason"), zip(*rows, strict=True), strict=True)
    )
    insert = work.inserting(Leak, row_no=range(1, len(rows) + 1), **columns)
    summary = {
        "rows": len(rows),
        "leaked": sum(map(bool, columns["sources"])),
        "boilerplate": columns["reason"].count(_REASONS[Kind.BOILERPLATE]),
        "corpus_rows": work.job.reference_count,
        "leaking_rows": leaking,
    }

    def store(connection: Connection) -> dict[str, Any]:
        insert(connection)
        work.forget()
        return work.job.summary | summary

    return store


def _passages(work: Work, items: Items, leaks: Array) -> Iterator[tuple[int, str]]:
    leaks = leaks[np.argsort(leaks["row"], kind="stable")]
    for start in range(0, len(leaks), _SOURCES_AT_ONCE):
        some = leaks[start : start + _SOURCES_AT_ONCE]
        numbers, places = np.unique(some["row"], return_inverse=True)
        rows = _corpus_rows(work, numbers)
        runs, equal = items.runs_in(rows), {(each.row, each.item): each.part for each in items.equal_to(rows)}
        for row, item in zip(places.tolist(), some["item"].tolist(), strict=True):
            yield item, equal.get((row, item)) or rows.passage(runs.take((runs.row == row) & (runs.item == item)))
