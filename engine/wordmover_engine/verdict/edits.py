"""Judging one passage against its counterpart in another version of a long text."""

import re

from rapidfuzz.distance import Postfix, Prefix

from wordmover_engine.text.splitting import size_of
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.short import by_rules, likeliest_relation
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Verdict
from wordmover_engine.verdict.weighing import Scales
from wordmover_engine.verdict.wording import Wording

# In words.
_CONTEXT, _SMALL_ADDITION = 8, 3
# Within an equal body an edit is harmless unless the reader finds it this likely to be different.
_HARMFUL = 0.6
# A few words in brackets, or a stock symbol such as <IBM>, IBM.N or .DJI.
_ASIDE = re.compile(
    r" ?(?:[(（][^()（）]{1,24}[)）]|<[A-Z\d.]{1,8}>|(?<![\w.])(?:[A-Z\d]{2,6}[a-z]?\.[A-Z]{1,2}|\.[A-Z]{3,5})\b)"
)
_MARKED_NAME = re.compile(r"<([A-Z][^<>]{8,60})>")


def around_the_difference(text_a: str, text_b: str) -> Difference:
    """Without the equal beginning and end, but for some context. A long shared part would drown the difference."""
    text_a, text_b = (_MARKED_NAME.sub(r"\1", text) for text in (text_a, text_b))
    context = round(_CONTEXT * len(text_a) / max(size_of(text_a), 1))
    start = Prefix.similarity(text_a, text_b)
    end = Postfix.similarity(text_a[start:], text_b[start:])
    start = _edge(text_a, start - context, -1) if start > 2 * context else 0
    end = len(text_a) - _edge(text_a, len(text_a) - end + context, 1) if end > 2 * context else 0
    return Difference(Wording(text_a[start : len(text_a) - end]), Wording(text_b[start : len(text_b) - end]))


def _edge(text: str, at: int, step: int) -> int:
    """The nearest place that is not inside a Latin word or a number."""
    while 0 < at < len(text) and text[at].isascii() and text[at] != " ":
        at += step
    return at


def without_asides(text_a: str, text_b: str) -> tuple[str, str]:
    """Less the asides that only one of the two has. One that negates is no aside."""
    first, second = (set(map(str.strip, _ASIDE.findall(text))) for text in (text_a, text_b))
    extra = first ^ second
    if not extra or (first - second and second - first) or any(Wording(aside).negations for aside in extra):
        return text_a, text_b
    text_a, text_b = (
        _ASIDE.sub(lambda found: "" if found[0].strip() in extra else found[0], t) for t in (text_a, text_b)
    )
    return text_a, text_b


def within_an_equal_body(pair: Difference, scales: Scales, headline: bool, read: bool) -> Verdict:
    """The rest of the texts vouches for the pair, so it only has to be free of a conflict."""
    if certain := by_rules(pair):
        return certain
    same = Verdict(DUPLICATE, "same", 1.0, "", *pair.written)
    fewer, more = sorted(map(len, pair.new))
    # A headline that was rewritten or grew says what the body does, unless one word has turned it.
    if headline and more > 1 and (fewer > 1 or len(pair.a.negations) == len(pair.b.negations)):
        return same
    if not read or not (odds := scales.read(pair)):
        return Verdict(UNREAD, None, 0.5, "not read", *pair.written)
    if odds.different >= _HARMFUL:
        return Verdict("wording", "different", odds.same, "different wording", *pair.written)
    relation, fuller = likeliest_relation(pair, odds)
    if relation == "same" or (not fewer and more <= _SMALL_ADDITION) or odds.same > 1 / 2:
        return same
    return Verdict(relation, relation, odds.same, "", *pair.written, fuller)
