"""What the rules know of a language. Each has a TOML file here, whose keys en.toml explains."""

import json
import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from wordmover_engine.text.normalise import HAN, word_set

_NOTHING = "(?!)"
_HAN, _KANA_OR_HANGUL = re.compile(f"[{HAN}]"), re.compile("[\u3041-\u30fa\uac00-\ud7af]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_WORD_OR_LETTER = re.compile(r"[^\W\d_]+")
_ENGLISH_SHARE = 0.5


class Language:
    """The default knows nothing, so that rules accept no differing word of such a text."""

    def __init__(self, name: str = "", data: dict[str, Any] | None = None) -> None:
        self.name, data = name, data or {}
        self._fillers, self.symmetric = word_set(data.get("fillers", "")), word_set(data.get("symmetric", ""))
        self.modals = word_set(data.get("modals", ""))
        self.numbers: dict[str, Any] = data.get("numbers", {})
        self.negation, self.question, self.source, self.tag, self.credit = (
            re.compile(data.get(key, _NOTHING)) for key in ("negation", "question", "source", "tag", "credit")
        )
        self._equivalents = first_of_each_line(data.get("equivalents", ""))
        self._expansions, self._spellings = (
            [(re.compile(pattern), to) for pattern, to in data.get(key, [])] for key in ("expansions", "spellings")
        )
        self._name_classes = tuple(data.get("names", ()))
        self._lemmas: str | None = data.get("lemmas")

    @property
    def loose_words(self) -> set[str]:
        """Those that the rules may skip, or take for another spelling of a word or a number."""
        listed = json.dumps([self.numbers, [(old.pattern, new) for old, new in self._expansions]], ensure_ascii=False)
        return {*self._fillers, *self._equivalents, *_WORD_OR_LETTER.findall(listed.replace("\\n", " "))}

    def expanded(self, folded: str) -> str:
        return _replaced(folded, self._expansions)

    def respelled(self, word: str) -> str:
        return _replaced(word, self._spellings)

    def knows(self, word: str) -> bool:
        """Whether it is in the lemmatiser's dictionary, and so no typing error."""
        return bool(self._lemmas and _is_known(word, self._lemmas))

    def is_filler(self, word: str) -> bool:
        """The segmenter may join Chinese particles into one word."""
        return word in self._fillers or (not word.isascii() and self._fillers.issuperset(word))

    def is_name(self, word: str) -> bool:
        """For a script without capitals."""
        return bool(self._name_classes) and _word_class(word).startswith(self._name_classes)

    def plain(self, word: str) -> str:
        """One spelling for all the words that surely say the same."""
        return self._equivalents.get(word, word)

    def lemma(self, word: str) -> str:
        return _lemma(word, self._lemmas) if self._lemmas else self.plain(word)


def _replaced(text: str, replacements: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in replacements:
        text = pattern.sub(replacement, text)
    return text


def first_of_each_line(listing: str) -> dict[str, str]:
    return {word: line.split()[0] for line in listing.splitlines() for word in line.split()}


@lru_cache(maxsize=100_000)
def _word_class(word: str) -> str:
    import rjieba

    return str(rjieba.tag(word)[0][1])


def _lemma(word: str, language: str) -> str:
    import simplemma

    return simplemma.lemmatize(word.removesuffix("'s") or word, language).lower()


@lru_cache(maxsize=100_000)
def _is_known(word: str, language: str) -> bool:
    import simplemma

    return simplemma.is_known(word, language)


@cache
def language(name: str) -> Language:
    return Language(name, tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8")))


UNKNOWN = Language()


def language_of(folded: str) -> Language:
    if not folded.isascii() and _HAN.search(folded):
        return UNKNOWN if _KANA_OR_HANGUL.search(folded) else language("zh")
    words = _WORD.findall(folded, 0, 500)
    english = language("en")
    return english if sum(map(english.knows, words)) > _ENGLISH_SHARE * len(words) - (not words) else UNKNOWN


def by_script(folded: str) -> Language:
    """For patterns that no third language would match."""
    return language("zh" if _HAN.search(folded) else "en")


def is_negation(word: str) -> bool:
    return bool(by_script(word).negation.match(word))
