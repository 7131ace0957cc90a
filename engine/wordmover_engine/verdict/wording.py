"""A short text, or one passage of a long one, taken apart for the rules and the scorer."""

import re
import unicodedata
from functools import cached_property, lru_cache
from typing import NamedTuple

from wordmover_engine.languages import Language, language_of
from wordmover_engine.text.cleaning import case_that_counts, is_code, without_labels
from wordmover_engine.text.normalise import compose, fold
from wordmover_engine.text.segment import segmenter
from wordmover_engine.verdict.numbers import Number, numbers_in

_OPERATOR = re.compile(
    r"(?=[^\w ]|x)(?:[=<>+×÷−≠≤≥±√→←]=?|(?<=\w)\^|(?<=[a-z])#|&&|\|\||(?<=\w )[*/%](?= \w)|(?<=[a-z)])\*(?=[\w(])"
    r"|(?<![\w!])!(?=[a-z(])|(?<![\w-])-(?=[a-z]\b)|(?<=\d)!(?= ?[=?])|(?<=\d)/(?=\d)(?!\d+/)(?<!/\d/)(?<!/\d\d/)"
    r"|(?<![^\s(])[:;]-?[/|pd](?!\S)|;-?\)|[\u2190-\u2bff\U0001f000-\U0001faff](?<![■-◿─-▟]))"
)
_MILLIONS = re.compile(r"(?<=\d)M(?= [a-z])")
_TIMES = re.compile(r"(?<=\d) ?x ?(?=\d)")
# Stock symbols and arrows for decoration are no comparisons.
_NO_OPERATORS = re.compile(r"<(?=[a-z][\w .&'-]*>)([^<>]*)>|>{2,}|<{2,}")
_CODE = re.compile(r"[a-z\d]+(?:[-_./@:][a-z\d]+)*")
_IS_CODE = re.compile(
    r"[a-z]{2}[-/]?\d+[-/]?[a-z]|[a-z][-/]?\d{2,}|\d{3}-?[a-z]{2}\d|[_@]|://|\.[a-z]+/|[a-z]{2}-[a-z]$"
)
_A_AS_A_LABEL = re.compile(r"(?<=[a-z] )A\b|(?<=[\d/_-])[aA]\b|\b[aA](?![\w '])")
_ACCENTED = re.compile("[\xc0-\u017f]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Word(NamedTuple):
    """`plain` is equal for words that surely say the same, and `lemma` for the forms of one word."""

    written: str
    plain: str
    lemma: str
    filler: bool = False
    negation: bool = False
    number: Number | None = None


@lru_cache(maxsize=200_000)
def _word(token: str, language: Language) -> Word | None:
    plain = language.plain(token)
    if not any(unicodedata.category(character)[0] in "LMN" for character in plain):
        return None
    plain = plain.replace(".", "").replace("'", "")
    negation = bool(language.negation.match(token))
    return Word(token, plain, language.lemma(token.replace(".", "") or token), language.is_filler(token), negation)


class Wording:
    def __init__(self, text: str) -> None:
        self.text, self.labels = without_labels(" ".join(text.split()))
        self.original = folded = fold(self.text)
        self.language = language_of(folded)
        if self.language.name == "en" and "M " in self.text:
            folded = fold(_MILLIONS.sub(" million", self.text))
        if self.language.name == "en" and _ACCENTED.search(folded):  # In other languages an accent makes a new word.
            folded = _ACCENTS.sub("", unicodedata.normalize("NFD", folded.replace("≠", "\0"))).replace("\0", "≠")
        self.folded = _TIMES.sub("×", self.language.expanded(folded))
        self.numbers = list(numbers_in(self.folded, self.language))
        self.values = frozenset(number.value for number in self.numbers)

    @cached_property
    def words(self) -> list[Word]:
        words, end = [], 0
        for number in self.numbers:
            words += self._cut(self.folded[end : number.start])
            written, end = self.folded[number.start : number.stop], number.stop
            words.append(Word(written, f" {number.value}{number.unit} ", f" {number.value} ", number=number))
        return words + self._cut(self.folded[end:])

    @cached_property
    def original_words(self) -> list[Word]:
        """Before accents, contractions and the like were evened out."""
        return self._cut(self.original)

    def _cut(self, stretch: str) -> list[Word]:
        return list(filter(None, [_word(token, self.language) for token in segmenter("rjieba")(stretch)]))

    @cached_property
    def content(self) -> list[Word]:
        """The words less fillers. One counts where it is negated, as in `not quite`, or may be a label, as A can.

        In a text of fillers alone, they are all that it says.
        """
        words, label = self.words, "a" if _A_AS_A_LABEL.search(self.text) else ""
        return [
            word
            for at, word in enumerate(words)
            if not word.filler or word.written == label or (at and words[at - 1].negation and len(word.written) > 3)
        ] or words

    @cached_property
    def gist(self) -> str:
        """Equal for texts that differ only in fillers, punctuation, spacing and the spelling of numbers."""
        return "".join([word.plain for word in self.content])

    @cached_property
    def lemmas(self) -> frozenset[str]:
        return frozenset([word.lemma for word in self.content])

    @cached_property
    def negations(self) -> list[str]:
        return [word.written for word in self.words if word.negation]

    @cached_property
    def symbols(self) -> list[str]:
        """Operators, signs and emoji, in order."""
        return _OPERATOR.findall(_NO_OPERATORS.sub(r" \1 ", self.folded) if ">" in self.folded else self.folded)

    @cached_property
    def is_code(self) -> bool:
        return is_code(self.text)

    @cached_property
    def cased(self) -> list[str]:
        return case_that_counts(compose(self.text))

    @cached_property
    def codes(self) -> list[str]:
        """Model numbers, addresses and names such as node-a."""
        return [code for code in _CODE.findall(self.folded) if not code.isalpha() and _IS_CODE.search(code)]

    @cached_property
    def asks(self) -> bool:
        return "?" in self.folded or bool(self.language.question.search(self.folded))

    def has_code(self, code: str) -> bool:
        return _NOT_ALPHANUMERIC.sub("", code) in _NOT_ALPHANUMERIC.sub("", self.folded)
