"""What is left of two short texts once their shared words are matched."""

from collections import Counter
from functools import cached_property

from wordmover_engine.verdict.wording import Word, Wording


class Difference:
    def __init__(self, a: Wording, b: Wording) -> None:
        self.a, self.b = a, b

    @cached_property
    def new(self) -> tuple[list[Word], list[Word]]:
        """Each side's words that the other lacks in any form, fillers aside."""
        return _new(self.a, self.b), _new(self.b, self.a)

    @cached_property
    def written(self) -> tuple[list[str], list[str]]:
        """Every word, symbol and label that is not the same on both sides."""
        evened = self.a.folded != self.a.original or self.b.folded != self.b.original
        first, second = (
            Counter(
                [*(w.written for w in (side.original_words if evened else side.words)), *side.symbols, *side.labels]
            )
            for side in (self.a, self.b)
        )
        return list(first - second), list(second - first)

    def mirrored(self) -> Difference:
        other = Difference(self.b, self.a)
        other.new = self.new[1], self.new[0]
        return other


def _new(text: Wording, other: Wording) -> list[Word]:
    lemmas, gist = other.lemmas, other.gist
    return [
        word
        for word in text.content
        # The other text may have the word, and only cut it differently.
        if word.lemma not in lemmas
        and not (len(word.plain) > (3 if word.plain.isascii() else 1) and word.plain in gist)
    ]
