"""Changes to a job's members and clusters, held until they are stored together with the counts that they alter."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db import jobs, spared, uncompared
from wordmover_db.database import OfManyRows, Query
from wordmover_db.inputs import among
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import Base, Cluster, Member

Cells = dict[str, Any]
_MEMBERS, _CLUSTERS = (Base.metadata.tables[model.__tablename__] for model in (Member, Cluster))
# Counts that a job has only once it is reviewed.
_OF_REVIEWS = ("restored", "reviewed", "confirmed", "decisions")


class Draft:
    """Change the cells that it hands out, or an entry of `clusters`, where None stands for no row."""

    def __init__(self, connection: Connection, job: JobRecord) -> None:
        self.connection, self.job = connection, job
        self.members: dict[int, Cells] = {}
        self.clusters: dict[int, Cells | None] = {}
        self._stored_members: dict[int, Cells] = {}
        self._stored_clusters: dict[int, Cells | None] = {}
        self._own: Query = sql.select(_MEMBERS).where(OfManyRows(_MEMBERS.c.job_id == job.id))

    def _take_in(self, rows: Any) -> None:
        for row in rows:
            if row.row_no not in self.members:
                cells = {name: value for name, value in row._mapping.items() if name not in ("job_id", "row_no")}
                self.members[row.row_no], self._stored_members[row.row_no] = cells, dict(cells)

    def member(self, row: int) -> Cells:
        if row not in self.members:
            self._take_in(self.connection.execute(self._own.filter_by(row_no=row)))
        return self.members[row]

    def text_of(self, row: int) -> int:
        """A number that rows with identical texts share."""
        return int(self.member(row)["first_copy"] or row) if row > 0 else row

    def dropped_in(self, cluster: int, text: int | None = None) -> list[int]:
        """All its dropped rows, or those with this text."""
        query = self._own.filter_by(cluster=cluster, resent=None).where(_MEMBERS.c.duplicate_of.is_not(None))
        of_the_text = [sql.func.coalesce(_MEMBERS.c.first_copy, _MEMBERS.c.row_no) == text] if text else []
        self._take_in(self.connection.execute(query.where(*of_the_text)))
        dropped = (row for row, cells in self.members.items() if cells["cluster"] == cluster and not cells["keep"])
        return sorted(row for row in dropped if text in (None, self.text_of(row)))

    def cluster(self, number: int) -> Cells | None:
        if number not in self.clusters:
            query = sql.select(*(column for column in _CLUSTERS.c if not column.primary_key))
            row = self.connection.execute(query.filter_by(job_id=self.job.id, cluster=number)).first()
            self.clusters[number], self._stored_clusters[number] = (row._asdict() if row else None for _ in range(2))
        return self.clusters[number]

    def put_back(self, replaced: Mapping[str, Any]) -> None:
        """What `store` gave, after it has been JSON."""
        self._take_in(among(self.connection, self._own, _MEMBERS.c.row_no, list(map(int, replaced["members"]))))
        for row, cells in replaced["members"].items():
            self.members[int(row)].update(cells)
        for number, cells in replaced["clusters"].items():
            self.cluster(int(number))
            self.clusters[int(number)] = cells

    def store(self, more_decisions: int = 0) -> dict[str, Any]:
        """Returns what it replaced: the changed cells of `members`, and whole `clusters`."""
        before = {row: cells for row, cells in self._stored_members.items() if cells != self.members[row]}
        after = {row: self.members[row] for row in before}
        for cells in (*before.values(), *after.values()):
            self.cluster(cells["cluster"])
        clusters = {number: cells for number, cells in self._stored_clusters.items() if cells != self.clusters[number]}
        flipped = [row for row in before if _stands(before[row]) != _stands(after[row])]

        change = Counter[tuple[str, ...]]({("decisions",): more_decisions})
        change.subtract(self._counts(before, self._stored_clusters, flipped))
        self._write(after, {number: self.clusters[number] for number in clusters})
        change.update(self._counts(after, self.clusters, flipped))
        jobs.update(self.connection, self.job.id, summary=_changed(jobs.get(self.connection, self.job.id), change))
        members = {row: dict(cells.items() - after[row].items()) for row, cells in before.items()}
        return {"members": members, "clusters": clusters}

    def _write(self, members: Mapping[int, Cells], clusters: Mapping[int, Cells | None]) -> None:
        if rows := [{"own_row": row, **cells} for row, cells in members.items()]:
            self.connection.execute(
                sql.update(_MEMBERS).filter_by(job_id=self.job.id, row_no=sql.bindparam("own_row")), rows
            )
        for number, cells in clusters.items():
            self.connection.execute(sql.delete(_CLUSTERS).filter_by(job_id=self.job.id, cluster=number))
            if cells:
                self.connection.execute(sql.insert(_CLUSTERS), {"job_id": self.job.id, "cluster": number, **cells})

    def _counts(
        self, members: Mapping[int, Cells], clusters: Mapping[int, Cells | None], flipped: list[int]
    ) -> Counter[tuple[str, ...]]:
        """What these rows add to the summary, by the path of each count."""
        counts, kept_for = Counter[tuple[str, ...]](), {}
        for row, cells in members.items():
            fate = "kept" if cells["keep"] else "identical" if cells["relation"] == "identical" else "near"
            counts[fate,] += 1
            if cells["decision"]:
                counts.update([("reviewed",), *{"kept": [("restored",)], "near": [("confirmed",)]}.get(fate, [])])
            if not cells["keep"] and (cluster := clusters[cells["cluster"]]):
                kept_for[row] = cluster["kept_row_no"]
        differing, by_column = uncompared.differences(self.connection, self.job, kept_for)
        counts["differ_elsewhere",] = differing
        for name, count in zip(self.job.layout.get("uncompared", []), by_column, strict=True):
            counts["differing_columns", name] = count
        for verdict, count in spared.counts(self.connection, self.job, flipped).items():
            counts["spared", verdict] = count
        return counts


def _stands(cells: Cells) -> bool:
    """Whether the cleaned file has its text."""
    return bool(cells["keep"] or cells["relation"] == "identical")


def _changed(job: JobRecord, change: Counter[tuple[str, ...]]) -> dict[str, Any]:
    summary = job.summary
    for (name, *inner), more in change.items():
        if more and inner:
            summary[name] = jobs.most_first(Counter(summary.get(name, {})) + Counter({inner[0]: more}))
        elif more:
            summary[name] = summary.get(name, 0) + more
    return {name: value for name, value in summary.items() if value or name not in _OF_REVIEWS}
