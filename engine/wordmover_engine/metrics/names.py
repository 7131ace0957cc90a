"""The metrics by name, and what each needs. Loads no numeric library, so producers can check options."""

from wordmover_engine.errors import option

VECTORS = ("tf", "tfidf", "mean", "lsi", "lda", "bert")
MEASURES = ("cosine", "euclidean", "seuclidean", "mahalanobis")
METRICS = (
    "wmd",
    "wcd",
    "rwmd",
    "bert_wmd",
    "combined",
    *(f"{vectors}_{measure}" for vectors in VECTORS for measure in MEASURES),
)
# The shares of WMD, character overlap and the encoder in `combined`.
DEFAULT_BLEND = (0.1, 0.2, 0.7)


def is_similarity(metric: str) -> bool:
    """Whether a larger value means more alike."""
    return metric == "combined" or metric.endswith("_cosine")


def uses_encoder(metric: str) -> bool:
    return metric == "combined" or metric.startswith("bert_")


def needs_corpus(metric: str) -> bool:
    """Whether the metric means nothing without statistics from more texts than one pair."""
    return metric.startswith(("lsi_", "lda_")) or metric.endswith(("_seuclidean", "_mahalanobis"))


def is_fitted(metric: str) -> bool:
    return needs_corpus(metric) or metric.startswith("tfidf_")


def needs_reference(metric: str) -> str:
    return (
        f"{metric} needs statistics from a corpus, and one pair is none; "
        f"give typical texts as {option('reference')}, or an earlier job as {option('statistics_from')}"
    )
