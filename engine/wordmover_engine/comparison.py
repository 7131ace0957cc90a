"""One pair in full: its scores, the flow between its words, and the verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordmover_engine import strings
from wordmover_engine.dedup.pairwise import judge_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.scores import score_pairs, why_undefined
from wordmover_engine.metrics.table import WMD, Metric
from wordmover_engine.passages import match_passages
from wordmover_engine.reports import Comparison, PairVerdict, WordMove
from wordmover_engine.text.splitting import Unit
from wordmover_engine.transport.flow import flow_between


def compare(
    text_a: str, text_b: str, metrics: Sequence[Metric], passages: Unit | None, rule: Rule, context: Context
) -> Comparison:
    batch = Batch([text_a, text_b], context)
    values = {metric: float(score_pairs(batch, metric, np.array([0]), np.array([1]))[0]) for metric in metrics}
    reasons = [why_undefined(batch, metric, 0, 1) for metric, value in values.items() if np.isnan(value)]
    spellings, moves = strings.unpack(batch.tokens.spellings), flow_between(batch.bags, 0, 1)
    sides = [list(dict.fromkeys(words.tolist())) for words in np.split(batch.tokens.words, batch.tokens.starts[1:2])]
    places = {word: place for place, word in enumerate(sides[0])}
    flow = [
        WordMove(spellings[move.source], spellings[move.target], move.mass, move.distance, move.mass * move.distance)
        for move in sorted(moves, key=lambda move: (places[move.source], -move.mass))
    ]
    return Comparison(
        scores={metric.name: None if np.isnan(value) else value for metric, value in values.items()},
        reason="; ".join(dict.fromkeys(reasons)) or None,
        verdict=_verdict(batch, rule),
        words_a=[spellings[word] for word in sides[0]],
        words_b=[spellings[word] for word in sides[1]],
        flow=flow,
        passages=match_passages(text_a, text_b, passages, metrics[0], context) if passages else None,
    )


def _verdict(batch: Batch, rule: Rule) -> PairVerdict:
    """What dedup makes of these two texts on their own."""
    pair = batch.texts[0], batch.texts[1]
    [judged] = judge_pairs([pair], rule, batch.context)
    if judged is None or judged.distance == np.inf:
        return PairVerdict(False, "undefined", why_undefined(batch, WMD, 0, 1), 0.0, [], [], None, None)
    verdict = judged.verdict
    if not judged.within and verdict.relation != "different":
        heading = (
            f"too far apart for dedup, which judges up to a wmd of {rule.max_distance(batch.context.model.spread):.3g}"
        )
        verdict = verdict._replace(kind="distance", relation=None, confidence=0.0, heading=heading, fuller=None)
    elif verdict.kind in ("wording", "covered", "overlap") and rule.match == "same":
        # Dedup spares itself the reading of a pair that cannot be the same. Here its relation is wanted.
        [as_story] = judge_pairs([pair], replace(rule, match="story"), batch.context)
        if as_story and as_story.verdict.relation in ("covered", "overlap", "different"):
            kind = as_story.verdict.relation if as_story.verdict.duplicate else as_story.verdict.kind
            verdict = as_story.verdict._replace(kind=kind, confidence=verdict.confidence)
    return PairVerdict(
        verdict.duplicate,
        verdict.kind,
        verdict.reason,
        verdict.confidence,
        verdict.words_a,
        verdict.words_b,
        verdict.relation,
        verdict.fuller,
    )
