"""The numbers, dates and ordinals of a folded text, each in one spelling."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from wordmover_engine.languages import Language, first_of_each_line, language
from wordmover_engine.text.segment import DIGITS, NEGATIVE

_ENGLISH, _CHINESE = language("en").numbers, language("zh").numbers
_NUMERALS, _MEASURES = _CHINESE["numerals"], _CHINESE["measures"]
_POWERS: dict[str, int] = _ENGLISH["scales"] | _CHINESE["scales"] | {"m": 6, "mn": 6, "b": 9}
_CURRENCIES = "$€£¥"


def _counted(names: Iterable[str], step: int = 1, first: int = 0) -> dict[str, int]:
    return {name: step * at for at, listed in enumerate(names, first) for name in listed.split() if name != "-"}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_SPELLED = _counted(_ENGLISH["tens"].split(), 10) | {
    word: value for series in _ENGLISH["series"] for word, value in _counted(series.split()).items()
}
_MONTHS = _counted(_ENGLISH["months"].split("|"), first=1)
_DAYS = _counted(_ENGLISH["days"].split("|"), first=1) | _counted(_CHINESE["days"].split("|"), first=1)
_RELATIVE = {
    word.replace("_", " "): value
    for listed in (_ENGLISH, _CHINESE)
    for word, value in _counted(listed["relative"].split("|")).items()
}
_UNITS = first_of_each_line(_ENGLISH["units"] + _CHINESE["units"])
_UNITS |= {f"{name}s": unit for name, unit in _UNITS.items() if len(name) > 1 and name.isascii()}
_UNITS |= {f"{prefix}{unit}": f"{prefix}{unit}" for prefix in "kmgt" for unit in ("b", "w", "wh", "hz", "v", "pa")}

_SCALE = rf"[{''.join(_CHINESE['scales'])}]{{1,2}}| ?(?:{_any_of(_ENGLISH['scales'])})(?![a-z])"
_UNIT = rf"[ -]?(?P<unit>{_any_of(_UNITS)})(?!(?<=[a-z])[a-z\d])"
_REST = rf"(?P<scale>{_SCALE}|(?(currency)(?:mn?|b)(?![a-z])|(?!)))?(?:{_UNIT}|(?<=\d)(?:st|nd|rd|th)\b)?"
_DIGITS = (
    rf"(?:(?P<currency>[{_CURRENCIES}]) ?)?(?P<digits>\d+[- ]\d/\d\d?(?![\d/])|{NEGATIVE}|(?<![\w.])\.\d+|{DIGITS})"
)
_WORDS = (
    rf"(?<![a-z\d])(?P<word>{_any_of((_SPELLED | _MONTHS | _DAYS | _RELATIVE).keys() - {'may'})}"
    r"|may(?= \d)|(?<=\bin |\bof |\bon )may|(?<=\d )may)"
    rf"(?:(?<=ty)[- ](?P<ones>{_any_of(word for word, value in _SPELLED.items() if value < 10)}))?(?![a-z])"
)
_HAN_TIMES = [word for word in _DAYS | _RELATIVE if not word.isascii()]
_HAN_STARTS = "".join(sorted({word[0] for word in _HAN_TIMES})) + _CHINESE["parts"] + _NUMERALS
_HAN_WORDS = (
    rf"(?P<word>{_any_of(_HAN_TIMES)})(?![{_NUMERALS}](?<=周.))|(?P<part>[{_CHINESE['parts']}])(?=[集篇部册]?\)?$)"
    rf"|(?P<numerals>[{_NUMERALS}]++(?:点[{_NUMERALS[:-5]}]++(?![十分刻]))?)"
)
_PATTERNS = {
    "en": re.compile(rf"(?:{_DIGITS}|{_WORDS}){_REST}"),
    "zh": re.compile(rf"(?=[-.\d{_CURRENCIES}{_HAN_STARTS}])(?:{_DIGITS}|{_HAN_WORDS}){_REST}"),
    "": re.compile(rf"{_DIGITS}{_REST}"),
}


class Number(NamedTuple):
    """`unit` is the name of a known unit, or empty."""

    start: int
    stop: int
    value: str
    unit: str = ""
    kind: Literal["number", "day", "month", "time"] = "number"
    # "One" is as often an article or a pronoun as a count.
    weak: bool = False


def numbers_in(folded: str, spoken: Language) -> Iterator[Number]:
    for match in _PATTERNS[spoken.name].finditer(folded):
        found = match.groupdict()
        word, unit = found.get("word"), _UNITS.get(found["unit"] or found["currency"], "")
        if found.get("part"):
            yield Number(*match.span("part"), found["part"], weak=True)
            continue
        if word and word not in _SPELLED:
            yield _date(match, word)
            continue
        if word:
            value = str(_SPELLED[word] + _SPELLED.get(found["ones"], 0))
        elif found["digits"]:
            value = _plain(found["digits"], unit, amount=bool(unit or found["scale"]))
        elif _counts(match):
            value = _chinese_value(found["numerals"])
        else:
            continue
        if folded.startswith("月", match.end()) and not unit:
            yield Number(match.start(), match.end() + 1, f"month {value}", kind="month")
        else:
            weak = word == "one" or (found.get("numerals") == "一" and not folded.endswith("第", 0, match.start()))
            value = _scaled(value, found["scale"])
            yield Number(*match.span(), value, found["currency"] or unit, weak=weak and value == "1")


def _date(match: re.Match[str], word: str) -> Number:
    if word in _RELATIVE:
        return Number(*match.span("word"), f"time {_RELATIVE[word]}", kind="time", weak=True)
    if word in _DAYS:
        return Number(*match.span("word"), f"day {_DAYS[word]}", kind="day")
    return Number(*match.span("word"), f"month {_MONTHS[word]}", kind="month")


def _counts(match: re.Match[str]) -> bool:
    """Whether Chinese numerals are a number, and not part of a word such as 八达岭 or 统一."""
    (start, stop), text = match.span("numerals"), match.string
    if text.endswith("第", 0, start):
        return True
    if match["numerals"][0] in "百千万亿":
        return False
    edges = _word_edges(text)
    return start in edges and (stop in edges or text[stop] in _MEASURES or bool(match["unit"]))


@lru_cache(maxsize=1)
def _word_edges(text: str) -> set[int]:
    import rjieba

    return {0, *accumulate(map(len, rjieba.cut(text)))}


def _plain(digits: str, unit: str, amount: bool) -> str:
    """Zeros go where they are mere padding: version 3.10 is not 3.1, nor order 007 order 7."""
    if "/" in digits:
        return digits.replace("-", " ")
    if unit == "yr" and len(digits) == 2 and digits[0] == "0":
        return f"20{digits}"
    whole, _, fraction = digits.replace(",", "").partition(".")
    whole = (whole.lstrip("0") or "0") if len(whole) <= 2 else whole
    fraction = fraction.rstrip("0") if amount or fraction in ("0", "00") else fraction
    return f"{whole}.{fraction}" if fraction else whole


def _scaled(value: str, scale: str | None) -> str:
    if not scale:
        return value
    power = sum(_POWERS[name] for name in ([scale.strip()] if scale.isascii() else scale))
    if len(value) > 15 or not value.lstrip("-").replace(".", "", 1).isdecimal():
        return f"{value}e{power}"
    return f"{Decimal(value).scaleb(power).normalize():f}"


@lru_cache(maxsize=4096)
def _chinese_value(numerals: str) -> str:
    import cn2an

    try:
        return str(cn2an.cn2an(numerals, "smart")).removesuffix(".0") if len(numerals) < 24 else numerals
    except ValueError, KeyError:  # Numerals that spell no number, such as 七七八八十.
        return numerals
