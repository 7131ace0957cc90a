"""Judging the near pairs of one batch of texts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from wordmover_engine.arrays import Floats
from wordmover_engine.models.model import Model
from wordmover_engine.text.tokens import Tokens
from wordmover_engine.verdict import scorer
from wordmover_engine.verdict.alignment import Alignment, Conflict, spellings
from wordmover_engine.verdict.conflicts import LONG_TEXT_WORDS, number_conflict, word_conflict
from wordmover_engine.verdict.reading import Reading, Vocabulary
from wordmover_engine.verdict.slots import refilled_slot, replaced_subject

# For `paraphrase`, other wording is the point. It counts only where most words are shared, as on a template.
Guards = Literal["all", "paraphrase", "none"]

_HEADINGS = {
    "number": "different numbers",
    "negation": "different negation",
    "opposite": "opposite words",
    "name": "different names",
    "roles": "swapped roles",
    "wording": "different wording",
    "template": "one of many texts on a template",
}
_WORDS_QUOTED = 6
_TEMPLATE_SHARE, _WORD_FOR_WORD_SHARE = 0.5, 0.75


class Verdict(NamedTuple):
    """`kind` is `duplicate`, or the kind of conflict. The deciding words of the earlier text come first."""

    kind: str
    confidence: float
    words_a: list[str]
    words_b: list[str]

    @property
    def duplicate(self) -> bool:
        return self.kind == "duplicate"

    @property
    def reason(self) -> str:
        first, second = _quoted(self.words_a), _quoted(self.words_b)
        if not self.duplicate:
            return f"{_HEADINGS[self.kind]}: {first or '(none)'} / {second or '(none)'}"
        if first and second:
            return f"reworded: {first} / {second}"
        if first or second:
            return f"adds: {second}" if second else f"omits: {first}"
        return "same words, or synonyms"


def _quoted(words: list[str]) -> str:
    return " ".join(word[:40] for word in words[:_WORDS_QUOTED]) + (" …" if len(words) > _WORDS_QUOTED else "")


class Judge:
    def __init__(self, texts: Sequence[str], tokens: Tokens, vectors: Floats, model: Model, guards: Guards) -> None:
        self._texts, self._tokens, self._vectors = texts, tokens, vectors
        self._spread, self._guards = model.spread, guards
        self._vocabulary = Vocabulary(tokens, model)
        self._reading = lru_cache(maxsize=20_000)(self._read)

    def _read(self, text: int) -> Reading:
        rows = self._tokens.words[self._tokens.starts[text] : self._tokens.starts[text + 1]]
        return Reading(self._texts[text], rows)

    def stems(self, text: int) -> frozenset[str]:
        reading = self._reading(text)
        reading.read_words(self._vocabulary)
        return reading.stems

    def verdict(self, a: int, b: int, siblings: int = 0, cutoff: float = scorer.CUTOFF) -> Verdict:
        pair = self.examine(a, b)
        if isinstance(pair, Conflict):
            return Verdict(pair.kind, 0.0, pair.words_a, pair.words_b)
        long = min(pair.a.length, pair.b.length) >= LONG_TEXT_WORDS
        confidence = scorer.long_text_confidence(pair) if long else scorer.confidence(pair, siblings)
        if self._guards == "paraphrase":
            cutoff = scorer.SIBLING_CUTOFF if pair.shared_share > _TEMPLATE_SHARE else 0.0
        if confidence < cutoff and self._guards != "none":
            return Verdict("template" if siblings else "wording", confidence, *map(spellings, pair.new))
        return Verdict("duplicate", confidence, *map(spellings, pair.unshared))

    def examine(self, a: int, b: int) -> Conflict | Alignment:
        """The pair's outright conflict if it has one, else its alignment."""
        pair = self._examine(self._reading(a), self._reading(b))
        if isinstance(pair, Conflict) or self._guards == "none":
            return pair
        if min(pair.a.length, pair.b.length) >= LONG_TEXT_WORDS:
            return replaced_subject(pair) or pair
        by_words = self._guards == "all" or pair.shared_share > _WORD_FOR_WORD_SHARE
        return (by_words and refilled_slot(pair)) or pair

    def _examine(self, first: Reading, second: Reading) -> Conflict | Alignment:
        guarded, length = self._guards != "none", min(first.length, second.length)
        if guarded and (conflict := number_conflict(first, second, length)):
            return conflict
        if guarded and length >= LONG_TEXT_WORDS:
            # A slip in the body may be forgiven, but a headline says what the text is about.
            headlines = first.headline(self._vocabulary), second.headline(self._vocabulary)
            if (
                headlines[0]
                and headlines[1]
                and isinstance(found := self._examine(headlines[0], headlines[1]), Conflict)
            ):
                return found
        first.read_words(self._vocabulary)
        second.read_words(self._vocabulary)
        pair = Alignment(first, second, self._vectors, self._spread)
        return (guarded and word_conflict(pair, length)) or pair
