"""What each decision does. It is a statement on two rows, so it applies wherever they stand, as after a re-cut."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql

from wordmover_db.database import Row
from wordmover_db.inputs import among
from wordmover_db.matches import rows_by_number
from wordmover_db.reviewing.draft import Cells, Draft
from wordmover_db.reviewing.records import Action
from wordmover_db.schema import NearPair, Review
from wordmover_engine.errors import InputError
from wordmover_engine.verdict.verdict import DUPLICATE, IDENTICAL, VOUCHED, mirrored_reason

_COPY = {"distance": 0.0, "reason": IDENTICAL.reason, "relation": IDENTICAL.relation}
_KEPT = {"keep": True, "duplicate_of": None, "distance": None, "relation": None, "duplicates": 0}
_MERGED = {"distance": None, "reason": VOUCHED.reason, "relation": VOUCHED.relation}
_THROUGH_ANOTHER = "reviewed: another row was kept"


class Moves:
    """Rows have signed numbers. Those that it decides on are marked with the `decision`."""

    def __init__(self, draft: Draft, decision: int | None = None) -> None:
        self._draft, self._job, self._decision = draft, draft.job, decision

    def cluster_of(self, row: int) -> int:
        return int(self._draft.member(row)["cluster"]) if row > 0 else -row if self._job.collection else row

    def kept_for(self, row: int) -> int:
        cluster = self._draft.cluster(self.cluster_of(row))
        return int(cluster["kept_row_no"]) if cluster and self._is_dropped(row) else row

    def holds(self, action: Action, row: int, other: int) -> bool:
        """Whether the rows stand as such a decision leaves them."""
        if self.cluster_of(row) != self.cluster_of(other):
            return action == "not_a_duplicate"
        return action == "is_a_duplicate" or (action == "keep_instead" and not self._is_dropped(row))

    def make(self, action: Action, row: int, other: int) -> None:
        together = self.cluster_of(row) == self.cluster_of(other)
        if action == "keep_instead":
            if self.kept_for(other) < 0:
                raise InputError("the kept rows of a collection or a reference file stay as they are")
            if not together:
                if self._is_near(row):
                    self._restore(row)
                self._merge(other, row)
            elif self._is_dropped(row):
                self._swap(row)
        elif together:
            subject = max(row, other, key=lambda each: (self._is_near(each), self._is_dropped(each)))
            if action == "not_a_duplicate":
                self._restore(subject)
            else:
                self._mark(self._with_copies(subject))
        elif action == "is_a_duplicate":
            self._merge(row, other)

    def _is_dropped(self, row: int) -> bool:
        return row > 0 and not self._draft.member(row)["keep"]

    def _is_near(self, row: int) -> bool:
        return self._is_dropped(row) and self._draft.member(row)["relation"] != "identical"

    def _with_copies(self, row: int) -> list[int]:
        """A copy of the kept row goes alone: the others are as much the kept row's."""
        return self._draft.dropped_in(self.cluster_of(row), self._draft.text_of(row)) if self._is_near(row) else [row]

    def _mark(self, rows: Sequence[int]) -> None:
        for row in rows:
            self._draft.member(row)["decision"] = self._decision

    def _restore(self, row: int) -> None:
        rows = self._with_copies(row)
        self._count(self.kept_for(row), -len(rows))
        self._mark(rows)
        # Against another file, rows are not compared with each other.
        alone = rows if self._job.reference_count else [row]
        for each in alone:
            restored = {"cluster": self._free_number(each), "reason": "reviewed: not a duplicate"}
            self._draft.member(each).update(_KEPT | restored)
        self._place({each: _COPY for each in rows if each not in alone}, row)

    def _free_number(self, row: int) -> int:
        """The row's own, unless its former cluster has kept that."""
        job, before = self._job, self._job.summary["first_position"] - 1
        decided = sql.select(Review.number).filter_by(job_id=job.id, cluster=before + row).limit(1)
        earlier = decided.where(Review.number < (self._decision or 0))
        is_taken = self._draft.cluster(before + row) or self._draft.connection.scalar(earlier)
        return int(before + (job.row_count + (self._decision or 0) if is_taken else row))

    def _merge(self, row: int, other: int) -> None:
        """A near duplicate moves with its copies, and any other row with its whole cluster."""
        former, number, kept = self.kept_for(row), self.cluster_of(row), self.kept_for(other)
        if self._is_near(row) or former < 0:
            rows, followers, confidence = self._with_copies(row), [], 1.0
            self._count(former, -len(rows))
        else:
            dropped, cluster = self._draft.dropped_in(number), self._draft.cluster(number)
            followers = list(filter(self._is_near, dropped))
            rows = [former, *(each for each in dropped if not self._is_near(each))]
            confidence, self._draft.clusters[number] = cluster["confidence"] if cluster else 1.0, None
        self._mark(rows)
        self._place(self._findings(dict.fromkeys(rows, _MERGED) | self._through(followers, "same"), kept), kept)
        if cluster := self._draft.cluster(self.cluster_of(kept)):
            cluster["confidence"] = min(cluster["confidence"], confidence)

    def _swap(self, row: int) -> None:
        """The cluster keeps its number."""
        number, former, own = self.cluster_of(row), self.kept_for(row), dict(self._draft.member(row))
        others = [each for each in self._draft.dropped_in(number) if each != row]
        followers = list(filter(self._is_near, others))
        step = "overlap" if own["relation"] == "covered" else own["relation"]
        mirrored = {"distance": own["distance"], "reason": mirrored_reason(own["reason"]), "relation": step}
        placed = dict.fromkeys([former, *(each for each in others if not self._is_near(each))], mirrored)
        self._mark(list(placed) if self._is_near(row) else [former])
        placed |= (
            self._through(followers, step)
            if self._is_near(row)
            else {each: {name: self._draft.member(each)[name] for name in _COPY} for each in followers}
        )
        self._draft.member(row).update(_KEPT | {"reason": self._decision and "reviewed: kept", "decision": None})
        if cluster := self._draft.cluster(number):
            cluster.update(kept_row_no=row, kept_id=self._id_of(row), duplicates=0)
        self._place(self._findings(placed, row), row)

    def _through(self, rows: Sequence[int], step: str) -> dict[int, Cells]:
        """Their relation runs through their former kept row, and is only as close as the weaker of the two steps."""
        unknown = {"distance": None, "reason": _THROUGH_ANOTHER}
        relations = (self._draft.member(row)["relation"] if step == "same" else "overlap" for row in rows)
        return {row: unknown | {"relation": relation} for row, relation in zip(rows, relations, strict=True)}

    def _findings(self, assumed: dict[int, Cells], kept: int) -> dict[int, Cells]:
        """What the job found about each row and the kept one. Where it never compared them, the assumed."""
        text_of, connection = self._draft.text_of, self._draft.connection
        own, texts = text_of(kept), {text_of(row) for row in assumed}
        pairs = sql.select(NearPair.__table__).filter_by(job_id=self._job.id)
        later = among(connection, pairs.filter_by(other_row_no=own), NearPair.row_no, texts)
        found = {pair.row_no: _told(pair, 1) for pair in later}
        found |= {pair.other_row_no: _told(pair, -1) for pair in connection.execute(pairs.filter_by(row_no=own))}
        found[own] = _COPY
        return {row: cells | found.get(text_of(row), {}) for row, cells in assumed.items()}

    def _place(self, findings: dict[int, Cells], kept: int) -> None:
        if not findings:
            return
        number, kept_id = self.cluster_of(kept), self._id_of(kept)
        if not self._draft.cluster(number):
            self._draft.clusters[number] = {"kept_row_no": kept, "kept_id": kept_id, "duplicates": 0, "confidence": 1.0}
        dropped = {"cluster": number, "keep": False, "duplicate_of": kept_id, "duplicates": None}
        for row, cells in findings.items():
            self._draft.member(row).update(cells | dropped)
        self._count(kept, len(findings))

    def _count(self, kept: int, more: int) -> None:
        own = self._draft.member(kept) if kept > 0 else None
        for cells in filter(None, (self._draft.cluster(self.cluster_of(kept)), own)):
            cells["duplicates"] += more

    def _id_of(self, row: int) -> str:
        found: dict[int, str] = rows_by_number(self._draft.connection, self._job, [row], "id")
        if not found:
            raise InputError("the other row has been removed from its collection")
        return found[row]


def _told(pair: Row, side: int) -> dict[str, Any]:
    """Of the pair's later row if the `side` is 1, and else of its earlier one."""
    if pair.verdict != DUPLICATE:
        return {"distance": pair.distance}
    relation = "overlap" if pair.covers == side else pair.relation or "overlap"
    reason = pair.reason if side == 1 else mirrored_reason(pair.reason)
    return {"distance": pair.distance, "reason": reason, "relation": relation}
