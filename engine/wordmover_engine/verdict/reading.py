"""What the verdict knows of a word and of a text. Both are worked out only for texts in near pairs."""

import re
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from wordmover_engine import strings
from wordmover_engine.arrays import Ints
from wordmover_engine.models.model import Model
from wordmover_engine.text.negation import is_negation
from wordmover_engine.text.normalise import compose, fold
from wordmover_engine.text.tokens import Tokens
from wordmover_engine.verdict import lexicon
from wordmover_engine.verdict.numbers import (
    ENGLISH_NUMBERS,
    NUMERAL_WORD,
    SCALE_WORDS,
    Number,
    chinese_value,
    numbers_in,
)

_NAME_CLASSES = ("nr", "ns", "nt", "nz")
_NOUN_CLASSES = ("n", "j", "x", "b", "s", "f", "t", "vn", "l")
_LIGHT_WEIGHT = 3.0
_INNER_CAPITAL = re.compile(r"(?<=[^.!?:\"\s]) ?\b[A-Z][A-Za-z]*")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]{4,}")


class Word(NamedTuple):
    text: str
    stem: str
    row: int
    weight: float
    numeric: bool = False
    name: bool = False
    noun: bool = False
    negation: bool = False


class Vocabulary(dict[int, tuple[Word, ...]]):
    """The words behind each word number: usually one, but 第四章 is 第, 4 and 章."""

    def __init__(self, tokens: Tokens, model: Model) -> None:
        self._spellings = tokens.spellings
        self._weights = model.weights(tokens)
        self._proper = model.proper_names(tokens)

    def __missing__(self, row: int) -> tuple[Word, ...]:
        self[row] = words = self._describe(row, fold(strings.string_at(self._spellings, row)))
        return words

    def _describe(self, row: int, text: str) -> tuple[Word, ...]:
        weight = float(self._weights[row])
        if text.lstrip("-").replace(".", "").isdecimal() or text in ENGLISH_NUMBERS or text in SCALE_WORDS:
            return (Word(text, ENGLISH_NUMBERS.get(text, text), row, weight, numeric=True),)
        if counted := NUMERAL_WORD.fullmatch(text):
            number = Word(counted[1] + counted[2], chinese_value(counted[2]), row, weight, numeric=True)
            return (number, Word(counted[3], counted[3], row, _LIGHT_WEIGHT)) if counted[3] else (number,)
        negation = is_negation(text) or text in lexicon.REVERSALS
        if text < "\u2e80":
            label = not text.replace("'", "").isalpha() or (len(text) == 1 and text not in "ais")
            name = (
                text[0].isalnum() and (label or bool(self._proper[row])) and not (negation or text in lexicon.FILLERS)
            )
            return (Word(text, lexicon.stem_of(text), row, weight, False, name, name, negation),)
        import rjieba

        classes = [word_class for _, word_class in rjieba.tag(text)]
        name = len(text) > 1 and classes[0].startswith(_NAME_CLASSES) and text not in lexicon.FILLERS
        noun = classes[-1].startswith(_NOUN_CLASSES)
        return (Word(text, lexicon.stem_of(text), row, weight, False, name, noun, negation and not name),)


class Reading:
    def __init__(self, text: str, rows: Ints, vocabulary: Vocabulary) -> None:
        self._text, self._rows, self._vocabulary = text, rows, vocabulary
        self.length = len(rows)
        self.folded = fold(text)
        self.numbers: list[Number] = numbers_in(self.folded)
        self.values = sorted(number.value for number in self.numbers)

    @cached_property
    def words(self) -> list[Word]:
        words = list(chain.from_iterable(map(self._vocabulary.__getitem__, self._rows.tolist())))
        # Capitals mark names only in text that otherwise has lower case.
        if _LOWER_CASE_WORD.search(self._text):
            capitalised = {word.strip().lower() for word in _INNER_CAPITAL.findall(compose(self._text))} - {"i"}
            if capitalised:
                words = [w._replace(name=True, noun=True) if w.text in capitalised else w for w in words]
        if not self.folded.isascii():  # In Chinese, a lone letter is a label: A股, C罗.
            words = [w._replace(name=True) if w.text in ("a", "i", "s") else w for w in words]
        return words

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word.stem for word in self.words)

    @cached_property
    def joined(self) -> str:
        return "".join(word.text for word in self.words)

    @cached_property
    def weight(self) -> float:
        return sum(word.weight for word in self.words) or 1.0
