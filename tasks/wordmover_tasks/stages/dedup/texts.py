"""Preparing the texts of a dedup job, and getting any of them back."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wordmover_db import inputs
from wordmover_engine.arrays import Array, Longs
from wordmover_engine.collection.segment import Segment
from wordmover_engine.dedup.passage_keys import PassageKeys
from wordmover_engine.prepared import Prepared, join, prepare_for_dedup
from wordmover_tasks.kinds import dedup
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.numbering import Numbering, places_in
from wordmover_tasks.stages.dedup.shuffle import Shuffle
from wordmover_tasks.stages.prepare import artifact_of

RECALLED, MAIN_TEXTS = "recalled", "main texts"
IDENTITIES = Shuffle("identities", np.dtype([("digest", "<u8", 2), ("row", "<i4")]), dedup.COPIES)

# Loading a whole part costs as much as preparing this share of its rows anew.
_WORTH_LOADING = 1 / 30
# Of a few MB each. A job with no more parts than this keeps them in memory.
_PARTS_HELD = 24


def prepare(work: Work) -> Store:
    columns, rows = work.text_columns(), np.arange(work.rows.start, work.rows.stop)
    texts, mains = work.preparer.for_dedup(columns), work.job.collection and work.preparer.main_texts(columns)
    return together(
        work.saving(artifact_of(work.span.reference), texts.to_arrays()),
        dealing_identities(work, texts, -rows if work.span.reference else rows),
        *([work.saving(MAIN_TEXTS, mains.to_arrays())] if mains else []),
    )


def dealing_identities(work: Work, texts: Prepared, signed: Array) -> Store:
    records = np.empty(len(signed), IDENTITIES.record)
    records["digest"], records["row"] = texts.identities.view("<u8").reshape(-1, 2), signed
    return IDENTITIES.dealing_by_key(work, records, records["digest"][:, 0])


class Recalled(NamedTuple):
    """What a job knows of its collection. `resent` has the numbers of its rows that are stored already."""

    numbering: Numbering
    stored: Segment | None
    resent: Longs


def recalled(work: Work) -> Recalled:
    def load() -> Recalled:
        [arrays] = work.artifacts(RECALLED)
        stored = Segment.from_arrays(arrays, work.context) if len(arrays.get("positions", ())) else None
        return Recalled(Numbering(True, int(arrays["base"])), stored, arrays["resent"])

    return work.remember(RECALLED, load) if work.job.collection else Recalled(Numbering(), None, np.empty(0, np.int64))


class Part(NamedTuple):
    """What one shard prepared."""

    reference: bool
    rows: range

    @property
    def signed(self) -> Longs:
        return np.arange(self.rows.start, self.rows.stop) * (-1 if self.reference else 1)

    def load(self, work: Work) -> Prepared:
        def load() -> Prepared:
            [arrays] = work.artifacts(artifact_of(self.reference), self.rows.start)
            return Prepared.from_arrays(arrays)

        return work.remember(repr(self), load) if len(parts_of(work)) <= _PARTS_HELD else load()


def parts_of(work: Work) -> list[Part]:
    def listed(reference: bool, count: int) -> list[Part]:
        with work.database.read() as connection:
            starts = inputs.artifact_parts(connection, work.job.id, artifact_of(reference)) if count else []
        return [Part(reference, rows) for rows in map(range, starts, [*starts[1:], count + 1], strict=False)]

    return work.remember("parts", lambda: listed(True, work.job.reference_count) + listed(False, work.job.row_count))


class _Source(NamedTuple):
    """The rows with these `signed` numbers stand at these `places` of the `texts`."""

    signed: Array
    texts: Prepared
    places: Array


def _sources(work: Work, signed: Array) -> Iterator[_Source]:
    """Rows that lie thin in a large corpus are prepared anew, unless that takes the encoder."""
    if (stored := recalled(work).stored) and len(earlier := signed[signed < 0]):
        yield _Source(earlier, stored.rows, places_in(stored.positions, -earlier))
    parts = parts_of(work)
    least_share = _WORTH_LOADING * (len(parts) > _PARTS_HELD and not work.options.encodes)
    for reference in {part.reference for part in parts}:
        sign, scattered = -1 if reference else 1, []
        rows = np.sort(sign * signed[sign * signed > 0]).astype(np.int64)
        own = [part for part in parts if part.reference == reference]
        for part, within in zip(own, np.split(rows, rows.searchsorted([p.rows.start for p in own[1:]])), strict=True):
            if len(within) > least_share * len(part.rows):
                yield _Source(sign * within, part.load(work), within - part.rows.start)
            else:
                scattered += within.tolist()
        if scattered:
            texts = work.preparer.for_dedup(work.text_columns_at(scattered, reference))
            yield _Source(sign * np.array(scattered), texts, np.arange(len(scattered)))


def _gathered[Taken: (Prepared, PassageKeys)](
    work: Work, signed: Array, of: Callable[[Prepared], Taken], join: Callable[[list[Taken]], Taken]
) -> Taken:
    found = [(numbers, of(texts).take(places)) for numbers, texts, places in _sources(work, signed)]
    if not found:
        return of(prepare_for_dedup([], work.context))
    numbers, joined = np.concatenate([numbers for numbers, _ in found]), join([taken for _, taken in found])
    return joined if (np.diff(numbers) > 0).all() else joined.take(np.argsort(numbers))


def texts_of(work: Work, signed: Array) -> Prepared:
    """Of rows in rising order."""
    return _gathered(work, signed, lambda texts: texts, join)


def passages_of(work: Work, signed: Array) -> PassageKeys:
    return _gathered(work, signed, lambda texts: texts.passages, PassageKeys.joined)
