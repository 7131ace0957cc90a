"""The stage that measures and judges the candidates of a dedup job, and how its pairs are stored."""

import numpy as np

from wordmover_db import matches
from wordmover_db.schema import NearPair
from wordmover_engine.arrays import Array
from wordmover_engine.dedup.candidates import likeliest, merged
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words, radius_for
from wordmover_engine.dedup.matching import JudgedPair, judged, near_pairs
from wordmover_engine.dedup.whole import WholeSearch
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.candidates import CANDIDATES, matcher_of, reach_of, rule_of
from wordmover_tasks.stages.dedup.loading import Loaded, loaded

TALLY = "match tally"
_NEIGHBOURS = "neighbours"
# The table's column for each field of a JudgedPair: those that number its texts, and the rest.
_SIDES = {"text": "row_no", "earlier": "other_row_no"}
_FINDINGS = {name: name for name in ("distance", "confidence", "reason", "relation", "covers")} | {"kind": "verdict"}


def list_neighbours(work: Work) -> Store:
    vectors = loaded(work).corpus.batch.bags.vectors
    radius = work.remember("radius", lambda: radius_for(vectors))
    return work.saving(_NEIGHBOURS, close_words(vectors, radius, work.part.number, work.part.among))


def match(work: Work) -> Store:
    rule = rule_of(work)
    candidates = likeliest(CANDIDATES.received(work), reach_of(work).most)
    if not (len(candidates) or rule.searches_whole):
        return CANDIDATES.discarding(work)
    run = loaded(work, candidates["row"], candidates["other"])
    for side in ("row", "other"):
        candidates[side] = run.texts_of(candidates[side])
    if rule.searches_whole:
        own = np.flatnonzero((run.signed > 0) & (matcher_of(work, run.signed) == work.part.number))
        search = work.remember("search", lambda: _search(work, run))
        candidates = merged(np.concatenate([candidates, search.candidates(own)]))
    read_before = run.corpus.pairs_read
    pairs = judged(run.corpus, near_pairs(run.corpus, candidates))
    sides = {column: run.signed[[getattr(pair, name) for pair in pairs]] for name, column in _SIDES.items()}
    findings = {column: [getattr(pair, name) for pair in pairs] for name, column in _FINDINGS.items()}
    tally = {"read": run.corpus.pairs_read - read_before, "crowded": len(set(candidates["row"][candidates["crowded"]]))}
    return together(
        CANDIDATES.discarding(work),
        work.inserting(NearPair, **sides, **findings),
        work.saving(TALLY, {name: np.array(count) for name, count in tally.items()}),
    )


def _search(work: Work, run: Loaded) -> WholeSearch:
    corpus = run.corpus
    index = ExhaustiveIndex(corpus.batch.bags, list(work.artifacts(_NEIGHBOURS))) if corpus.rule.exhaustive else None
    return WholeSearch(corpus, int((run.signed < 0).sum()), index)


def duplicates_of(work: Work, run: Loaded, rows: Array) -> list[JudgedPair]:
    """The stored ones of these rows with earlier rows."""
    with work.database.read() as connection:
        stored = matches.duplicates_of(connection, work.job.id, rows.tolist())
    fields = {name: stored[column] for name, column in _FINDINGS.items()}
    fields |= {name: run.texts_of(np.array(stored[column])).tolist() for name, column in _SIDES.items()}
    return sorted(map(JudgedPair, *(fields[name] for name in JudgedPair._fields), strict=True))
