"""Every metric, and what it needs. Loads no numeric library, so producers can check options and plan jobs."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, NamedTuple

from wordmover_engine.errors import InputError, option

# The shares of WMD, character overlap and the encoder in `combined`.
DEFAULT_BLEND = (0.1, 0.2, 0.7)


class Method(Enum):
    TRANSPORT = "the cheapest flow between two bags"
    RELAXED = "a lower bound of that flow"
    VECTORS = "a measure between one vector of each text"
    BLEND = "a weighted mean of other metrics"


class Vectors(NamedTuple):
    """A way to make one vector of a text; metrics/vectors.py has the function of this name."""

    name: str
    uses_idf: bool = False
    has_topics: bool = False
    from_encoder: bool = False
    # Beyond cutting the text into words.
    seconds_per_row: float = 0.0


class Measure(NamedTuple):
    """A way to compare two vectors; metrics/measures.py has the function of this name."""

    name: str
    is_similarity: bool = False
    needs_spread: bool = False


class Candidates(Enum):
    """How dedup finds the pairs that may be near."""

    SHARED_MASS = "by an index of the words' masses"
    SHARED_SQUARES = "by an index of the squares of unit vectors, which misses none"
    ENCODER = "by a search for the nearest vectors"


class ForDedup(NamedTuple):
    """Thresholds are values of the metric. Without the verdict one decides alone, and may have to be stricter."""

    candidates: Candidates
    threshold: float
    unguarded_threshold: float


@dataclass(frozen=True)
class Metric:
    name: str
    method: Method
    # Whether a larger value means more alike.
    is_similarity: bool = False
    uses_encoder: bool = False
    vectors: Vectors | None = None
    measure: Measure | None = None
    dedup: ForDedup | None = None

    @property
    def encodes_pieces(self) -> bool:
        """Whether it takes a vector for each piece of a text from the encoder."""
        return self.uses_encoder and self.method is Method.TRANSPORT

    @property
    def encodes_texts(self) -> bool:
        return self.uses_encoder and not self.encodes_pieces

    @property
    def compares_words(self) -> bool:
        """Whether a pair costs the product of its texts' lengths."""
        return self.method is not Method.VECTORS

    @property
    def needs_corpus(self) -> bool:
        """Whether it means nothing without statistics from more texts than one pair."""
        return bool(self.vectors and self.measure and (self.vectors.has_topics or self.measure.needs_spread))

    @property
    def is_fitted(self) -> bool:
        """Whether it uses a corpus's statistics where there are some."""
        return self.needs_corpus or bool(self.vectors and self.vectors.uses_idf)

    @property
    def seconds_per_row(self) -> float:
        return self.vectors.seconds_per_row if self.vectors else 0.0

    def is_served_by(self, fitted: Metric) -> bool:
        """Whether the statistics of that metric are all that this one needs."""
        return fitted.vectors == self.vectors and (fitted == self or not (self.measure and self.measure.needs_spread))

    def as_distance[Value](self, value: Value) -> Value:
        """A similarity s is the distance 1 - s, so this also leads back."""
        if not self.is_similarity:
            return value
        distance = 1 - value  # type: ignore[operator]
        rounded: Value = distance.round(12) if hasattr(distance, "round") else round(distance, 12)  # type: ignore[assignment]
        return rounded

    def lacks_a_corpus(self) -> InputError:
        return InputError(
            f"{self.name} needs statistics from a corpus, and one pair is none; "
            f"give typical texts as {option('reference')}, or an earlier job as {option('statistics_from')}",
            "reference",
        )


VECTORS = (
    Vectors("tf"),
    Vectors("tfidf", uses_idf=True),
    MEAN := Vectors("mean"),
    Vectors("lsi", uses_idf=True, has_topics=True),
    Vectors("lda", has_topics=True, seconds_per_row=2e-4),
    Vectors("bert", from_encoder=True),
)
MEASURES = (
    Measure("cosine", is_similarity=True),
    EUCLIDEAN := Measure("euclidean"),
    Measure("seuclidean", needs_spread=True),
    Measure("mahalanobis", needs_spread=True),
)
_FOR_DEDUP = {
    "wmd": ForDedup(Candidates.SHARED_MASS, 0.55, 0.2),
    "tfidf_cosine": ForDedup(Candidates.SHARED_SQUARES, 0.8, 0.8),
    "bert_cosine": ForDedup(Candidates.ENCODER, 0.78, 0.78),
    "combined": ForDedup(Candidates.ENCODER, 0.56, 0.56),
}
DedupMetric = Literal["wmd", "tfidf_cosine", "bert_cosine", "combined"]
_ALL = (
    Metric("wmd", Method.TRANSPORT),
    Metric("wcd", Method.VECTORS, vectors=MEAN, measure=EUCLIDEAN),
    Metric("rwmd", Method.RELAXED),
    Metric("bert_wmd", Method.TRANSPORT, uses_encoder=True),
    Metric("combined", Method.BLEND, is_similarity=True, uses_encoder=True),
    *(
        Metric(
            f"{vectors.name}_{measure.name}",
            Method.VECTORS,
            measure.is_similarity,
            vectors.from_encoder,
            vectors,
            measure,
        )
        for vectors in VECTORS
        for measure in MEASURES
    ),
)
METRICS = {metric.name: replace(metric, dedup=_FOR_DEDUP.get(metric.name)) for metric in _ALL}
WMD, BERT_COSINE = METRICS["wmd"], METRICS["bert_cosine"]
