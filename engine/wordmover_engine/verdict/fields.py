"""The verdict on two records, from those on their fields. Every field must agree."""

from collections.abc import Callable, Sequence
from itertools import chain

from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.verdict.document import Document, Part
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Verdict

_FieldJudge = Callable[[Document, Document, bool], Verdict]
_LABELS_NAMED = 3


def fields_verdict(a: Sequence[Part], b: Sequence[Part], judge: _FieldJudge, match: MatchMode, read: bool) -> Verdict:
    if [part.label for part in a] != [part.label for part in b]:
        return Verdict("wording", "different", 0.0, "different fields", [], [])
    differing = [(x, y) for x, y in zip(a, b, strict=True) if x.identity != y.identity]
    verdicts: list[Verdict] = []
    for x, y in differing:
        verdicts.append(judge(x.document, y.document, False)._replace(field=x.label))
        if verdicts[-1].relation == "different":
            break
    # Nothing is read while a field keeps the records apart anyway.
    apart = [verdict for verdict in verdicts if verdict.kind not in (DUPLICATE, UNREAD)]
    if apart:
        return apart[-1]
    for at in sorted(range(len(verdicts)), key=lambda at: verdicts[at].confidence):
        x, y = differing[at]
        if read and verdicts[at].kind == UNREAD:
            verdicts[at] = judge(x.document, y.document, True)._replace(field=x.label)
        if not verdicts[at].duplicate:
            return verdicts[at]
    return _together(verdicts, match)


def _together(verdicts: Sequence[Verdict], match: MatchMode) -> Verdict:
    if len(verdicts) <= 1:
        return verdicts[0] if verdicts else Verdict(DUPLICATE, "same", 1.0, "same words", [], [])
    words_a, words_b = (list(chain(*side)) for side in zip(*((v.words_a, v.words_b) for v in verdicts), strict=True))
    labels = " and ".join(list(dict.fromkeys(verdict.field for verdict in verdicts))[:_LABELS_NAMED])
    confidence = min(verdict.confidence for verdict in verdicts)
    same = Verdict(DUPLICATE, "same", confidence, "" if words_a or words_b else "same words", words_a, words_b)
    fuller = {verdict.fuller for verdict in verdicts if verdict.relation != "same"}
    if not fuller:
        return same._replace(field=labels)
    if len(fuller) == 1 and None not in fuller:
        return same._replace(relation="covered", heading="one says more", fuller=fuller.pop(), field=labels)
    kind = DUPLICATE if match == "story" else "overlap"
    return same._replace(kind=kind, relation="overlap", heading="each has its own detail", field=labels)
