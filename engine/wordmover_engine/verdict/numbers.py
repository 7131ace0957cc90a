"""The numbers, dates and ordinals of a folded text, each in one spelling."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from wordmover_engine.text.segment import DIGITS, NEGATIVE

_NUMERALS = "〇零一二两三四五六七八九十百千万亿"
_MEASURES = (
    "个只名位次届期章节季年月日号天周岁点时分级等类种项款条件本册卷集部台辆家间层楼居室线轮场局批代元块倍折成人步篇课审"
)
_SCALES = {
    **{"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8, "hundred": 100, "thousand": 10**3, "k": 10**3},
    **dict.fromkeys(["million", "mln"], 10**6),
    **dict.fromkeys(["billion", "bln", "bn"], 10**9),
    "trillion": 10**12,
}
_SERIES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty",
    "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    "- - ii iii iv - vi vii viii ix",
)
_TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = (
    "january jan|february feb|march|april apr|may|june|july|august aug|september sept sep|october oct|"
    "november nov|december dec"
)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
ENGLISH_NUMBERS = {
    **{word: str(value) for series in _SERIES for value, word in enumerate(series.split()) if word != "-"},
    **{word: str(10 * value) for value, word in enumerate(_TENS.split()) if word != "-"},
    **{word: f"{month}月" for month, words in enumerate(_MONTHS.split("|"), 1) for word in words.split()},
    **{word: f"周{day}" for day, word in enumerate(_WEEKDAYS.split(), 1)},
}

_UNIT_NAMES = """
    mg milligram 毫克|g gram 克|kg kilo kilogram 公斤 千克|mcg ug 微克|斤|lb pound 磅|oz ounce 盎司|ton tonne 吨
    |ml 毫升|l liter litre 升|mm 毫米|cm 厘米|meter metre 米|km kilometer kilometre 公里
    |mile 英里|inch 寸 英寸|ft feet foot|kb|mb|gb|tb
    |sec second 秒|min minute 分钟|hr hour 小时|day 天 日 号|week 周|month 个月|yr year 年 岁|am|pm
    |dlr dollar usd 美元 美金|yuan rmb 元 块|euro eur 欧元|yen 日元|港元 港币|stg gbp 英镑|ct cent|pct percent %
"""
_UNITS = {
    form: names.split()[0] for names in _UNIT_NAMES.split("|") for name in names.split() for form in (name, f"{name}s")
}

_ENGLISH = "|".join(word for word in ENGLISH_NUMBERS if word != "may")
_SCALE = rf"[十百千万亿]+| ?(?:{'|'.join(word for word in _SCALES if word.isascii())})(?![a-z])"
_DIGITS_OR_CHINESE = (
    r"(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])"
    rf"|(?:(?P<digits>\d+-\d/\d+|{NEGATIVE}|{DIGITS})"
    # 一 and the powers of ten, alone, are mostly parts of other words.
    rf"|(?P<chinese>[{_NUMERALS}]{{2,}}|[二两三四五六七八九十]|(?<=[第初高大(])一|一(?=[{_MEASURES})]|$))"
)
_LONG_UNITS = "|".join(unit for unit in _UNITS if len(unit) == 2 and unit[1] > "z")
_REST = rf")(?P<scale>{_SCALE})?(?= ?(?P<unit>[a-z]+|{_LONG_UNITS}|[\w%]|))"
_NUMBER = re.compile(rf"(?=[-\d周星礼{_NUMERALS}])(?:{_DIGITS_OR_CHINESE}{_REST})")
_NUMBER_WORD = re.compile(
    rf"(?<![a-z])(?P<word>{_ENGLISH}|may(?= \d)|(?<=\bin |\bof |\bon )may|(?<=\d )may)"
    rf"(?:(?<=ty)[- ](?P<ones>{'|'.join(_SERIES[0].split()[1:10])}))?(?![a-z])"
    rf"(?P<scale>{_SCALE})?(?= ?(?P<unit>[a-z]*))"
)
_WORD = re.compile("[a-z]+")
NUMERAL_WORD = re.compile(rf"(第?)([{_NUMERALS}]+)([{_MEASURES}].?|)")
SCALE_WORDS = frozenset(_SCALES) - {"k"} | {"st", "nd", "rd", "th", "第"}


class Number(NamedTuple):
    position: int
    value: str
    unit: str
    written: str

    @property
    def measure(self) -> str:
        """The unit in one spelling, if it is a known one."""
        return _UNITS.get(self.unit, "")


def numbers_in(folded: str) -> list[Number]:
    numbers = [_from_digits_or_chinese(match) for match in _NUMBER.finditer(folded)]
    if not ENGLISH_NUMBERS.keys().isdisjoint(_WORD.findall(folded)):
        for match in _NUMBER_WORD.finditer(folded):
            value = ENGLISH_NUMBERS[match["word"]]
            if match["ones"]:
                value = str(int(value) + int(ENGLISH_NUMBERS[match["ones"]]))
            value = _scaled(value, match["scale"])
            numbers.append(Number(match.start(), value, match["unit"], match[0]))
        numbers.sort()
    return numbers


def _from_digits_or_chinese(match: re.Match[str]) -> Number:
    weekday, digits, chinese, scale, unit = match.groups()
    if weekday:
        return Number(match.start(), f"周{min('一二三四五六日天'.index(weekday), 6) + 1}", "", match[0])
    value = _scaled(_plain(digits) if digits else chinese_value(chinese), scale)
    if unit == "月":
        return Number(match.start(), value + unit, "", match[0] + unit)
    if digits and len(digits) == 2 and digits[0] == "0" and unit not in ("日", "号"):
        value = f"20{digits}"
    return Number(match.start(), value, unit, match[0])


def _plain(digits: str) -> str:
    # Other trailing zeros stay, since version 3.10 is not 3.1.
    whole, _, fraction = digits.replace(",", "").partition(".")
    return (whole.lstrip("0") or "0") + (f".{fraction}" if fraction.strip("0") else "")


def _scaled(value: str, scale: str | None) -> str:
    if not scale or len(value) > 15 or not value.lstrip("-").replace(".", "", 1).isdecimal():
        return value
    amount = Decimal(value)
    for factor in [scale.strip()] if scale.isascii() else scale[:2]:
        amount *= _SCALES[factor]
    return f"{amount.normalize():f}"


@lru_cache(maxsize=4096)
def chinese_value(numerals: str) -> str:
    import cn2an

    try:
        return str(cn2an.cn2an(numerals, "smart")) if len(numerals) < 24 else numerals
    except (ValueError, KeyError):  # Numerals that spell no number, such as 万一.
        return numerals
