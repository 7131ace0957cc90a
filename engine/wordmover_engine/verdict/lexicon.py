"""What a model knows of single words: how much each says, and its vector."""

from itertools import count

from wordmover_engine import strings
from wordmover_engine.arrays import Floats
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.text.tokens import Tokens
from wordmover_engine.verdict.wording import Word

TYPICAL_WEIGHT = 10.0


class Lexicon:
    """The batch's own words are looked up at once, which is far quicker than one by one."""

    def __init__(self, batch: Batch) -> None:
        self._model, self._vectors = batch.context.model, batch.bags.vectors
        self._weights: list[float] = self._model.weights(batch.tokens).tolist()
        self._rows = dict(zip(strings.unpack(batch.tokens.spellings), count()))
        self._known: dict[str, tuple[float, Floats]] = {}
        self.spread = self._model.spread

    def weights(self, words: list[Word]) -> list[float]:
        return [TYPICAL_WEIGHT if word.number else self._entry(word.written)[0] for word in words]

    def vectors(self, words: list[Word]) -> list[Floats]:
        return [self._entry(word.written)[1] for word in words]

    def _entry(self, word: str) -> tuple[float, Floats]:
        return self._known.get(word) or self._known.setdefault(word, self._looked_up(word))

    def _looked_up(self, word: str) -> tuple[float, Floats]:
        if (row := self._rows.get(word)) is not None:
            return self._weights[row], self._vectors[row]
        spelling = strings.pack([word])
        alone = Tokens(spelling.starts, spelling.chars, strings.keys_of(spelling), spelling)
        return float(self._model.weights(alone)[0]), self._model.vectors(alone)[0]
