"""What the verdict knows of a word and of a text. Both are worked out only for texts in near pairs."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain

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

# The stems before a text's first word and after its last. No word is blank, so none can equal them.
START, END = "\t", "\n"

_NAME_CLASSES = ("nr", "ns", "nt", "nz")
_NOUN_CLASSES = ("n", "j", "x", "b", "s", "f", "t", "vn", "l")
_LIGHT_WEIGHT = 3.0
_LONGEST_HEADLINE = 120
# Words lose these, as in 1,000 and U.S.
_NO_MARKS = str.maketrans("", "", ",.")
_INNER_CAPITAL = re.compile(r"(?<=[^.!?:\"\s]) ?\b[A-Z][A-Za-z]*")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]{4,}")


@dataclass(slots=True)
class Word:
    """A `silent` word is no new content: a filler, or a number or negation, which are compared apart."""

    text: str
    stem: str
    row: int
    weight: float
    numeric: bool = False
    name: bool = False
    noun: bool = False
    negation: bool = False
    silent: bool = field(init=False)
    on_a_scale: bool = field(init=False)
    opposes: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.silent = self.numeric or self.text in lexicon.SILENT or self.text.endswith("n't")
        self.on_a_scale, self.opposes = lexicon.is_on_a_scale(self.stem), lexicon.opposites_by_prefix(self.stem)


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


def _without_echoes(words: list[Word]) -> list[Word]:
    """能不能 and 好不好 ask a question; their second half negates nothing."""
    texts = ["", *(word.text for word in words), ""]
    return [
        word
        for word, before, after in zip(words, texts, texts[2:], strict=False)
        if not (word.negation and before and word.text[0] in "不没" and (word.text[1:] or after).startswith(before[0]))
    ]


class Reading:
    """The numbers are read at once, since they settle many pairs; the words only after `read_words`."""

    def __init__(self, text: str, rows: Ints) -> None:
        self._text, self._rows, self.length = text, rows, len(rows)
        self.folded = fold(text)
        self.numbers: list[Number] = numbers_in(self.folded)
        self.values = sorted(number.value for number in self.numbers)
        self._read = False

    def read_words(self, vocabulary: Vocabulary) -> None:
        if self._read:
            return
        words = list(chain.from_iterable(map(vocabulary.__getitem__, self._rows.tolist())))
        words = _without_echoes(words) if "不" in self.folded or "没" in self.folded else words
        # In Chinese a lone letter is a label, as in A股. Capitals mark names only among lower case.
        marked = set() if self.folded.isascii() else {"a", "i", "s"}
        if _LOWER_CASE_WORD.search(self._text):
            marked |= {word.strip().lower() for word in _INNER_CAPITAL.findall(compose(self._text))} - {"i"}
        self.words = [replace(word, name=True, noun=True) if word.text in marked else word for word in words]
        self.stem_list = [word.stem for word in words] + [END]
        self.stems = frozenset(self.stem_list[:-1])
        self.joined = "".join([word.text for word in words])
        self.weight = sum([word.weight for word in words]) or 1.0
        self.negated = any(word.negation for word in words)
        self._read = True

    def headline(self, vocabulary: Vocabulary) -> "Reading | None":
        """The first line as a text of its own, if it is short and more follows."""
        line, _, body = self._text.strip().partition("\n")
        if not body or len(line) > _LONGEST_HEADLINE:
            return None
        folded, end, count = fold(line).translate(_NO_MARKS), 0, 0
        for row in self._rows.tolist():
            spelling = "".join(word.text for word in vocabulary[row]).translate(_NO_MARKS)
            if (start := folded.find(spelling, end)) < 0:
                break
            end, count = start + len(spelling), count + 1
        return Reading(line, self._rows[:count])

    def phrases(self) -> set[tuple[str, str, str]]:
        """Every run of three words."""
        return set(zip(self.stem_list, self.stem_list[1:], self.stem_list[2:-1], strict=False))
