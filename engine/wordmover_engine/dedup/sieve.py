"""Telling in compiled code that a pair cannot be duplicates, so that it needs no verdict.

It never accepts a pair. In doubt it lets one through, and texts that share passages always pass.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Bools, Ints, Keys
from wordmover_engine.compiled import kernel, step
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.passage_keys import PassageKeys
from wordmover_engine.languages import language
from wordmover_engine.text.tokens import Tokens

# Kinds of words, as bits. For a firm word or character, the rules know no other spelling.
_LOOSE, _FIRM, _FIGURE, _HAS_FIRM_CHARACTER = 1, 2, 4, 8
# Commoner words take part in contractions and set phrases.
_LEAST_FIRM_WEIGHT = 6.0
# In words. Less is a credit line or a table's cell.
_LEAST_SHARED = 6
# The search is quadratic, so longer texts pass.
_MOST_LETTERS = 20_000


class _Vocabulary(NamedTuple):
    """`shapes` has a bit for each figure, which is equal for those of one length, with or without a point."""

    kinds: Array
    shapes: Keys
    is_firm_character: Bools


def are_hopeless(corpus: Corpus, left: Array, right: Array) -> Bools:
    rule, tokens = corpus.rule, corpus.texts.tokens
    if not (rule.guards and len(left) and (rule.fast or rule.match == "same")):
        return np.zeros(len(left), np.bool_)
    vocabulary = corpus.batch.derived("sieve", lambda batch: _vocabulary(tokens, batch.context.model.weights(tokens)))
    return _hopeless(
        tokens, corpus.texts.passages, vocabulary, left.astype(np.int32), right.astype(np.int32), rule.fast
    )


@cache
def _loose() -> tuple[Keys, Ints]:
    """The keys of the English words that the rules may skip or respell, and the Chinese characters of such words."""
    english, chinese = (sorted(language(name).loose_words) for name in ("en", "zh"))
    return strings.keys_of(strings.pack(english)), strings.pack(chinese).chars


def _vocabulary(tokens: Tokens, weights: Array) -> _Vocabulary:
    (starts, chars), (loose_keys, loose_chars) = tokens.spellings, _loose()
    lengths = np.diff(starts)

    def count(marked: Bools) -> Array:
        return np.diff(np.append(0, np.cumsum(marked))[starts])

    def between(first: str, last: str) -> Bools:
        return (chars >= ord(first)) & (chars <= ord(last))

    firm = (count(between("a", "z")) == lengths) & (weights >= _LEAST_FIRM_WEIGHT) & ~np.isin(tokens.keys, loose_keys)
    firm_character = between("\u4e00", "\u9fff") & ~np.isin(chars, loose_chars)
    digits, points = count(between("0", "9")), count(chars == ord("."))
    figure = (digits > 0) & (digits + points == lengths)
    kinds = np.select([firm, figure, count(firm_character) > 0], [_FIRM, _FIGURE, _HAS_FIRM_CHARACTER], _LOOSE)
    shapes = figure.astype(np.uint64) << (2 * lengths + (points > 0)).clip(0, 63).astype(np.uint64)
    return _Vocabulary(kinds.astype(np.int8), shapes, firm_character)


@step
def _spell(tokens: Tokens, text: int, letters: Ints) -> int:
    """Writes the text's words, with nothing between them. 0 if there is no room."""
    size = 0
    for word in tokens.words[tokens.starts[text] : tokens.starts[text + 1]]:
        for place in range(tokens.spellings.starts[word], tokens.spellings.starts[word + 1]):
            if size == len(letters):
                return 0
            letters[size] = tokens.spellings.chars[place]
            size += 1
    return size


@step
def _lacks(letters: Ints, spelling: Ints) -> bool:
    for start in range(len(letters) - len(spelling) + 1):
        matched = 0
        while matched < len(spelling) and letters[start + matched] == spelling[matched]:
            matched += 1
        if matched == len(spelling):
            return False
    return True


@step
def _own(tokens: Tokens, vocabulary: _Vocabulary, text: int, theirs: Ints, wanted: int) -> tuple[int, np.uint64]:
    """The `wanted` kinds of the text's words that the other lacks however it is cut, and the shapes of such figures."""
    kinds, shapes, (starts, chars) = 0, np.uint64(0), tokens.spellings
    for word in tokens.words[tokens.starts[text] : tokens.starts[text + 1]]:
        kind = vocabulary.kinds[word] & wanted
        if (kind & ~kinds or vocabulary.shapes[word] & ~shapes) and _lacks(
            theirs, chars[starts[word] : starts[word + 1]]
        ):
            shapes |= vocabulary.shapes[word]
            kinds |= _LOOSE if kind == _HAS_FIRM_CHARACTER else kind
            for place in range(starts[word], starts[word + 1] if kind == _HAS_FIRM_CHARACTER else 0):
                if vocabulary.is_firm_character[place] and _lacks(theirs, chars[place : place + 1]):
                    kinds |= kind
    return kinds, shapes


@step
def _share_passages(passages: PassageKeys, a: int, b: int) -> bool:
    shared = 0.0
    for own in range(passages.starts[a], passages.starts[a + 1]):
        for key in passages.keys[passages.starts[b] : passages.starts[b + 1]]:
            shared += passages.sizes[own] * (key == passages.keys[own])
    return shared >= _LEAST_SHARED


@step
def _says_more(own: int, theirs: int) -> bool:
    """A firm word may still be the other's loose word or figure: café, cafe."""
    return bool(own & _HAS_FIRM_CHARACTER or (own & _FIRM and (theirs & _FIRM or not theirs)))


@kernel
def _hopeless(
    tokens: Tokens, passages: PassageKeys, vocabulary: _Vocabulary, left: Ints, right: Ints, by_rules: bool
) -> Bools:
    """Two figures of one shape are never the same. For the rules alone, nor is a text with a word of its own."""
    hopeless, wanted = np.zeros(len(left), np.bool_), -1 if by_rules else 0
    room_a, room_b = np.empty(_MOST_LETTERS, np.int32), np.empty(_MOST_LETTERS, np.int32)
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        letters_a, letters_b = room_a[: _spell(tokens, a, room_a)], room_b[: _spell(tokens, b, room_b)]
        if len(letters_a) and len(letters_b) and not _share_passages(passages, a, b):
            kinds_a, shapes_a = _own(tokens, vocabulary, a, letters_b, wanted)
            kinds_b, shapes_b = _own(tokens, vocabulary, b, letters_a, wanted)
            hopeless[pair] = bool(shapes_a & shapes_b) or _says_more(kinds_a, kinds_b) or _says_more(kinds_b, kinds_a)
    return hopeless
