"""How likely each relation is for two short texts: by the scorer alone, or with the reader."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from wordmover_engine.arrays import Array
from wordmover_engine.models.store import ModelStore
from wordmover_engine.reader.reader import load_reader
from wordmover_engine.verdict import scorer
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.lexicon import Lexicon


class Odds(NamedTuple):
    same: float
    a_covers: float
    b_covers: float
    overlap: float
    different: float

    @classmethod
    def from_logits(cls, logits: Array, swapped: bool = False) -> Odds:
        values = logits.tolist()
        largest = max(values)
        powers = [math.exp(value - largest) for value in values]
        same, a_covers, b_covers, overlap, different = [power / sum(powers) for power in powers]
        return cls(same, *((b_covers, a_covers) if swapped else (a_covers, b_covers)), overlap, different)


class Scales:
    """Texts are always weighed in one order, so that a pair has the same odds whichever comes first."""

    def __init__(self, lexicon: Lexicon, store: ModelStore) -> None:
        self.lexicon, self.pairs_read = lexicon, 0
        self._store, self._fitted = store, scorer.weights()
        self._answers: dict[tuple[str, str], Array | None] = {}

    def estimate(self, pair: Difference) -> Odds:
        return Odds.from_logits(self._scorer_logits(pair), not in_order(pair))

    def read(self, pair: Difference) -> Odds | None:
        """None if the texts are too long to read."""
        self.pairs_read += 1
        self.read_ahead([pair])
        logits = self._answers[_texts_of(pair)]
        if logits is None:
            return None
        (reader_share, scorer_share), bias = self._fitted["shares"], self._fitted["blend_bias"]
        blended = reader_share * logits + scorer_share * self._scorer_logits(pair) + bias
        return Odds.from_logits(blended, not in_order(pair))

    def _scorer_logits(self, pair: Difference) -> Array:
        ordered = pair if in_order(pair) else pair.mirrored()
        return scorer.logits(scorer.features(ordered, self.lexicon), self._fitted)

    def read_ahead(self, pairs: Iterable[Difference]) -> None:
        """The reader is quicker with many pairs at once."""
        if new := [texts for texts in dict.fromkeys(map(_texts_of, pairs)) if texts not in self._answers]:
            self._answers.update(zip(new, load_reader(self._store).logits(new), strict=True))


def _texts_of(pair: Difference) -> tuple[str, str]:
    return (pair.a.text, pair.b.text) if in_order(pair) else (pair.b.text, pair.a.text)


def in_order(pair: Difference) -> bool:
    return pair.a.text <= pair.b.text
