"""One pair in full: its scores, the flow between its words, and the verdict."""

from collections.abc import Sequence

import numpy as np

from wordmover_engine import strings
from wordmover_engine.dedup.clusters import IDENTICAL
from wordmover_engine.dedup.corpus import judge_for
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.scores import score_pairs, why_undefined
from wordmover_engine.passages import Unit, match_passages
from wordmover_engine.prepared import prepare
from wordmover_engine.reports import Comparison, PairVerdict, WordMove
from wordmover_engine.transport.flow import flow_between


def compare(text_a: str, text_b: str, metrics: Sequence[str], passages: Unit | None, context: Context) -> Comparison:
    rows = prepare([text_a, text_b], context)
    batch = rows.batch(context)
    values = {metric: float(score_pairs(batch, metric, np.array([0]), np.array([1]))[0]) for metric in metrics}
    reasons = [why_undefined(batch, metric, 0, 1) for metric, value in values.items() if np.isnan(value)]
    spellings, moves = strings.unpack(batch.tokens.spellings), flow_between(batch.bags, 0, 1)
    sides = [list(dict.fromkeys(words.tolist())) for words in np.split(batch.tokens.words, batch.tokens.starts[1:2])]
    places = {word: place for place, word in enumerate(sides[0])}
    flow = [
        WordMove(spellings[move.source], spellings[move.target], move.mass, move.distance, move.mass * move.distance)
        for move in sorted(moves, key=lambda move: (places[move.source], -move.mass))
    ]
    identical = bool(rows.identities[0]) and rows.identities[0] == rows.identities[1]
    return Comparison(
        scores={metric: None if np.isnan(value) else value for metric, value in values.items()},
        reason="; ".join(dict.fromkeys(reasons)) or None,
        verdict=PairVerdict(True, "duplicate", IDENTICAL, 1.0, [], []) if identical else _verdict(batch, flow),
        words_a=[spellings[word] for word in sides[0]],
        words_b=[spellings[word] for word in sides[1]],
        flow=flow,
        passages=[match._asdict() for match in match_passages(text_a, text_b, passages, metrics[0], context)]
        if passages
        else None,
    )


def _verdict(batch: Batch, flow: list[WordMove]) -> PairVerdict:
    """What dedup, with its default rule, makes of these two texts on their own."""
    if not flow:
        return PairVerdict(False, "undefined", why_undefined(batch, "wmd", 0, 1), 0.0, [], [])
    rule = Rule()
    limit, distance = rule.limit(batch.context.model.spread), sum(move.cost for move in flow)
    verdict = judge_for(batch, rule).verdict(0, 1)
    kind, reason, confidence = verdict.kind, verdict.reason, verdict.confidence
    if distance > limit and kind in ("duplicate", "wording"):
        kind, reason, confidence = "distance", f"too far apart: wmd is above {limit:.3g}", 0.0
    return PairVerdict(kind == "duplicate", kind, reason, confidence, verdict.words_a, verdict.words_b)
