"""Every type and error that a caller can meet. `wordmover` hands them out."""

from wordmover.client import Client
from wordmover.collection import Collection
from wordmover.dedup_job import DedupJob
from wordmover.files.reading import DataFile
from wordmover.filters import FilterKeywords
from wordmover.health import Health
from wordmover.job import Job, Page
from wordmover.job_status import JobStatus, Summary
from wordmover.listing import ListedRow
from wordmover.previews import Preview
from wordmover.questions import LookupRow, NearRow, QuestionKeywords
from wordmover.sources import Source
from wordmover_db.clusters import ClusterView, Duplicate
from wordmover_db.collections import CollectionSummary
from wordmover_db.database import DatabaseUnavailable
from wordmover_db.finding import FoundRow
from wordmover_db.fleet import WorkerStatus
from wordmover_db.jobs import Status
from wordmover_db.results import ResultRow
from wordmover_db.reviewing.records import Decision, LabelledPair
from wordmover_db.spared import SparedPair
from wordmover_engine.errors import (
    DownloadFailed,
    InputError,
    JobError,
    ModelError,
    NotFound,
    Unavailable,
    WordmoverError,
)
from wordmover_engine.reports import Calibration, CalibrationPoint, Comparison, PairVerdict, PassageMatch, WordMove
from wordmover_tasks.keywords import CalibrateKeywords, CompareKeywords
from wordmover_tasks.kinds.align import AlignKeywords, AlignRow
from wordmover_tasks.kinds.dedup import DedupKeywords, DedupRow
from wordmover_tasks.kinds.leaks import LeakRow, LeaksKeywords
from wordmover_tasks.kinds.matrix import MatrixKeywords, MatrixRow
from wordmover_tasks.kinds.score import ScoreKeywords, ScoreRow
from wordmover_tasks.kinds.search import SearchKeywords, SearchRow

__all__ = [
    "AlignKeywords",
    "AlignRow",
    "CalibrateKeywords",
    "Calibration",
    "CalibrationPoint",
    "Client",
    "ClusterView",
    "Collection",
    "CollectionSummary",
    "CompareKeywords",
    "Comparison",
    "DataFile",
    "DatabaseUnavailable",
    "Decision",
    "DedupJob",
    "DedupKeywords",
    "DedupRow",
    "DownloadFailed",
    "Duplicate",
    "FilterKeywords",
    "FoundRow",
    "Health",
    "InputError",
    "Job",
    "JobError",
    "JobStatus",
    "LabelledPair",
    "LeakRow",
    "LeaksKeywords",
    "ListedRow",
    "LookupRow",
    "MatrixKeywords",
    "MatrixRow",
    "ModelError",
    "NearRow",
    "NotFound",
    "Page",
    "PairVerdict",
    "PassageMatch",
    "Preview",
    "QuestionKeywords",
    "ResultRow",
    "ScoreKeywords",
    "ScoreRow",
    "SearchKeywords",
    "SearchRow",
    "Source",
    "SparedPair",
    "Status",
    "Summary",
    "Unavailable",
    "WordMove",
    "WordmoverError",
    "WorkerStatus",
]
