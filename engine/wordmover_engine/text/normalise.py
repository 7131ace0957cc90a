"""Folding away the differences that do not change what a text says."""

import re
import unicodedata
from functools import cache
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_JOINERS = "\u200c\u200d"
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe0e\ufe0f\ufeff"
_RAISED, _LOWERED, _FRACTIONS = "⁰¹²³⁴-⁹⁺⁻ⁿ", "₀-₉", "¼-¾⅐-⅞"
_SPECIAL = re.compile(f"[{_JOINERS}{_INVISIBLE}{_RAISED}{_LOWERED}{_FRACTIONS}]")
_BEFORE_NFKC = [
    # Joiners do shape emoji and some other scripts.
    (re.compile(rf"[{_INVISIBLE}]|(?<![^\s!-\u052f{HAN}])[{_JOINERS}]+"), ""),
    # NFKC alone would make 105 of 10⁵, and 11/2 of 1½.
    (re.compile(f"[{_RAISED}]+"), r"^\g<0>"),
    (re.compile(rf"(?<=\d)[{_LOWERED}]+"), r"_\g<0>"),
    (re.compile(rf"(?<=\d)[{_FRACTIONS}]"), r" \g<0>"),
]
# These would be lost as punctuation, so each becomes the symbol that it stands for.
_SIGNS = {"/": "÷", "*": "×", "-": "\u2212", "!=": "≠", ":)": "☺", ":-)": "☺", ":(": "☹", ":-(": "☹"}
# NFKC passes over a text that has nothing to change, and these are all that most Chinese texts have.
_COMMON_WIDE = [(char, unicodedata.normalize("NFKC", char)) for char in "，：；！？（）％…\u3000\u00a0"]
_SIGN = re.compile(
    r"[-/*!:](?:(?<=!)=|(?<=:)-?[()](?![\w(])|(?<=[\d)] [-/*])(?= [\d(])|(?<=[\d)]\*)(?=[\d(])"
    r"|(?<=\b[a-z] [-/*])(?= \w\b))"
)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def compose(text: str) -> str:
    """NFKC without invisible characters. Superscripts follow a ^, and operators and smileys are symbols."""
    if not text.isascii():
        if _SPECIAL.search(text):
            for pattern, replacement in _BEFORE_NFKC:
                text = pattern.sub(replacement, text)
        for wide, narrow in _COMMON_WIDE:
            if wide in text:
                text = text.replace(wide, narrow)
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("\u2212", "-").replace("\u2044", "/")
    return _SIGN.sub(_symbol, text)


def _symbol(sign: re.Match[str]) -> str:
    return _SIGNS[sign[0]]


def simplify(text: str) -> str:
    simplified: str = text if text.isascii() else _simplifier().convert(text)
    return simplified


def fold(text: str) -> str:
    """The composed text, case-folded and in simplified characters."""
    return simplify(compose(text).casefold())


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
