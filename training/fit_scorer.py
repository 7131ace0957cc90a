"""Fit the scorer on the training pairs, and its blend with the reader on the tuning pairs. Run it after fine_tune."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.neural_network import MLPClassifier

from benchmarks.data import parser, read_texts, read_tsv
from benchmarks.harness import default_context
from training.pairs import Labelled, labelled_pairs
from wordmover_engine.arrays import Array, to_bytes
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.in_memory import candidates_among
from wordmover_engine.dedup.matching import near_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.prepared import prepare_for_dedup
from wordmover_engine.reader.reader import load_reader
from wordmover_engine.verdict import rules, scorer
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.lexicon import Lexicon
from wordmover_engine.verdict.weighing import Odds, in_order
from wordmover_engine.verdict.wording import Wording

_ANSWERED = {"zh-titles": 4500, "en-headlines": 1500}
_CLOSE = 0.8
# With more, the scorer would overrule a sure reader on words that it cannot know: synonyms and short forms.
_MOST_SCORER_SHARE = 0.35


def left_open(pairs: list[Labelled]) -> tuple[list[Difference], Array]:
    """The pairs that no rule settles, and their labels."""
    compared = [(Difference(Wording(pair.text_a), Wording(pair.text_b)), pair.label) for pair in pairs]
    kept = [(pair, label) for pair, label in compared if not (rules.conflict(pair) or rules.says_the_same(pair))]
    return [pair for pair, _ in kept], np.array([label for _, label in kept])


def answered_by_reader(data: Path, context: Context, is_close: Callable[[Difference], bool]) -> list[Labelled]:
    """Near pairs as a corpus has them, most of them siblings. The labelled ones are far richer in duplicates."""
    tests = ("relations-dev", "titles-zh-dev", "titles-en-dev")
    held_out = {
        row[side] for name in tests for row in read_tsv(data / "pairs" / f"{name}.tsv") for side in ("text_a", "text_b")
    }
    held_out |= {text for pair in labelled_pairs(data, "tune") for text in pair[1:3]}
    reader, answered = load_reader(context.model.store), []
    for name, count in _ANSWERED.items():
        rows = prepare_for_dedup([text for text in read_texts(data, name) if text not in held_out], context)
        corpus = Corpus(rows.take(np.unique(rows.identities, return_index=True)[1]), Rule(), context)
        left, right = np.array([(near.text, near.earlier) for near in near_pairs(corpus, candidates_among(corpus))]).T
        # Drawn text by text, or a few large families would be all.
        turns = np.random.default_rng(0).random(len(left)) * np.bincount(left)[left]
        pairs = (
            Difference(*(Wording(corpus.batch.texts[side[at]]) for side in (left, right))) for at in np.argsort(turns)
        )
        for pair in islice(filter(is_close, pairs), count):
            label = int(np.argmax(reader.logits([(pair.a.text, pair.b.text)])[0]))
            answered.append(Labelled(name, pair.a.text, pair.b.text, label, "train"))
    return answered


def both_ways(pairs: list[Labelled]) -> list[Labelled]:
    return [*pairs, *(pair.swapped() for pair in pairs)]


def fit_network(features: Array, labels: Array) -> dict[str, Array]:
    network = MLPClassifier((48,), alpha=0.05, max_iter=600, random_state=0).fit(features, labels)
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return {"hidden": hidden, "hidden_bias": hidden_bias, "output": output, "output_bias": output_bias}


def fit_blend(read: Array, estimated: Array, labels: Array) -> dict[str, Array]:
    def unpacked(values: Array) -> tuple[Array, Array]:
        return values[:2], values[[2, 3, 3, 4, 5]]  # Neither side is likelier to cover the other.

    def loss(values: Array) -> float:
        shares, bias = unpacked(values)
        blended = log_softmax(shares[0] * read + shares[1] * estimated + bias, axis=1)
        return -float(blended[np.arange(len(labels)), labels].mean())

    shares, bias = unpacked(
        minimize(loss, [1.0, 0, 0, 0, 0, 0], bounds=[(0, 2), (0, _MOST_SCORER_SHARE), *[(-5, 5)] * 4]).x
    )
    print(f"shares of the reader and the scorer: {shares.round(2)}")
    return {"shares": shares, "blend_bias": bias}


def main() -> None:
    data, context = parser(__doc__).parse_args().data, default_context()
    lexicon = Lexicon(Batch([""], context))

    def fit(listed: list[Labelled]) -> dict[str, Array]:
        pairs, labels = left_open(both_ways(listed))
        return fit_network(np.array([scorer.features(pair, lexicon) for pair in pairs]), labels)

    def is_close(pair: Difference) -> bool:
        odds = Odds.from_logits(scorer.logits(scorer.features(pair, lexicon), first_fit))
        return odds.different < _CLOSE and not rules.conflict(pair)

    training = labelled_pairs(data, "train")
    first_fit = fit(training)
    fitted = fit(training + answered_by_reader(data, context, is_close))

    reader = load_reader(context.model.store)
    pairs, labels = left_open(both_ways(labelled_pairs(data, "tune")))
    ordered = np.flatnonzero(list(map(in_order, pairs)))
    read = np.array(reader.logits([(pairs[at].a.text, pairs[at].b.text) for at in ordered]))
    estimated = scorer.logits(np.array([scorer.features(pairs[at], lexicon) for at in ordered]), fitted)
    scorer.WEIGHTS.write_bytes(to_bytes(fitted | fit_blend(read, estimated, labels[ordered])))


if __name__ == "__main__":
    main()
