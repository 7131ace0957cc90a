"""Reading a time as people write it. A time without a zone counts as UTC."""

import re
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(?:[ T]*(\d{1,2})(:\d\d.*))?")
_EPOCH = re.compile(r"\d{9,13}(\.\d+)?")
_MILLISECONDS_FROM = 1e11


def seconds_since_epoch(value: object) -> float:
    """Raises ValueError for anything else, such as 01/02/2024, whose day and month could be either."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if _EPOCH.fullmatch(text):
        return float(text) / (1000 if float(text) > _MILLISECONDS_FROM else 1)
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups()
        text = f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")
    moment = (
        datetime.fromisoformat(text)
        if text[:4].isdecimal() or not re.search("[A-Za-z]{3}", text)
        else parsedate_to_datetime(text)
    )
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
