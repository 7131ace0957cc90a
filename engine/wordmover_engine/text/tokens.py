"""A batch of texts as sequences of word numbers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Bools, Ints, Keys, Longs, starts_of, take_ragged
from wordmover_engine.languages import is_negation
from wordmover_engine.strings import Strings
from wordmover_engine.text.normalise import compose, fold
from wordmover_engine.text.segment import Cut, segmenter
from wordmover_engine.text.settings import TextSettings

Knows = Callable[[Sequence[str]], Bools]

_GROUPED_DIGITS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_INITIALS = re.compile(r"[a-z](\.[a-z])+")
_MEANINGFUL_PUNCTUATION = "%‰"
_DECORATION = "|~^`\ufe0e\ufe0f\ufffd"


class Tokens(NamedTuple):
    """Text i is `words[starts[i]:starts[i + 1]]`.

    Words are numbered in the order of their keys, so their order never depends on the rest of the batch.
    """

    starts: Longs
    words: Ints
    keys: Keys
    spellings: Strings

    def to_arrays(self) -> dict[str, Array]:
        return {
            "token_starts": self.starts,
            "token_words": self.words,
            "word_starts": self.spellings.starts,
            "word_chars": self.spellings.chars,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Tokens:
        spellings = Strings(arrays["word_starts"], arrays["word_chars"])
        return cls(arrays["token_starts"], arrays["token_words"], strings.keys_of(spellings), spellings)


def tokenise(
    texts: Sequence[str], settings: TextSettings, knows: Knows | None = None, folded: Sequence[str] | None = None
) -> Tokens:
    """Cut texts into words. With `knows`, a word that the vocabulary has as written is not folded."""
    cut = segmenter(settings.segmenter, settings.user_terms)
    folded = list(map(fold, texts)) if folded is None else folded
    if knows is None:
        cuts = list(map(cut, folded))
    elif settings.segmenter == "whitespace" and not settings.user_terms:
        cuts = list(map(str.split, texts))
    else:
        cuts = [_cut_as_written(text, plain, cut) for text, plain in zip(texts, folded, strict=True)]
    return number_tokens(cuts, settings, knows)


def number_tokens(cuts: Sequence[Sequence[str]], settings: TextSettings, knows: Knows | None) -> Tokens:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    starts = starts_of(map(len, cuts))
    tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(cuts)), np.int32, starts[-1])
    spellings = _words_of(list(numbers), settings, knows)

    used = np.fromiter(map(bool, spellings), np.bool_, len(spellings))
    packed = strings.pack(list(filter(None, spellings)))
    keys, first, word_of_used = np.unique(strings.keys_of(packed), return_index=True, return_inverse=True)
    word_of_token = np.full(len(spellings), -1, np.int32)
    word_of_token[used] = word_of_used
    words = word_of_token[tokens]
    kept = words >= 0
    return Tokens(starts_of(kept)[starts], words[kept], keys, strings.take(packed, first))


def concatenate(batches: Sequence[Tokens]) -> Tokens:
    """The texts of all batches, over one vocabulary."""
    keys, first, merged = np.unique(
        np.concatenate([batch.keys for batch in batches]), return_index=True, return_inverse=True
    )
    offsets = starts_of(len(batch.keys) for batch in batches)
    words = [merged[offset + batch.words] for offset, batch in zip(offsets, batches, strict=False)]
    spellings = Strings(
        starts_of(np.concatenate([np.diff(batch.spellings.starts) for batch in batches])),
        np.concatenate([batch.spellings.chars for batch in batches]),
    )
    starts = starts_of(np.concatenate([np.diff(batch.starts) for batch in batches]))
    return Tokens(starts, np.concatenate(words).astype(np.int32), keys, strings.take(spellings, first))


def take(tokens: Tokens, texts: Array) -> Tokens:
    """The chosen texts, over the words that they use."""
    starts, positions = take_ragged(tokens.starts, texts)
    words = tokens.words[positions]
    is_used, renumbered = np.zeros(len(tokens.keys), np.bool_), np.empty(len(tokens.keys), np.int32)
    is_used[words] = True
    used = np.flatnonzero(is_used)
    renumbered[used] = np.arange(len(used))
    return Tokens(starts, renumbered[words], tokens.keys[used], strings.take(tokens.spellings, used))


def _cut_as_written(text: str, folded: str, cut: Cut) -> list[str]:
    """Cut the folded text, which the dictionary knows, and take the same spans from the written one."""
    written, tokens = compose(text), cut(folded)
    if written == folded or len(written) != len(folded):
        return tokens
    spans, end = [], 0
    for token in tokens:
        start = folded.index(token, end)
        end = start + len(token)
        spans.append(written[start:end])
    return spans


def _words_of(tokens: list[str], settings: TextSettings, knows: Knows | None) -> list[str]:
    """The word that each distinct token stands for, or "" if it is dropped."""
    if knows is None:
        words = [token if token.isalnum() else _without_punctuation(token) for token in tokens]
    else:
        # Whoever cut the text at spaces chose its tokens, punctuation included.
        precut = settings.segmenter == "whitespace"
        words = [
            token
            if known and (precut or token.isalnum() or _without_punctuation(token))
            else _without_punctuation(fold(token))
            for token, known in zip(tokens, knows(tokens).tolist(), strict=True)
        ]
    if settings.stopwords:
        stopwords = {word for word in map(fold, settings.stopwords) if not is_negation(word)}
        words = ["" if (fold(word) if knows else word) in stopwords else word for word in words]
    return words


def _without_punctuation(token: str) -> str:
    if _GROUPED_DIGITS.fullmatch(token):
        return token.replace(",", "")
    if _INITIALS.fullmatch(token):
        return token.replace(".", "")
    return "" if all(map(_is_punctuation, token)) else token


def _is_punctuation(char: str) -> bool:
    category = unicodedata.category(char)
    silent = category[0] in "PZ" or category in ("Cc", "Cf") or char in _DECORATION
    return silent and char not in _MEANINGFUL_PUNCTUATION
