"""Taking from a text what is no content, and telling which texts are copies of each other."""

import html
import re
import textwrap
from functools import lru_cache

from wordmover_engine.languages import by_script
from wordmover_engine.text.normalise import compose, fold

_INLINE = "a|b|i|u|em|strong|span|font|small|big|mark|abbr|cite|time|sup|sub|wbr"
_BLOCKS = (
    "p|div|br|hr|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|td|th|blockquote|center|section|article|header|footer|"
    "main|figure|figcaption|img|html|head|title|body"
)
_ATTRIBUTE = r"""\s+([\w:-]+)\s*=\s*("[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""
_TAG = re.compile(rf"<(?P<closes>/?)(?:(?P<inline>{_INLINE})|(?P<block>{_BLOCKS}))(?:{_ATTRIBUTE})*\s*/?>", re.I)
# A lone <b> may be what a question is about, or part of a formula.
_SURE_MARKUP = re.compile(rf"</(?:{_INLINE}|{_BLOCKS})>|<(?:img\s|[bh]r ?/>)|(?<! )<br>|<br>(?! )|^\s*<p>", re.I)
_TARGETS = ("href", "src", "alt", "style")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8}\d?);", re.I)
_TRACKING = re.compile(r"(?<=[?&])(?:utm_[a-z]+|fbclid|gclid|spm)=[^&#\s\"']*&?")
_LEFT_OPEN = re.compile(r"(https?://\S{1,2000}?)[?&](?=[\s#\"']|$)")

_BRACKET = r"\s*[(\[【（]([^()\[\]【】（）]{1,24})[)\]】）]\s*"
_ENDING = re.compile(rf"(?:(?: [-–—]+ | ?[|｜] ?|_|(?<![ -~])[-–—]+)([^-–—|｜_\n]{{2,30}})|{_BRACKET})$")
_OPENING = re.compile(rf"{_BRACKET}|([^-:：|｜\n]{{1,16}})(?:[:：|｜]|-(?=[A-Z]))\s*")
_SEPARATOR = re.compile(r"[-–—|｜_(\[【（:：]")
_LONGEST_HEADLINE = 250

_CODE_LINE = re.compile(
    r"[{};][ \t\r]*+$(?<![a-z]{3};)|[\w\])] ?(?:[-+*/=!<>]=|=>|:=|&&|\|\|) ?\S|^[ \t]*+[\w.\[\]]+ = \S"
    r"|\w\([^()\s]*+\)(?<!\(s\))[.;:]\w|^[ \t]*+(?:def|class|for|if|elif|while) .*[\w)\]]:$(?<![a-z]{4}:)"
    r"|^[ \t]*+def \w+\(|^[ \t]*+(?:return|import|#include) \S+$|^[ \t]*+\w+\(.*\)$",
    re.M | re.A,
)
_CALL = re.compile(r"\((?<=\w\()", re.A)
_CODE_SHARE = 0.25
_ADDRESS = re.compile(r"\.(?<=\w\.)[a-z]{2,6}/[!-~]+")
# Units that mean something else in another case: milli- and mega-, bits and bytes.
CASED_UNIT = re.compile(r"\d ?(m(?:Wh?|V|J|Ω|Pa|Hz|M|N)|[KMGT](?:b|Bps))(?![A-Za-z])")
_MAY_NEED_CASE = re.compile(r"[=;{}(/\n]|\d ?[mKMGT]")


def without_markup(text: str) -> str:
    """Without HTML's tags for layout, its entities, and the tracking parameters of links."""
    if "<" in text and _SURE_MARKUP.search(text):
        text = _TAG.sub(_in_place_of, text).strip()
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    if "://" in text and _TRACKING.search(text):
        text = _LEFT_OPEN.sub(r"\1", _TRACKING.sub("", text))
    return text


def _in_place_of(tag: re.Match[str]) -> str:
    if tag["block"]:
        return "\n\n"
    return "^" if tag["inline"].lower() == "sup" and not tag["closes"] else ""


def markup_targets(text: str) -> frozenset[str]:
    """What a text's tags link to or show."""
    if "<" not in text:
        return frozenset()
    attributes = (pair for tag in _TAG.finditer(text) for pair in re.findall(_ATTRIBUTE, tag[0]))
    return frozenset(without_markup(value.strip("\"'")) for name, value in attributes if name.lower() in _TARGETS)


def without_labels(line: str) -> tuple[str, list[str]]:
    """A headline without the publishers' names and editors' tags at its ends, and those labels."""
    labels: list[str] = []
    while len(line) <= _LONGEST_HEADLINE and _SEPARATOR.search(line):
        found = _ENDING.search(line, max(len(line) - 36, 1))
        if found and _is_label(found[1] or found[2], source=True):
            line = line[: found.start()]
        elif (
            (found := _OPENING.match(line))
            and found.end() < len(line)
            and _is_label(found[1] or found[2], source=False)
        ):
            line = line[found.end() :]
        else:
            break
        labels.append((found[1] or found[2]).strip())
    return line, labels


@lru_cache(maxsize=4096)
def _is_label(written: str, source: bool) -> bool:
    """At the start of a line a publisher is no label, since it may be who speaks."""
    label = fold(written).strip()
    language = by_script(label)
    return bool(language.tag.fullmatch(label) or (source and language.source.fullmatch(label)))


def content_of(text: str) -> str:
    headline, end, rest = without_markup(text).strip().partition("\n")
    return without_labels(headline.rstrip())[0] + end + rest


def is_code(text: str) -> bool:
    if text.startswith("#!/"):
        return True
    hinted = "=" in text or "{" in text or ";\n" in text or text.endswith(";") or ("(" in text and _CALL.search(text))
    found = hinted and _CODE_LINE.search(text)
    if not found or "\n" not in text:
        return bool(found)
    lines = [line for line in text.splitlines() if line.strip()]
    return sum(bool(_CODE_LINE.search(line)) for line in lines) >= _CODE_SHARE * len(lines)


def case_that_counts(text: str) -> list[str]:
    """The parts of a text that would say something else in another case."""
    return CASED_UNIT.findall(text) + (_ADDRESS.findall(text) if "/" in text else [])


def identity_of(text: str, folded: str) -> str:
    """Equal for texts that differ only in case, spacing or the form of characters, where those carry no meaning."""
    plain = " ".join(folded.split())
    if not _MAY_NEED_CASE.search(text):
        return plain
    if is_code(text):
        return "\n".join(line.rstrip() for line in textwrap.dedent(compose(text)).splitlines() if line.strip())
    return "\0".join([plain, *case_that_counts(compose(text))])
