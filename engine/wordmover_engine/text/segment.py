"""Cutting folded text into tokens."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from wordmover_engine.text.normalise import HAN, fold

Cut = Callable[[str], list[str]]

_LETTER = rf"[^\W\d_{HAN}]"
DIGITS = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)*+"
# After a word, a number or a unit, a hyphen joins or marks a range: T-72, 3-5, 5日-31日.
NEGATIVE = rf"(?<![a-z\d%)\-年月日号时点分元万亿岁米度])-{DIGITS}"
# Letters and digits part (pixel8, 5mg, mate60pro), unless they alternate as in a serial number.
_IDENTIFIER = r"(?:[a-z]{1,3}+\d++[a-z]|[a-z]*+\d++[a-z]++\d)[a-z\d]*+"
# A plain word, or initials such as u.s.
_WORD = r"[a-z]++(?:(?<![a-z]{2})(?:\.[a-z](?![a-z\d]))++|(?![\w'+#]))"
_TOKEN = re.compile(
    rf"{_WORD}|[{HAN}]++|{_IDENTIFIER}|[a-z](?:\+\+|#)(?![a-z\d])|{_LETTER}++(?:'{_LETTER}++)*+"
    rf"|{NEGATIVE}|{DIGITS}|[^\s,.:;!?\"'()\-。、“”《》]"
)
_ALL_HAN = re.compile(rf"[{HAN}]+")


@lru_cache(maxsize=4)
def segmenter(name: str, user_terms: tuple[str, ...] = ()) -> Cut:
    """The function that cuts a folded text. Its tokens may still include punctuation."""
    terms = {fold(term) for term in user_terms}
    han_terms = sorted(term for term in terms if _ALL_HAN.fullmatch(term))
    # A dictionary would find `art` inside `smartwatch`, so other terms are matched between word boundaries.
    whole = [
        rf"(?<![a-z\d]){re.escape(term)}(?![a-z\d])"
        for term in sorted(terms.difference(han_terms), key=lambda term: (-len(term), term))
    ]
    if name == "whitespace":
        return _keeping_whole(whole, str.split)
    if name == "jieba":
        return _keeping_whole([*whole, NEGATIVE], _jieba(han_terms))
    return _keeping_whole(whole, _rjieba(han_terms))


def _rjieba(terms: list[str]) -> Cut:
    import rjieba

    cut_han = _with_terms(rjieba.Jieba(), terms).cut if terms else rjieba.cut

    def cut(text: str) -> list[str]:
        runs: list[str] = _TOKEN.findall(text)
        if text.isascii():
            return runs
        tokens: list[str] = []
        for run in runs:
            if run >= "\u3007" and len(run) > 1:
                tokens += cut_han(run) if _ALL_HAN.match(run) else (run,)
            else:
                tokens.append(run)
        return tokens

    return cut


def _jieba(terms: list[str]) -> Cut:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

    # Built directly: jieba's own start-up trusts a cache file in the temp folder that all users share.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    cut: Cut = _with_terms(tokenizer, terms).lcut
    return cut


def _with_terms(tokenizer: Any, terms: list[str]) -> Any:
    for term in terms:
        tokenizer.add_word(term, None, None)
    return tokenizer


def _keeping_whole(patterns: list[str], cut: Cut) -> Cut:
    if not patterns:
        return cut
    split = re.compile(f"({'|'.join(patterns)})").split

    def cut_around(text: str) -> list[str]:
        parts = split(text)
        tokens = cut(parts[0])
        for whole, rest in zip(parts[1::2], parts[2::2], strict=True):
            tokens += [whole, *cut(rest)]
        return tokens

    return cut_around
