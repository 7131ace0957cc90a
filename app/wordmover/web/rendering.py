"""Filling templates. They escape everything, and the content security policy allows no inline script or style."""

import re
from typing import Any
from urllib.parse import urlencode

import jinja2

from wordmover.web import differences, wording
from wordmover_engine.metrics.table import METRICS
from wordmover_engine.text.normalise import HAN

PAGE_SIZE = 25
_HAN = re.compile(f"[{HAN}]")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _language(text: str) -> str:
    """It chooses the font and the voice."""
    return "zh" if _HAN.search(text, 0, 500) else "en"


def _query(*parts: dict[str, Any], **more: Any) -> str:
    given = {name: value for part in (*parts, more) for name, value in part.items()}
    return "?" + urlencode({name: value for name, value in given.items() if value not in (None, "")})


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("wordmover.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"count": "{:,}".format, "counted": _counted, "language": _language}
_templates.globals |= {"words": wording, "differences": differences, "query": _query, "METRICS": METRICS}


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)
