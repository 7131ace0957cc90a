"""Corpora of any size, from a word-bigram model of a real one, with planted duplicates."""

import random
import re
from collections import defaultdict
from itertools import count

import numpy as np
import orjson
import rjieba

_WORDS_AT_ONCE, _PLANTED_SHARE, _SOURCES_SHARE = 2_000_000, 0.05, 0.02


def _words_of(text):
    return re.findall(r"\S+\s*", text) if text.isascii() else rjieba.cut(text)


class Bigrams:
    def __init__(self, texts):
        numbers = defaultdict(count(1).__next__, {"": 0})
        stream = np.array([0, *(numbers[word] for text in texts for word in [*_words_of(text), ""])])
        self._words = np.array(["\0", *list(numbers)[1:]], object)
        self._followers = stream[1:][np.argsort(stream[:-1], kind="stable")]
        self._counts = np.bincount(stream[:-1])
        self._starts = np.cumsum(self._counts) - self._counts

    def texts(self, draw):
        """Without end. One walk through the model runs from text to text, so their lengths are like the real ones."""
        words, rests = np.zeros(1000, np.int64), [""] * 1000
        while True:
            steps = []
            for _ in range(_WORDS_AT_ONCE // len(words)):
                words = self._followers[self._starts[words] + draw.integers(self._counts[words])]
                steps.append(words)
            for walk, spelled in enumerate(self._words[np.transpose(steps)].tolist()):
                *whole, rests[walk] = (rests[walk] + "".join(spelled)).split("\0")
                yield from filter(str.strip, whole)


def _variant(text, draw):
    """One that rules can vouch for."""
    filler, tag = ("actually ", "UPDATE: ") if text.isascii() else ("真的", "快讯：")
    space = text.find(" ", len(text) // 2) + 1
    return draw.choice([text, tag + text, text + "!", text[:space] + filler + text[space:]])


def write_corpus(path, real, size):
    """Returns the planted rows with the rows that they were made from, which lie anywhere before them."""
    draw, sources, planted = random.Random(0), [], {}
    with path.open("wb") as file:
        for row, text in zip(range(1, size + 1), Bigrams(real).texts(np.random.default_rng(0)), strict=False):
            if (chance := draw.random()) < _PLANTED_SHARE and sources:
                planted[row], original = draw.choice(sources)
                text = _variant(original, draw)
            elif chance > 1 - _SOURCES_SHARE:
                sources.append((row, text))
            file.write(orjson.dumps({"text": text}, option=orjson.OPT_APPEND_NEWLINE))
    return planted
