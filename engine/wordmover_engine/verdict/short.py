"""The verdict on two short texts: by rules if they are certain, else by the reader if the scorer sees a chance."""

from wordmover_engine.dedup.rule import Rule
from wordmover_engine.verdict import rules
from wordmover_engine.verdict.code import code_verdict
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Conflict, Relation, Side, Verdict
from wordmover_engine.verdict.weighing import Odds, Scales

# The least odds, after reading, that two texts say the same. Chinese questions are often a few spoken words, in which
# the reader errs twice as often.
SURELY_SAME, _SURELY_SAME_CHINESE_QUESTION = 0.9, 0.93
# The least odds that they tell of one thing. For English the reader's are too low.
SURELY_RELATED, _SURELY_RELATED_ENGLISH = 0.72, 0.6
# The least of the same odds by the scorer, for a pair to be read.
MAYBE_SAME, MAYBE_RELATED = 0.1, 0.25
# The scorer's odds at which a pair that is not read is named covered or overlap.
_LIKELY_RELATED = 0.55
_UNRELATED_SHARE = 0.25


class ShortJudge:
    def __init__(self, scales: Scales, rule: Rule) -> None:
        self.scales, self.reads, self._match = scales, rule.reads, rule.match
        # Where an encoder has found the pairs, other wording is no reason not to read them.
        self._paraphrases = rule.metric.uses_encoder

    def verdict(self, pair: Difference, read: bool) -> Verdict:
        """Without `read`, a pair that needs the reader is `unread`."""
        if certain := by_rules(pair):
            return certain
        odds = self.scales.estimate(pair)
        may_be_same = (odds.same >= MAYBE_SAME or self._paraphrases) and _same_figures(pair)
        may_be_related = 1 - odds.different >= MAYBE_RELATED or self._paraphrases
        if not (may_be_same or (self._match == "story" and may_be_related)):
            return _kept_apart(pair, odds, _LIKELY_RELATED)
        if not read or not (read_odds := self.scales.read(pair)):
            return Verdict(
                UNREAD, None, odds.same if self._match == "same" else 1 - odds.different, "not read", *pair.written
            )
        return self._after_reading(pair, read_odds, may_be_same)

    def _after_reading(self, pair: Difference, odds: Odds, may_be_same: bool) -> Verdict:
        spoken = all(side.language.name == "zh" and side.asks for side in (pair.a, pair.b))
        if may_be_same and odds.same >= (_SURELY_SAME_CHINESE_QUESTION if spoken else SURELY_SAME):
            return _same(pair, odds.same)
        related = _SURELY_RELATED_ENGLISH if pair.a.language.name == pair.b.language.name == "en" else SURELY_RELATED
        if self._match == "same" or 1 - odds.different < related:
            return _kept_apart(pair, odds, related)
        relation, fuller = likeliest_relation(pair, odds)
        return Verdict(DUPLICATE, relation, 1 - odds.different, _heading(relation), *pair.written, fuller)


def by_rules(pair: Difference) -> Verdict | None:
    if pair.a.is_code and pair.b.is_code and pair.a.text != pair.b.text:
        return code_verdict(pair.a.text, pair.b.text)
    if conflict := rules.conflict(pair):
        return _unrelated(pair) or _conflicting(pair, conflict)
    return _same(pair, 1.0) if rules.says_the_same(pair) else None


def likeliest_relation(pair: Difference, odds: Odds) -> tuple[Relation, Side | None]:
    """For texts that tell of one thing. Where it is close, the side that may say more counts as the fuller."""
    new_a, new_b = pair.new
    if bool(new_a) != bool(new_b):
        return "covered", "a" if new_a else "b"
    figure_a, figure_b = rules.has_own_figure(pair.a, pair.b), rules.has_own_figure(pair.b, pair.a)
    options: list[tuple[float, Relation, Side | None]] = [
        (odds.same / 3 * (not figure_a and not figure_b), "same", None),
        (odds.a_covers * (not figure_b), "covered", "a"),
        (odds.b_covers * (not figure_a), "covered", "b"),
        (odds.overlap / 2, "overlap", None),
    ]
    return max(options, key=lambda option: option[0])[1:]


def _same_figures(pair: Difference) -> bool:
    return not (rules.has_own_figure(pair.a, pair.b) or rules.has_own_figure(pair.b, pair.a))


def _same(pair: Difference, confidence: float) -> Verdict:
    in_order = pair.a.gist == pair.b.gist
    heading = "" if any(pair.written) else "same words" if in_order else "same words in another order"
    return Verdict(DUPLICATE, "same", confidence, heading, *pair.written)


def _heading(relation: Relation) -> str:
    return {"covered": "one says more", "overlap": "each has its own detail"}.get(relation, "the same story")


def _conflicting(pair: Difference, conflict: Conflict) -> Verdict:
    first, second = (
        [word for word in written if word not in named]
        for written, named in zip(pair.written, (conflict.words_a, conflict.words_b), strict=True)
    )
    return Verdict(conflict.kind, "different", 0.0, *conflict[1:], besides=(first, second))


def _unrelated(pair: Difference) -> Verdict | None:
    words = len(pair.a.content) + len(pair.b.content)
    if words > 2 and words - sum(map(len, pair.new)) < _UNRELATED_SHARE * words:
        return Verdict("unrelated", "different", 0.0, "unrelated", [], [])
    return None


def _kept_apart(pair: Difference, odds: Odds, related: float) -> Verdict:
    if 1 - odds.different >= related:
        relation, fuller = likeliest_relation(pair, odds)
        if odds.same < 1 / 2 and relation != "same":
            return Verdict(relation, relation, odds.same, _heading(relation), *pair.written, fuller)
        return Verdict("unsure", None, odds.same, "not surely the same", *pair.written)
    heading = "different wording" if any(pair.written) else "different word order"
    return _unrelated(pair) or Verdict("wording", "different", odds.same, heading, *pair.written)
