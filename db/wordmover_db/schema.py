"""The tables. docs/database.md describes them for people who query them.

Tables with a row for each input row have no foreign keys: checking them would halve the rate of inserts.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    String,
    Text,
    TypeDecorator,
    column,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

ACTIVE = ("queued", "running")
# The one artifact that outlasts its job's stages.
STATISTICS = "statistics"
# The kind of job that carries reviewers' decisions into a collection.
REVIEW = "review"
# The stage of a dedup job that adds all its other shards, from its stored rows.
REPLAN = "plan"

# Byte order, because PostgreSQL compares keys several times slower in a language's collation.
_NAME = String(64).with_variant(String(64, collation="C"), "postgresql")
_NARROW = {"sqlite_with_rowid": False}
_DROPPED = column("duplicate_of").is_not(None)
_MEASURED = column("distance").is_not(None)
_SPARED: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), text("verdict <> 'duplicate'"))
Name = Annotated[str, mapped_column(_NAME)]
NameKey = Annotated[str, mapped_column(_NAME, primary_key=True)]
NumberKey = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]


class Moment(TypeDecorator[datetime]):
    """A time in UTC, on SQLite too."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        bytes: LargeBinary,
        datetime: Moment,
        dict[str, Any]: JSON,
        list[str]: JSON,
    }


class Job(Base):
    __tablename__ = "jobs"
    id: Mapped[NameKey]
    kind: Mapped[Name]
    status: Mapped[Name] = mapped_column(index=True)
    stage: Mapped[Name | None]
    label: Mapped[str | None]
    options: Mapped[dict[str, Any]]
    layout: Mapped[dict[str, Any]]
    model: Mapped[Name]
    model_fingerprint: Mapped[Name | None]
    collection: Mapped[Name | None]
    row_count: Mapped[int]
    reference_count: Mapped[int]
    summary: Mapped[dict[str, Any]]
    error: Mapped[str | None]
    runner: Mapped[Name | None]
    served_at: Mapped[float]
    created_at: Mapped[datetime] = mapped_column(index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class Shard(Base):
    """`lease_until` is 0 while free. A lease that has run out means that its holder was lost."""

    __tablename__ = "shards"
    __table_args__ = (Index("ix_shards_open", "job_id", "done", "stage"), {"sqlite_autoincrement": True})
    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    job_id: Mapped[Name]
    stage: Mapped[Name]
    step: Mapped[int]
    reference: Mapped[bool]
    start: Mapped[int]
    stop: Mapped[int]
    work: Mapped[float]
    done: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[float] = mapped_column(default=0.0)
    worker: Mapped[Name | None]
    error: Mapped[str | None]


class _InputRow:
    job_id: Mapped[NameKey] = mapped_column(sort_order=-4)
    row_no: Mapped[NumberKey] = mapped_column(sort_order=-3)
    id: Mapped[str] = mapped_column(sort_order=-2)
    problem: Mapped[str | None] = mapped_column(sort_order=-1)
    # The user's own, in float32; of a pair, one after the other.
    vector: Mapped[bytes | None] = mapped_column(sort_order=1)


class _TextRow(_InputRow):
    text: Mapped[str]
    extra: Mapped[str | None]
    group_key: Mapped[str | None]
    time: Mapped[float | None]
    record: Mapped[str | None]
    keep_value: Mapped[str | None]


class InputPair(_InputRow, Base):
    __tablename__ = "pairs"
    text_a: Mapped[str]
    text_b: Mapped[str]


class InputText(_TextRow, Base):
    __tablename__ = "texts"


class ReferenceText(_TextRow, Base):
    __tablename__ = "reference_texts"


class InputBlock(Base):
    """A run of the input's records as they were given. `form` and `origin` tell how to read `data`."""

    __tablename__ = "blocks"
    job_id: Mapped[NameKey]
    reference: Mapped[bool] = mapped_column(primary_key=True)
    number: Mapped[NumberKey]
    first_row: Mapped[int]
    row_count: Mapped[int]
    file: Mapped[str | None]
    origin: Mapped[dict[str, Any]]
    form: Mapped[Name]
    data: Mapped[bytes]


class Artifact(Base):
    """Arrays that one stage leaves for the next."""

    __tablename__ = "artifacts"
    job_id: Mapped[NameKey]
    name: Mapped[NameKey]
    part: Mapped[NumberKey]
    data: Mapped[bytes]
    piece: Mapped[NumberKey]


class Score(Base):
    __tablename__ = "scores"
    __table_args__ = _NARROW
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    metric: Mapped[NameKey]
    value: Mapped[float | None]
    reason: Mapped[str | None]


class Passage(Base):
    __tablename__ = "passages"
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    position: Mapped[NumberKey]
    side: Mapped[str | None]
    start: Mapped[int | None]
    stop: Mapped[int | None]
    text: Mapped[str | None]
    match_start: Mapped[int | None]
    match_stop: Mapped[int | None]
    match_text: Mapped[str | None]
    distance: Mapped[float | None]
    mutual: Mapped[bool]


class Neighbour(Base):
    """In a search of a collection, `reference_row_no` is a position there, and `found_id` the id of that row."""

    __tablename__ = "neighbours"
    __table_args__ = _NARROW
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    rank: Mapped[NumberKey]
    reference_row_no: Mapped[int | None]
    distance: Mapped[float | None]
    found_id: Mapped[str | None]


class Leak(Base):
    """What was found of a test item: in how many `sources`, and most of it in which."""

    __tablename__ = "leaks"
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    reference_row_no: Mapped[int | None]
    share: Mapped[float]
    passage: Mapped[str | None]
    sources: Mapped[int]
    reason: Mapped[str | None]


class LeakingRow(Base):
    """A row of `reference_texts` that holds a test item."""

    __tablename__ = "leaking_rows"
    __table_args__ = _NARROW
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]


class Cell(Base):
    __tablename__ = "cells"
    __table_args__ = _NARROW
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    column_no: Mapped[NumberKey]
    value: Mapped[float | None]


class NearPair(Base):
    """A near pair. A negative `other_row_no` is a reference row, or a position in the collection.

    `covers` is 1 if the row covers the other, and -1 if the other covers it.
    """

    __tablename__ = "matches"
    __table_args__ = (
        Index("ix_matches_closest", "job_id", "distance", "row_no", "other_row_no", **_SPARED),
        Index("ix_matches_verdict", "job_id", "verdict", "distance", "row_no", "other_row_no", **_SPARED),
        Index("ix_matches_other", "job_id", "other_row_no", **_SPARED),
        _NARROW,
    )
    job_id: Mapped[NameKey]
    row_no: Mapped[NumberKey]
    other_row_no: Mapped[NumberKey]
    distance: Mapped[float]
    verdict: Mapped[Name]
    confidence: Mapped[float]
    reason: Mapped[str]
    relation: Mapped[Name | None]
    covers: Mapped[int | None]


class _Placed:
    cluster: Mapped[int]
    keep: Mapped[bool]
    duplicate_of: Mapped[str | None]
    distance: Mapped[float | None]
    reason: Mapped[str | None]
    relation: Mapped[Name | None]
    duplicates: Mapped[int | None]


class Member(_Placed, Base):
    """`first_copy` is the first row with its text, if that is another. A `resent` row was in the collection before."""

    __tablename__ = "members"
    __table_args__ = (
        Index("ix_members_dropped", "job_id", "cluster", sqlite_where=_DROPPED, postgresql_where=_DROPPED),
        Index("ix_members_distance", "job_id", "distance", sqlite_where=_MEASURED, postgresql_where=_MEASURED),
        _NARROW,
    )
    job_id: Mapped[NameKey] = mapped_column(sort_order=-2)
    row_no: Mapped[NumberKey] = mapped_column(sort_order=-1)
    first_copy: Mapped[int | None] = mapped_column(sort_order=1)
    decision: Mapped[int | None] = mapped_column(sort_order=1)
    resent: Mapped[bool | None] = mapped_column(sort_order=1)


class Cluster(Base):
    """A cluster that has duplicates, or had some that were restored. `kept_row_no` is negative as in `matches`."""

    __tablename__ = "clusters"
    __table_args__ = (Index("ix_clusters_doubt", "job_id", "confidence", "cluster"), _NARROW)
    job_id: Mapped[NameKey]
    cluster: Mapped[NumberKey]
    kept_row_no: Mapped[int]
    kept_id: Mapped[str]
    duplicates: Mapped[int]
    confidence: Mapped[float]


class Review(Base):
    """A person's decision on two rows, taken on the card of a `cluster`.

    `touched` lists the clusters that it depends on, and `replaced` holds what it overwrote. The first release kept
    neither.
    """

    __tablename__ = "reviews"
    __table_args__ = (Index("ix_reviews_row", "job_id", "row_no"), Index("ix_reviews_cluster", "job_id", "cluster"))

    job_id: Mapped[NameKey]
    number: Mapped[NumberKey]
    action: Mapped[Name]
    row_no: Mapped[int]
    other_row_no: Mapped[int]
    duplicate: Mapped[bool]
    cluster: Mapped[int | None]
    touched: Mapped[list[int] | None] = mapped_column(JSON)
    replaced: Mapped[dict[str, Any] | None]
    created_at: Mapped[datetime]


class Collection(Base):
    """`holder` is the one job that may change it now. Each change raises `revision`."""

    __tablename__ = "collections"
    name: Mapped[NameKey]
    settings: Mapped[dict[str, Any]]
    model_fingerprint: Mapped[Name | None]
    size: Mapped[int]
    last_position: Mapped[int]
    holder: Mapped[Name | None]
    created_at: Mapped[datetime]
    revision: Mapped[int]


class CollectionRow(_Placed, Base):
    """A reviewer has decided where a row stands that is `vouched` for."""

    __tablename__ = "collection_rows"
    __table_args__ = (
        Index("ix_collection_rows_id", "collection", "id", unique=True),
        Index("ix_collection_rows_dropped", "collection", "cluster", sqlite_where=_DROPPED, postgresql_where=_DROPPED),
    )
    collection: Mapped[NameKey] = mapped_column(sort_order=-2)
    position: Mapped[NumberKey] = mapped_column(sort_order=-1)
    id: Mapped[str]
    text: Mapped[str]
    extra: Mapped[str | None]
    group_key: Mapped[str | None]
    time: Mapped[float | None]
    job_id: Mapped[Name]
    record: Mapped[str | None]
    vector: Mapped[bytes | None]
    added_at: Mapped[float | None]
    vouched: Mapped[bool | None]


class CollectionSegment(Base):
    """The rows from one position up to the next segment's, as the collection had them at its `revision`."""

    __tablename__ = "collection_segments"
    collection: Mapped[NameKey]
    first_position: Mapped[NumberKey]
    data: Mapped[bytes]
    piece: Mapped[NumberKey]
    revision: Mapped[int]


class PreparedEncoder(Base):
    """An encoder that may be named over HTTP and Redis."""

    __tablename__ = "encoders"
    name: Mapped[str] = mapped_column(primary_key=True)
    pinned: Mapped[str]


class SharedModel(Base):
    __tablename__ = "models"
    name: Mapped[NameKey]
    fingerprint: Mapped[Name]
    archive: Mapped[bytes]


class Worker(Base):
    __tablename__ = "workers"
    id: Mapped[NameKey]
    processes: Mapped[int]
    models: Mapped[dict[str, Any]]
    seen_at: Mapped[float]


JOB_INPUTS = (InputPair, InputText, ReferenceText, InputBlock)
JOB_OUTPUTS = (Artifact, Score, Passage, Neighbour, Cell, NearPair, Member, Cluster, Review, Leak, LeakingRow)
