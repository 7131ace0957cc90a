"""What one of two long texts has that the other lacks, sorted by how much it counts."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Protocol

from wordmover_engine.verdict.document import Document, Passage
from wordmover_engine.verdict.lexicon import Lexicon

# In words.
_LEAST_BOILERPLATE, _PHRASE, _MOST_SOUGHT = 6, 5, 2000
# The share of a passage's weight that the other text has too, if the passage is about it.
_ABOUT = 0.4
_STEM, _PASSAGES_SAMPLED = 5, 20


class Recurrence(Protocol):
    """What the corpus tells of passages, by their keys."""

    def holders(self, keys: Sequence[str]) -> list[int]: ...

    def is_boilerplate(self, keys: Sequence[str]) -> list[bool]: ...


class Remainder:
    """The verdict fills three lists. `says` is what this text alone says, and `reworded` what the other says too.

    `slight` lies between: it only decides which of two versions stays.
    """

    def __init__(self, text: Document, other: Document, own: list[Passage], added: list[Passage], body: str) -> None:
        """`own` passages are not shared, and `added` ones have no counterpart. `body` joins the others' keys."""
        self.text, self._other, self.own, self.added, self.body = text, other, own, added, body
        self.says: list[str] = []
        self.slight: list[str] = []
        self.reworded: list[str] = []

    @property
    def words(self) -> list[str]:
        return self.says + self.slight + self.reworded

    def find_boilerplate(self, recurrence: Recurrence) -> None:
        """Recurring passages at the end, and recurring fragments elsewhere. A sentence there may be a prompt."""
        added, tail = set(self.added), set()
        for passage in reversed(self.text.passages):
            if not (passage in added or passage.credit):
                break
            tail.add(passage)
        placed = [passage for passage in self.added if passage in tail or not passage.sentence]
        found = list(compress(placed, recurrence.is_boilerplate([passage.key for passage in placed]))) if placed else []
        if sum(passage.size for passage in found) >= _LEAST_BOILERPLATE:
            stock = set(found)
            self.own, self.added = ([p for p in passages if p not in stock] for passages in (self.own, self.added))
            self.slight += [passage.text for passage in found]

    def sort_added(self, lexicon: Lexicon) -> None:
        """Only a headline may be mere rewording. Any other line, however short, may be what the row is for."""
        for passage in self.added:
            retold = passage in self.text.headline and self.is_about_the_body(self.text.headline, lexicon)
            (self.reworded if retold else self.says).append(passage.text)

    def is_about_the_body(self, passages: list[Passage], lexicon: Lexicon) -> bool:
        """A headline takes its words from its article. One that stands over a mere footer does not."""
        words = [word for passage in passages[:_PASSAGES_SAMPLED] for word in passage.wording.content]
        weights = lexicon.weights(words)
        found = [weight for weight, word in zip(weights, words, strict=True) if word.plain.strip()[:_STEM] in self.body]
        return sum(found) >= _ABOUT * sum(weights)

    @cached_property
    def lost(self) -> float:
        """The share of this text's phrases that would be gone with it."""
        if (own := sum(passage.size for passage in self.own)) > _MOST_SOUGHT:
            return own / self.text.size
        missing = 0.0
        for passage in self.own:
            key, width = passage.key, max(round(_PHRASE * len(passage.key) / max(passage.size, 1) * 0.8), _PHRASE)
            starts = range(0, max(len(key) - width, 0) + 1, max(width // _PHRASE, 1))
            missing += passage.size * sum(key[at : at + width] not in self._other.joined for at in starts) / len(starts)
        return missing / max(self.text.size, 1)
