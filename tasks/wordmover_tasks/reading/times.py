"""Reading a time as people write it. A time without a zone counts as UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

from dateutil import parser

_DIGITS = re.compile(r"([0-9]+)(\.[0-9]+)?")
_COMPACT = (8, 10, 12, 14)  # YYYYMMDD, and on to the second.
# What a Unix time of so many digits counts: seconds, or their thousandths, millionths or billionths.
_PER_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?日?(?:[ T]*(\d{1,2})(?=:\d\d))?")
_CHINESE_CLOCK = re.compile(r"(上午|下午)? ?(\d{1,2}) ?[:时点] ?(?:(\d{1,2}) ?[:分]?)? ?(?:(\d{1,2}) ?秒?)?$")
_RFC_2822 = re.compile(r"([A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{2,4} \d\d:\d\d(:\d\d)? ([+-]\d{4}|GMT|UT)")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[-/.](\d\d?)[-/.]\d")
# The name of a zone beside its offset. dateutil would reverse the sign of GMT+8, as POSIX does.
_BESIDE_AN_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)|(?<=\d) \([\w ]+\)$")
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_LONGEST = 80


def seconds_since_epoch(value: object) -> float:
    """Raises ValueError for anything else, such as 01/02/2024, whose day and month could be either."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError(text)
    if digits := _DIGITS.fullmatch(text):
        return _from_digits(digits[1], float(digits[2] or 0))
    try:
        return _timestamp(datetime.fromisoformat(text))
    except ValueError:
        return _timestamp(_written(text))


def _timestamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _from_digits(digits: str, fraction: float) -> float:
    moment = None
    if len(digits) in _COMPACT and "1990" <= digits[:4] < "2100":
        with suppress(ValueError):
            moment = datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    if moment and len(digits) != 10:  # Ten digits are as good a Unix time, from 2033 on.
        return _timestamp(moment) + fraction
    if moment or len(digits) not in _PER_SECOND:
        raise ValueError(digits)
    return (int(digits) + fraction) / _PER_SECOND[len(digits)]


def _written(text: str) -> datetime:
    if _RFC_2822.fullmatch(text):
        return parsedate_to_datetime(text)
    if not text.isascii():
        text = _CHINESE_CLOCK.sub(_western_clock, text)
    if parts := _YEAR_FIRST.match(text):
        year, month, day, hour = parts.groups()
        text = f"{year}-{month:0>2}-{day:0>2}" + (f" {hour:0>2}" if hour else "") + text[parts.end() :]
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    elif (parts := _YEAR_LAST.search(text)) and int(parts[1]) != int(parts[2]) and max(map(int, parts.groups())) <= 12:
        raise ValueError(text)
    moment = parser.parse(_BESIDE_AN_OFFSET.sub("", text), default=datetime.min, tzinfos=_offset)
    if f"{moment.year:04}" not in text:
        raise ValueError(text)
    return moment


def _western_clock(clock: re.Match[str]) -> str:
    half, hour, minute, second = clock.groups()
    return f" {hour}:{minute or 0:0>2}:{second or 0:0>2}" + {"上午": " AM", "下午": " PM", None: ""}[half]


def _offset(zone: str | None, offset: int | None) -> int | None:
    """The zones that RFC 2822 names. Other abbreviations mean different things in different places."""
    if offset is None and zone:
        if zone not in _ZONES:
            raise ValueError(zone)
        return 3600 * _ZONES[zone]
    return offset
