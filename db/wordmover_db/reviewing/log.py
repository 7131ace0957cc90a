"""Taking decisions, and taking them back. A job's rows are always its result, with its decisions applied in order."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, get_args

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.reviewing.draft import Draft
from wordmover_db.reviewing.moves import Moves
from wordmover_db.reviewing.records import Action, Decision, latest, on_pair
from wordmover_db.schema import Job, Review
from wordmover_engine.errors import InputError, NotFound


class Log:
    """Within one transaction. `moved` gathers the rows whose standing it has changed."""

    def __init__(self, connection: Connection, job: JobRecord) -> None:
        self._connection, self._job, self.moved = connection, job, set[int]()
        connection.execute(sql.select(Job.id).where(Job.id == job.id).with_for_update())

    def _latest(self, *conditions: Any) -> Decision | None:
        return next(iter(latest(self._connection, self._job.id, *conditions, limit=1)), None)

    def _draft(self) -> Draft:
        return Draft(self._connection, self._job)

    def decide(self, action: Action, row: int, other: int | None) -> Decision | None:
        """Saying the same again changes nothing. None if it only took back an earlier `keep_instead`."""
        draft = self._draft()
        self._check(draft, action, row, other)
        if repeated := self._repeated(draft, action, row, other):
            return repeated
        other = other or Moves(draft).kept_for(row)
        if other == row:
            raise InputError(f"job {self._job.id} did not drop row {row}")
        earlier = self._latest(on_pair(row, other))
        if earlier and earlier.action == action and Moves(draft).holds(action, row, other):
            return earlier
        # A new word on a pair takes the place of the last. Which of two rows is kept is a matter of its own.
        if earlier and (earlier.action != "keep_instead" or action == "keep_instead"):
            self.undo(earlier.number)
            if earlier.action == action == "keep_instead" and Moves(self._draft()).holds(action, row, other):
                return None
        last = self._latest()
        decision = Decision(last.number + 1 if last else 1, action, row, other, datetime.now(UTC))
        said = {"action": action, "row_no": row, "other_row_no": other, "duplicate": action != "not_a_duplicate"}
        stored = {"job_id": self._job.id, "number": decision.number, "created_at": decision.created_at}
        self._connection.execute(sql.insert(Review), stored | said | self._applied(decision, more_decisions=1))
        return decision

    def _check(self, draft: Draft, action: Action, row: int, other: int | None) -> None:
        job = self._job
        if action not in get_args(Action):
            raise InputError(f"a decision is one of {', '.join(get_args(Action))}")
        if row == other:
            raise InputError("a decision is on two different rows")
        is_outside = other is not None and -(2**31) < other < 0
        for each in [row] if other is None or is_outside else [row, other]:
            if not 0 < each <= job.row_count:
                raise InputError(f"job {job.id} has no row {each}")
            if draft.member(each)["resent"]:
                raise InputError(f"row {each} was in the collection before; decide on it in the job that added it")
        if other and is_outside and not self._is_known(draft, other):
            raise InputError(f"job {job.id} was compared with no row {other}")

    def _is_known(self, draft: Draft, outside: int) -> bool:
        """A row that has left its collection may still head a cluster here."""
        if self._job.collection and -outside >= self._job.summary["first_position"]:
            return False
        cluster = draft.cluster(Moves(draft).cluster_of(outside))
        heads = cluster is not None and cluster["kept_row_no"] == outside
        return heads or bool(rows_by_number(self._connection, self._job, [outside], "id"))

    def _repeated(self, draft: Draft, action: Action, row: int, other: int | None) -> Decision | None:
        """A decision of this kind that holds for the row, though it may have been taken on a copy."""
        member, same = draft.member(row), [Review.action == action, *[Review.other_row_no == other] * bool(other)]
        if action == "keep_instead":
            found = self._latest(*same, Review.row_no == row) if member["keep"] else None
        else:
            found = self._latest(*same, Review.number == member["decision"]) if member["decision"] else None
        return found if found and Moves(draft).holds(action, row, found.other_row) else None

    def _applied(self, decision: Decision, more_decisions: int = 0) -> dict[str, Any]:
        """Returns the columns of its record that tell what it did."""
        draft = self._draft()
        moves, pair = Moves(draft, decision.number), (decision.row, decision.other_row)
        touched, card = set(map(moves.cluster_of, pair)), moves.cluster_of(decision.other_row)
        moves.make(decision.action, *pair)
        replaced = self._store(draft, more_decisions)
        touched |= {*replaced["clusters"], *(draft.member(row)["cluster"] for row in replaced["members"])}
        return {"cluster": card, "touched": sorted(touched), "replaced": replaced}

    def _store(self, draft: Draft, more_decisions: int = 0) -> dict[str, Any]:
        replaced = draft.store(more_decisions)
        self.moved.update(row for row, cells in replaced["members"].items() if cells.keys() - {"duplicates"})
        return replaced

    def _apply_again(self, decision: Decision) -> None:
        done: dict[str, Any] = {"touched": [], "replaced": {"members": {}, "clusters": {}}}
        with suppress(InputError):  # Its other row is gone, or must stay kept now. It remains as a label.
            done = self._applied(decision)
        self._connection.execute(sql.update(Review).filter_by(job_id=self._job.id, number=decision.number), done)

    def apply_all(self) -> None:
        """For a new job that was given another's decisions."""
        decisions = latest(self._connection, self._job.id)
        for decision in reversed(decisions):
            self._apply_again(decision)
        self._draft().store(len(decisions))

    def undo(self, number: int) -> None:
        """Later decisions that built on it are rolled back with it, and then applied again."""
        decision = self._latest(Review.number == number) if 0 < number < 2**31 else None
        if decision is None:
            raise NotFound(f"job {self._job.id} has no decision {number}; it may have been undone")
        chain = self._built_on(decision)
        for each in reversed(chain):
            self._roll_back(each, more_decisions=-(each is decision))
        self._connection.execute(sql.delete(Review).filter_by(job_id=self._job.id, number=number))
        for each in chain[1:]:
            self._apply_again(each)

    def _built_on(self, first: Decision) -> list[Decision]:
        """It, and the later ones that share a cluster with it or with one of those."""
        since = sql.select(Review.number, Review.touched).filter_by(job_id=self._job.id).order_by(Review.number)
        own, *later = self._connection.execute(since.where(Review.number >= first.number))
        touched = set(own.touched or map(Moves(self._draft()).cluster_of, (first.row, first.other_row)))
        chain = [first]
        for number, clusters in later:
            if clusters and not touched.isdisjoint(clusters):
                touched.update(clusters)
                chain += latest(self._connection, self._job.id, Review.number == number)
        return chain

    def _roll_back(self, decision: Decision, more_decisions: int) -> None:
        draft, row, other = self._draft(), decision.row, decision.other_row
        stored = sql.select(Review.replaced).filter_by(job_id=self._job.id, number=decision.number)
        if replaced := self._connection.scalar(stored):
            draft.put_back(replaced)
        elif decision.action == "keep_instead":  # It is from the first release, so its opposite is done.
            Moves(draft).make("keep_instead", other, row)
        else:
            Moves(draft).make("is_a_duplicate", row, other)
        self._store(draft, more_decisions)
