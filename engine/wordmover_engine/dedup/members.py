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
        self._words: dict[int, set[str]] = {}

    def _must_check(self, text: int, kept: int) -> bool:
        if not self._applies:
            return False
        return kept not in self._words or not self._corpus.judge.words(text) <= self._words[kept]

    def add(self, text: int, kept: int) -> None:
        if not self._must_check(text, kept):
            return
        members = self._texts[kept]
        members.append(text)
        if len(members) >= _SMALL_CLUSTER:
            new = [text] if kept in self._words else members
            self._words.setdefault(kept, set()).update(*map(self._corpus.judge.words, new))

    def conflict_with(self, text: int, kept: int) -> bool:
        return self._must_check(text, kept) and any(
            self._corpus.judge.plainly_differ(member, text) for member in self._texts.get(kept, ())
        )
