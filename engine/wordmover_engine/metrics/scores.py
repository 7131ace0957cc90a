"""Any metric for any pairs of a batch."""

import numpy as np

from wordmover_engine.arrays import Array, Doubles
from wordmover_engine.bags import Bags
from wordmover_engine.metrics import contextual
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.measures import has_vector, measure_pairs
from wordmover_engine.metrics.table import BERT_COSINE, WMD, Method, Metric
from wordmover_engine.metrics.vectors import vectors_of
from wordmover_engine.transport.wmd import MAX_CELLS, rwmd, wmd


def transport_bags(batch: Batch, metric: Metric) -> Bags:
    if not metric.encodes_pieces:
        return batch.bags
    return batch.derived("pieces", lambda _: contextual.piece_bags(batch.texts, batch.context.encoder))


def has_words(batch: Batch) -> Array:
    return batch.derived("has_words", lambda _: np.diff(batch.tokens.starts) > 0)


def score_pairs(batch: Batch, metric: Metric, left: Array, right: Array) -> Doubles:
    """NaN where the metric is undefined; `why_undefined` tells why."""
    if metric.method is Method.RELAXED:
        return rwmd(batch.bags, left, right)
    if metric.method is Method.TRANSPORT and not metric.encodes_pieces:
        return wmd(batch.bags, left, right, work=batch.workspace)
    if metric.vectors and metric.measure:
        values = measure_pairs(batch, metric.vectors, metric.measure, left, right)
    elif metric.method is Method.BLEND:
        values = _combined(batch, left, right)
    else:
        values = wmd(transport_bags(batch, metric), left, right)
    return np.where(has_words(batch)[left] & has_words(batch)[right], values, np.nan)


def _closeness(batch: Batch, left: Array, right: Array) -> Doubles:
    closeness: Doubles = 1 - score_pairs(batch, WMD, left, right) / (np.sqrt(2) * batch.context.model.spread)
    return closeness.clip(0)


def _character_overlap(batch: Batch, left: Array, right: Array) -> Doubles:
    """From the share of the shorter text's characters that the other lacks."""
    characters = vectors_of(batch, "characters")
    sizes = np.diff(characters.indptr)
    shared = np.diff(characters[left].multiply(characters[right]).indptr)
    overlap: Doubles = 1 - (1 - shared / np.minimum(sizes[left], sizes[right]).clip(1)) ** 2
    return overlap


def _meaning(batch: Batch, left: Array, right: Array) -> Doubles:
    """The root spreads out the high cosines, where most pairs of interest lie."""
    meaning: Doubles = 1 - np.sqrt(1 - score_pairs(batch, BERT_COSINE, left, right).clip(0))
    return meaning


def _combined(batch: Batch, left: Array, right: Array) -> Doubles:
    blend = batch.context.blend
    parts = zip((_closeness, _character_overlap, _meaning), blend, strict=True)
    return np.round(sum(weight * part(batch, left, right) for part, weight in parts if weight) / sum(blend), 12)


def why_undefined(batch: Batch, metric: Metric, a: int, b: int) -> str:
    sides = (("text_a", a), ("text_b", b))
    if wordless := [name for name, text in sides if not has_words(batch)[text]]:
        return f"no words in {' and '.join(wordless)}"
    if not (vectors := metric.vectors):
        return f"too long for {metric.name}: over {MAX_CELLS:,} pairs of words; compare their passages instead"
    lacking = " and ".join(name for name, text in sides if not has_vector(batch, vectors.name)[text])
    if vectors.has_topics:
        return f"the texts that {vectors.name} was fitted on have no word of {lacking}"
    return f"the {vectors.name} vector of {lacking} is zero"
