"""The pages on which a dedup job is reviewed."""

import re
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query

from wordmover.web.pages.heading import heading_of
from wordmover.web.parameters import Offset, PairKey, Signed, TheDedupJob, Words, pair_in
from wordmover.web.rendering import PAGE_SIZE, render
from wordmover_db.finding import pattern_of
from wordmover_engine.metrics.table import METRICS

router = APIRouter(prefix="/jobs/{job_id}")
# The script asks for one card, to show what a decision has made of it.
Size = Annotated[int, Query(ge=1, le=PAGE_SIZE)]
_BIN_WIDTH = 0.05


class Shown[Item](NamedTuple):
    """`following` begins the next page. One that is `resumed` begins where the reviewer left off."""

    items: list[Item]
    has_earlier: bool
    following: Item | None
    resumed: bool


def _shown[Item](
    fetch: Callable[..., list[Item]], key_of: Callable[[Item], Any], start: Any, before: Any, size: int, resume: bool
) -> Shown[Item]:
    resume = resume and start is None and before is None
    earlier = fetch(limit=1, unreviewed=True) if resume else fetch(limit=size, before=before) if before else []
    start = key_of(earlier[0]) if earlier else start
    items = fetch(limit=size + 1, start=start)
    has_earlier = bool(items and start and fetch(limit=1, before=key_of(items[0])))
    return Shown(items[:size], has_earlier, items[size] if len(items) > size else None, resume and has_earlier)


@router.get("/clusters")
def clusters(
    job: TheDedupJob,
    relation: Words = None,
    reason: Words = None,
    start: Signed = None,
    before: Signed = None,
    size: Size = PAGE_SIZE,
) -> str:
    heading, filters = heading_of(job), {"relation": relation, "reason": reason}
    summary, fetch = heading["job"].summary, partial(job.clusters, relation=relation, reason=reason, for_review=True)
    is_begun = "decisions" in summary and summary["near"] > summary.get("confirmed", 0)
    shown = _shown(fetch, lambda cluster: cluster.cluster, start, before, size, is_begun)
    return render("review/clusters.html", shown=shown, filters=filters, **heading)


@router.get("/clusters/{number}")
def cluster(job: TheDedupJob, number: int, after: Offset = 0) -> str:
    found = job.cluster(number, after, PAGE_SIZE + 1)
    last = found.duplicates[PAGE_SIZE - 1].row if len(found.duplicates) > PAGE_SIZE else None
    return render("review/cluster.html", cluster=found, after=after, last=last, **heading_of(job))


@router.get("/spared")
def spared(
    job: TheDedupJob,
    verdict: Words = None,
    relation: Words = None,
    start: PairKey = None,
    before: PairKey = None,
    size: Size = PAGE_SIZE,
) -> str:
    heading, fetch = heading_of(job), partial(job.spared, verdict=verdict, relation=relation, for_review=True)
    is_begun = "decisions" in heading["job"].summary
    shown = _shown(fetch, lambda pair: (pair.row, pair.other_row), pair_in(start), pair_in(before), size, is_begun)
    return render("review/spared.html", shown=shown, filters={"verdict": verdict, "relation": relation}, **heading)


@router.get("/rows")
def rows(job: TheDedupJob, search: Words = None, after: Offset = 0) -> str:
    found = job.find(search, after, PAGE_SIZE + 1)
    paging = {"search": search, "after": after, "has_more": len(found) > PAGE_SIZE}
    pattern = re.compile(pattern_of(search or ""))
    return render("review/rows.html", rows=found[:PAGE_SIZE], pattern=pattern, **paging, **heading_of(job))


@router.get("/decisions")
def decisions(job: TheDedupJob, before: Offset = 0) -> str:
    found = job.decisions(before, PAGE_SIZE + 1)
    named = job.rows_at({row for each in found for row in (each.row, each.other_row)})
    paging = {"before": before, "has_more": len(found) > PAGE_SIZE}
    return render("review/decisions.html", decisions=found[:PAGE_SIZE], rows=named, **paging, **heading_of(job))


class Bar(NamedTuple):
    """`dropped` rows lie in this bin; a threshold at its upper edge would keep `restored` more rows."""

    threshold: float
    dropped: int
    restored: int


@router.get("/recut")
def recut(job: TheDedupJob) -> str:
    heading, counts = heading_of(job), job.distance_counts(_BIN_WIDTH)
    reach, metric = heading["job"].summary.get("max_distance", 0), METRICS[heading["job"].options["metric"]]
    bins = range(int(-(-round(reach / _BIN_WIDTH, 9) // 1)) + 1)
    dropped = [counts.get(number, 0) for number in bins]
    dropped[-1] += sum(counts.values()) - sum(dropped)  # Excerpts lie beyond the threshold.
    thresholds = (metric.as_distance(round(min(number * _BIN_WIDTH, reach), 4)) for number in bins)
    bars = list(map(Bar, thresholds, dropped, (sum(dropped) - total for total in accumulate(dropped)), strict=True))
    return render("review/recut.html", bars=bars, metric=metric, **heading)
