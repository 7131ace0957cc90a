"""Checking a newcomer against a cluster's other members, which keeps a vague title from gathering unlike ones."""

from collections import defaultdict

from wordmover_engine.dedup.corpus import Corpus

# In a larger cluster, only a text that brings a new word is checked, or the checks would be quadratic.
_SMALL_CLUSTER = 16


class Members:
    """Clusters are known by their kept rows."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._applies = corpus, corpus.rule.guards and not corpus.rule.against
        self._texts: dict[int, list[int]] = defaultdict(list)
        self._words: dict[int, set[str]] = defaultdict(set)

    def _must_check(self, text: int, kept: int) -> bool:
        if not self._applies:
            return False
        small = len(self._texts.get(kept, ())) < _SMALL_CLUSTER
        return small or not self._corpus.judge.words(text) <= self._words[kept]

    def add(self, text: int, kept: int) -> None:
        if self._must_check(text, kept):
            self._texts[kept].append(text)
            self._words[kept] |= self._corpus.judge.words(text)

    def conflict_with(self, text: int, kept: int) -> bool:
        return self._must_check(text, kept) and any(
            self._corpus.judge.plainly_differ(member, text) for member in self._texts.get(kept, ())
        )
