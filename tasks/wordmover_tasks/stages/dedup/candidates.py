"""The stages that find the pairs worth measuring: one deals out keys and vectors, and the next joins them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wordmover_engine.arrays import Array, Floats
from wordmover_engine.dedup import cells
from wordmover_engine.dedup.blocking import ENTRY, candidates_in, entries_of
from wordmover_engine.dedup.candidates import CANDIDATE, Reach
from wordmover_engine.dedup.recurrence import HOLDING, Recurrences, holdings_of, shared_passages
from wordmover_engine.dedup.rule import Rule, cells_for
from wordmover_engine.metrics.table import Candidates
from wordmover_engine.prepared import Prepared
from wordmover_tasks.kinds import dedup
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.copies import are_distinct
from wordmover_tasks.stages.dedup.shuffle import Shuffle
from wordmover_tasks.stages.dedup.texts import parts_of, passages_of, recalled

CANDIDATES = Shuffle("candidates", CANDIDATE, dedup.MATCH)

_ENTRIES, _HOLDINGS = Shuffle("entries", ENTRY, dedup.CANDIDATES), Shuffle("holdings", HOLDING, dedup.CANDIDATES)
_RECURRING, _CENTRES = "recurring", "centres"
# The costly rows of a corpus tend to lie together, so a shard of the match stage gets this many runs of them.
_RUNS = 8


def rule_of(work: Work) -> Rule:
    return work.options_as(dedup.DedupOptions).rule(against=work.job.reference_count > 0)


def reach_of(work: Work) -> Reach:
    return Reach.of(rule_of(work), work.model.spread, work.job.row_count + work.job.reference_count)


def find_cells(work: Work) -> Store:
    job = work.job
    count, parts = cells_for(job.row_count + job.reference_count), parts_of(work)
    # Rows are drawn by their numbers, so the sample does not depend on how they were cut into parts.
    step = max((job.row_count + job.reference_count) // (count * cells.SAMPLED_FOR_EACH_CELL), 1)
    sample = [part.load(work).encoded[part.signed % step == 0] for part in (parts if count > 1 else parts[:1])]
    return work.saving(_CENTRES, {_CENTRES: cells.centres_of(np.concatenate(sample), count)})


def _centres(work: Work) -> Floats | None:
    """None if the metric has no vectors."""
    if rule_of(work).candidates is not Candidates.ENCODER or not CANDIDATES.receivers(work):
        return None
    return work.remember(_CENTRES, lambda: next(work.artifacts(_CENTRES))[_CENTRES])


def _cell_members(centres: Floats) -> Shuffle:
    return Shuffle("cell members", cells.member_type(centres.shape[1]), dedup.CANDIDATES)


def deal_keys(work: Work) -> Store:
    reach, entries, holdings = reach_of(work), [np.empty(0, ENTRY)], [np.empty(0, HOLDING)]
    centres, members = _centres(work), []
    for signed, texts in _own_parts(work):
        rows = (signed * are_distinct(work, signed)).astype(np.int32)
        holdings.append(holdings_of(texts, rows))
        if CANDIDATES.receivers(work):
            entries.append(entries_of(texts, rows, work.model, reach))
        if centres is not None:
            members.append(cells.members_of(texts.encoded, texts.groups, rows, centres))
    dealt = (_ENTRIES, np.concatenate(entries)), (_HOLDINGS, np.concatenate(holdings))
    stores = [shuffle.dealing_by_key(work, records, records["key"]) for shuffle, records in dealt]
    if centres is not None and members:
        shuffle, records = _cell_members(centres), np.concatenate(members)
        stores.append(shuffle.dealing(work, records, records["cell"] % shuffle.receivers(work)))
    return together(*stores)


def _own_parts(work: Work) -> Iterator[tuple[Array, Prepared]]:
    if work.part.number == 0 and (stored := recalled(work).stored):
        yield -stored.positions, stored.rows
    for part in parts_of(work)[work.part.number :: work.part.among]:
        yield part.signed, part.load(work)


def join_keys(work: Work) -> Store:
    reach = reach_of(work)
    by_passages, recurring = shared_passages(_HOLDINGS.received(work), reach.against)
    stores = [_ENTRIES.discarding(work), _HOLDINGS.discarding(work), work.saving(_RECURRING, {"passages": recurring})]
    if CANDIDATES.receivers(work):
        found = np.concatenate([candidates_in(_ENTRIES.received(work), reach), by_passages])
        if (centres := _centres(work)) is not None:
            shuffle, least = _cell_members(centres), cells.least_cosine(rule_of(work), work.context)
            found = np.concatenate([found, cells.candidates_in_cells(shuffle.received(work), least, reach)])
            stores.append(shuffle.discarding(work))
        stores.append(CANDIDATES.dealing(work, found, matcher_of(work, found["row"])))
    return together(*stores)


def matcher_of(work: Work, rows: Array) -> Array:
    """The shard of the match stage that judges each row."""
    shards = CANDIDATES.receivers(work)
    numbers: Array = (rows - 1) // max(work.job.row_count // (_RUNS * shards), 1) % shards
    return numbers


def recurrences_of(work: Work) -> Recurrences:
    def load() -> Recurrences:
        recurring = np.concatenate([part["passages"] for part in work.artifacts(_RECURRING)])
        return Recurrences(recurring, partial(passages_of, work))

    return work.remember(_RECURRING, load)
