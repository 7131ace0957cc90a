"""Folding away the differences that do not change what a text says."""

import unicodedata
from functools import cache
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def compose(text: str) -> str:
    """NFKC, with the typographic apostrophe and minus sign as their ASCII forms."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("\u2212", "-")


def fold(text: str) -> str:
    """The composed text, case-folded and in simplified characters."""
    if text.isascii():
        return text.lower()
    simplified: str = _simplifier().convert(compose(text).casefold())
    return simplified


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
