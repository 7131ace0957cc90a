"""A second look at duplicates whose texts have many near neighbours that say something else."""

from collections import Counter
from collections.abc import Sequence

from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.matching import Match
from wordmover_engine.verdict.scorer import SIBLING_CUTOFF


def sibling_counts(matches: Sequence[Match], radius: float) -> Counter[int]:
    return Counter(
        text
        for match in matches
        if match.confidence < SIBLING_CUTOFF and match.distance <= radius and match.kind != "template"
        for text in (match.text, match.earlier)
    )


def reconsidered(corpus: Corpus, matches: Sequence[Match]) -> dict[int, Match]:
    """The matches whose verdict changes in the light of their siblings, by position."""
    counts = sibling_counts(matches, corpus.rule.sibling_radius(corpus.spread))
    changed = {}
    for position, match in enumerate(matches):
        if match.kind == "duplicate" and (siblings := max(counts[match.text], counts[match.earlier])):
            verdict = corpus.judge.verdict(match.earlier, match.text, siblings)
            changed[position] = match._replace(kind=verdict.kind, confidence=verdict.confidence, reason=verdict.reason)
    return changed
