"""The last stage of a dedup job: its summary, and adding its rows to their collection."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from wordmover_db import jobs, matches, spared
from wordmover_db.reviewing.log import Log
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup import cluster, match
from wordmover_tasks.stages.dedup.candidates import rule_of
from wordmover_tasks.stages.dedup.copies import blanks_of
from wordmover_tasks.stages.dedup.extending import extending
from wordmover_tasks.stages.dedup.texts import recalled

_ONE_STORY = ("covered", "overlap", "unsure")
_COLUMNS_NAMED = 10


def finish(work: Work) -> Store:
    summary = _summary(work)
    extend = extending(work, summary) if work.job.collection else None

    def store(connection: Connection) -> dict[str, Any]:
        if extend:
            extend(connection)
        work.forget()
        return _after_a_recut(connection, replace(work.job, summary=summary)) if "recut" in work.job.layout else summary

    return store


def _after_a_recut(connection: Connection, job: jobs.JobRecord) -> dict[str, Any]:
    """Applies the decisions that it took over, and counts how it differs from its source, if that still exists."""
    jobs.update(connection, job.id, summary=job.summary)
    Log(connection, job).apply_all()
    summary, source = jobs.get(connection, job.id).summary, job.layout["recut"]
    if jobs.find(connection, source):
        summary["newly_kept"] = matches.count_spared_by(connection, source, job.id)
        summary["newly_dropped"] = matches.count_spared_by(connection, job.id, source)
    return summary


def _summary(work: Work) -> dict[str, Any]:
    job, rule, (numbering, _, resent) = work.job, rule_of(work), recalled(work)
    tally: defaultdict[str, Any] = defaultdict(int)
    for part in (*work.artifacts(match.TALLY), *work.artifacts(cluster.TALLY)):
        tally |= {name: tally[name] + count for name, count in part.items()}
    identical, near, blanks = int(tally["identical"]), int(tally["near"]), int((blanks_of(work) > 0).sum())
    reach = {"max_distance": rule.max_distance(work.model.spread)}
    with work.database.read() as connection:
        close_calls = spared.counts(connection, replace(job, summary=reach)) + Counter(member=int(tally["member"]))
    summary = {
        "rows": job.row_count,
        "kept": job.row_count - len(resent) - identical - near,
        "identical": identical,
        "near": near,
        **({"already_stored": len(resent)} if job.collection else {}),
        **({"story_would_drop": _same_story(work)} if rule.match == "same" and rule.guards else {}),
        **({"not_compared": blanks} if blanks else {}),
        "spared": jobs.most_first(close_calls),
        **reach,
        "first_position": numbering.last_position + 1,
        "crowded": int(tally["crowded"]),
        "read": int(tally["read"]),
    }
    if names := job.layout.get("uncompared"):
        by_column = dict(zip(names, (np.zeros(len(names), int) + tally["by_column"]).tolist(), strict=True))
        summary["differ_elsewhere"] = int(tally["differing_rows"])
        summary["differing_columns"] = dict(list(jobs.most_first(by_column).items())[:_COLUMNS_NAMED])
    return summary


def _same_story(work: Work) -> int:
    """About how many of the kept rows `story` would drop."""
    job, window, going = work.job, rule_of(work).window_seconds, set()
    with work.database.read() as connection:
        pairs = matches.with_verdicts(connection, job.id, _ONE_STORY)
        timed = {row for pair in pairs for row in pair[:2]} if window else ()
        times = matches.rows_by_number(connection, job, timed, "time")
        for row, other, covers in pairs:
            goes, stays = (other, row) if covers > 0 else (row, other)
            if (
                goes > 0
                and stays not in going
                and not (window and abs((times[goes] or 0) - (times[stays] or 0)) > window)
            ):
                going.add(goes)
        return matches.count_kept(connection, job.id, going)
