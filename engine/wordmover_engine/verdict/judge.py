"""Judging the near pairs of one batch of texts."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.scores import score_pairs
from wordmover_engine.verdict.code import code_verdict
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.document import Document
from wordmover_engine.verdict.fields import fields_verdict
from wordmover_engine.verdict.lexicon import Lexicon
from wordmover_engine.verdict.long import LongPair
from wordmover_engine.verdict.remainder import Recurrence
from wordmover_engine.verdict.rules import number_conflict
from wordmover_engine.verdict.short import ShortJudge
from wordmover_engine.verdict.verdict import DUPLICATE, Verdict
from wordmover_engine.verdict.weighing import Scales

_CHARACTERS_HELD = 5_000_000
_PLAINLY_DIFFERENT = 0.05


class Judge:
    def __init__(self, batch: Batch, rule: Rule, recurrence: Recurrence) -> None:
        self._texts, self._rule, self._recurrence = batch.texts, rule, recurrence
        self._context = batch.context
        self.scales = Scales(Lexicon(batch), batch.context.model.store)
        self._short = ShortJudge(self.scales, rule)
        typical = 5 * len(batch.tokens.words) // max(len(batch.texts), 1) + 250
        self.document = lru_cache(maxsize=max(_CHARACTERS_HELD // typical, 16))(self._document)

    def _document(self, text: int) -> Document:
        return Document(self._texts[text])

    def words(self, text: int) -> frozenset[str]:
        """What a text is made of: words, or for a long one passages."""
        document = self.document(text)
        return document.wording.lemmas if document.short else frozenset(passage.key for passage in document.passages)

    def numbers_conflict(self, a: int, b: int) -> bool:
        """The quickest test there is, for pairs whose reason nobody will ask for."""
        first, second = self.document(a), self.document(b)
        return (
            self._rule.guards and first.short and second.short and bool(number_conflict(first.wording, second.wording))
        )

    def needs_weighing(self, a: int, b: int) -> bool:
        """False where the rules are likely to accept a pair at once."""
        first, second = self.document(a), self.document(b)
        return self._rule.guards and not (first.short and second.short and first.wording.gist == second.wording.gist)

    def plainly_differ(self, a: int, b: int) -> bool:
        """Without reading."""
        verdict = self.verdict(a, b)
        return verdict.relation == "different" and verdict.confidence < _PLAINLY_DIFFERENT

    def read_ahead(self, pairs: Iterable[tuple[int, int]]) -> None:
        """For pairs that are about to be read. Of longer texts and records, only the verdict knows which parts."""
        documents = ((self.document(a), self.document(b)) for a, b in pairs)
        self.scales.read_ahead(
            Difference(a.wording, b.wording) for a, b in documents if a.short and b.short and not (a.fields or b.fields)
        )

    def verdict(self, a: int, b: int, read: bool = False) -> Verdict:
        """Unless it may `read`, a pair that needs the reader is `unread`."""
        first, second = self.document(a), self.document(b)
        if first.fields or second.fields:
            judge = self._of_texts if self._rule.guards else self._by_distance
            return fields_verdict(first.parts, second.parts, judge, self._rule.match, read)
        return self._of_texts(first, second, read)

    def _by_distance(self, first: Document, second: Document, read: bool) -> Verdict:
        """Without guards, each field must be within the threshold. Else a long one would outweigh the others."""
        metric, pair = self._rule.metric, Batch([first.content, second.content], self._context)
        [score] = score_pairs(pair, metric, np.array([0]), np.array([1]))
        if metric.as_distance(score) <= self._rule.max_distance(self._context.model.spread):
            return self._of_texts(first, second, read)
        return Verdict("wording", "different", 0.0, "beyond the threshold", [], [])

    def _of_texts(self, first: Document, second: Document, read: bool) -> Verdict:
        if not self._rule.guards:
            return Verdict(DUPLICATE, "same", 1.0, "", *Difference(first.wording, second.wording).written)
        if first.targets - second.targets and second.targets - first.targets:
            links = sorted(first.targets - second.targets), sorted(second.targets - first.targets)
            return Verdict("name", "different", 0.0, "different links", *links)
        if first.program or second.program:
            return code_verdict(first.text, second.text)
        read &= not self._rule.fast
        if first.short and second.short:
            return self._short.verdict(Difference(first.wording, second.wording), read)
        if first.text > second.text:  # So that the verdict is the same whichever comes first.
            return LongPair(second, first, self._short, self._recurrence, self._rule.match, read).verdict().mirrored()
        return LongPair(first, second, self._short, self._recurrence, self._rule.match, read).verdict()
