"""The two stages that find the pairs worth measuring: one deals out each text's keys, and the next joins them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wordmover_engine.arrays import Array
from wordmover_engine.dedup.blocking import ENTRY, candidates_in, entries_of
from wordmover_engine.dedup.candidates import CANDIDATE, Reach
from wordmover_engine.dedup.recurrence import HOLDING, Recurrences, holdings_of, shared_passages
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.prepared import Prepared
from wordmover_tasks.kinds import dedup
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.copies import are_distinct
from wordmover_tasks.stages.dedup.shuffle import Shuffle, together
from wordmover_tasks.stages.dedup.texts import parts_of, passages_of, recalled

CANDIDATES = Shuffle("candidates", CANDIDATE, dedup.MATCH)

_ENTRIES, _HOLDINGS = Shuffle("entries", ENTRY, dedup.CANDIDATES), Shuffle("holdings", HOLDING, dedup.CANDIDATES)
_RECURRING = "recurring"
# The costly rows of a corpus tend to lie together, so a shard of the match stage gets this many runs of them.
_RUNS = 8


def rule_of(work: Work) -> Rule:
    return work.options_as(dedup.DedupOptions).rule(against=work.job.reference_count > 0)


def reach_of(work: Work) -> Reach:
    return Reach.of(rule_of(work), work.model.spread, work.job.row_count + work.job.reference_count)


def deal_keys(work: Work) -> Store:
    reach, entries, holdings = reach_of(work), [np.empty(0, ENTRY)], [np.empty(0, HOLDING)]
    for signed, texts in _own_parts(work):
        rows = (signed * are_distinct(work, signed)).astype(np.int32)
        holdings.append(holdings_of(texts, rows))
        if CANDIDATES.receivers(work):
            entries.append(entries_of(texts, rows, work.model, reach))
    dealt = (_ENTRIES, np.concatenate(entries)), (_HOLDINGS, np.concatenate(holdings))
    return together(*(shuffle.dealing_by_key(work, records, records["key"]) for shuffle, records in dealt))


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
