"""Placing rows of a collection where a reviewer has put them. The rows of other batches follow their texts."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordmover_db import collection_rows
from wordmover_db.database import Row
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.windows import Placement
from wordmover_tasks.collection.change import Change, Edit, Placements, dropped_for, kept_at, placed_as, without_copies
from wordmover_tasks.running.work import Work

_PLACED = (*collection_rows.PLACEMENT, "vouched")


class Rulings(Edit):
    """Each has a row's `position` and the `job` that added it, the position to keep it `under`, and why."""

    def __init__(self, work: Work, rulings: Sequence[dict[str, Any]]) -> None:
        super().__init__(work)
        with work.database.read() as connection:
            named = {each[name] for each in rulings for name in ("position", "under")}
            rows = collection_rows.rows_at(connection, self._name, named)
            clusters = {row.cluster for row in rows.values()}
            rows |= collection_rows.rows_at(connection, self._name, clusters)
            rows |= {
                row.position: row
                for row in collection_rows.duplicates_in(connection, self._name, clusters, copies=True)
            }
        self._rows: dict[int, Row] = dict(sorted(rows.items()))
        # One whose rows have been removed or replaced since is void.
        self._rulings = {
            each["position"]: each
            for each in rulings
            if each["under"] in rows and each["position"] in rows and rows[each["position"]].job_id == each["job"]
        }

    def change(self, rule: Rule) -> Change:
        if not self._rulings:
            return Change([], {}, Counter(), {})
        rows = self._segment_of(list(self._rows.values()))
        placements = {position: {name: getattr(row, name) for name in _PLACED} for position, row in self._rows.items()}
        self._apply(placements)
        self._bring_copies(placements, dict(zip(self._rows, rows.rows.identities.tolist(), strict=True)))
        orphans = [position for position, each in placements.items() if not placements[each["cluster"]]["keep"]]
        for position in [position for position in orphans if placements[position]["vouched"]]:
            placements[position] = self._under(placements[position]["cluster"], placements[position], placements)
        if orphans := [position for position in orphans if not placements[position]["vouched"]]:
            settled = without_copies(placed_as(rows.without(np.array(orphans)), placements))
            placements |= self._placed_among(settled, rows.take(rows.positions.searchsorted(orphans)), rule)

        counts = Counter(each["cluster"] for each in placements.values() if not each["keep"])
        for position, each in placements.items():
            each["duplicates"] = counts[position] if each["keep"] else None
        entries = without_copies(placed_as(rows, placements))
        changed = {
            position: each
            for position, each in placements.items()
            if any(getattr(self._rows[position], name) != value for name, value in each.items())
        }
        return Change([], changed, Counter(), self._rewritten(rows.positions, [entries]))

    def _apply(self, placements: Placements) -> None:
        """Kept rows come first, since the others go under them."""
        for position, ruling in sorted(self._rulings.items(), key=lambda each: each[0] != each[1]["under"]):
            if ruling["under"] == position:
                placements[position] = kept_at(position) | {name: ruling[name] for name in ("reason", "vouched")}
            elif (placement := self._under(ruling["under"], ruling, placements))["cluster"] != position:
                placements[position] = placement

    def _under(self, kept: int, why: dict[str, Any], placements: Placements) -> dict[str, Any]:
        """Under that row; or if it has been dropped, under the row that stands for it, at an unknown distance."""
        while not placements[kept]["keep"]:
            kept, why = placements[kept]["cluster"], why | {"distance": None}
        return dropped_for(kept, self._rows[kept].id, why)

    def _bring_copies(self, placements: Placements, text_of: dict[int, bytes]) -> None:
        """The copies of a row that stays kept do not follow another copy that leaves it."""
        leaders = {}
        for position in sorted(self._rulings, key=lambda position: placements[position]["keep"]):
            former = self._rows[position].cluster
            if not (placements[former]["keep"] and text_of[former] == text_of[position]):
                leaders[former, text_of[position]] = position
        for position, row in self._rows.items():
            if (
                position not in self._rulings
                and not row.keep
                and (leader := leaders.get((row.cluster, text_of[position])))
            ):
                why = Placement.of_copy(leader)._asdict() if placements[leader]["keep"] else placements[leader]
                placements[position] = self._under(placements[leader]["cluster"], why, placements)
