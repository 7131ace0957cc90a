"""The options of options.py as a Python caller types them. A test holds the two together."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.metrics.table import DedupMetric
from wordmover_engine.text.settings import Segmenter, Weights

# A list of words, or the path of a file of them.
Words = Sequence[str] | PathLike[str]


class MetricKeywords(TypedDict, total=False):
    model: str
    weights: Weights
    segmenter: Segmenter
    stopwords: Words
    user_dict: Words
    blend: tuple[float, float, float]
    encoder: str | PathLike[str] | None


class FittedKeywords(MetricKeywords, total=False):
    statistics_from: str | None


class VerdictKeywords(MetricKeywords, total=False):
    match: MatchMode
    fast: bool


class CompareKeywords(FittedKeywords, VerdictKeywords, total=False):
    metrics: Sequence[str]
    passages: Literal["sentence", "paragraph"] | None


class CalibrateKeywords(VerdictKeywords, total=False):
    metric: DedupMetric
    precision: float
    text_columns: Sequence[str]


class JobKeywords(TypedDict, total=False):
    text_columns: Sequence[str]
    id_column: str | None
    idempotency_key: str | None


class VectorKeywords(JobKeywords, MetricKeywords, total=False):
    vector_column: Sequence[str]


class OneMetricKeywords(JobKeywords, FittedKeywords, total=False):
    metric: str


class CollectionKeywords(VectorKeywords, total=False):
    collection: str | None
    group_by: str | None
    time_column: str | None
    window: str | None
