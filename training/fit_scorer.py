"""Fit the scorer on the training pairs, and its blend with the reader on the tuning pairs. Run it after fine_tune."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.neural_network import MLPClassifier

from benchmarks.data import parser
from benchmarks.harness import default_context
from training.pairs import Labelled, labelled_pairs
from wordmover_engine.arrays import Array, to_bytes
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.reader.reader import load_reader
from wordmover_engine.verdict import rules, scorer
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.weighing import in_order
from wordmover_engine.verdict.wording import Wording


def left_open(pairs: list[Labelled]) -> tuple[list[Difference], Array]:
    """The pairs that no rule settles, and their labels."""
    compared = [(Difference(Wording(pair.text_a), Wording(pair.text_b)), pair.label) for pair in pairs]
    kept = [(pair, label) for pair, label in compared if not (rules.conflict(pair) or rules.says_the_same(pair))]
    return [pair for pair, _ in kept], np.array([label for _, label in kept])


def both_ways(pairs: list[Labelled]) -> list[Labelled]:
    return [*pairs, *(pair.swapped() for pair in pairs)]


def fit_network(features: Array, labels: Array) -> dict[str, Array]:
    network = MLPClassifier((32,), alpha=0.05, max_iter=300, random_state=0).fit(features, labels)
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return {"hidden": hidden, "hidden_bias": hidden_bias, "output": output, "output_bias": output_bias}


def fit_blend(read: Array, estimated: Array, labels: Array) -> dict[str, Array]:
    def unpacked(values: Array) -> tuple[Array, Array]:
        return values[:2], values[[2, 3, 3, 4, 5]]  # Neither side is likelier to cover the other.

    def loss(values: Array) -> float:
        shares, bias = unpacked(values)
        blended = log_softmax(shares[0] * read + shares[1] * estimated + bias, axis=1)
        return -float(blended[np.arange(len(labels)), labels].mean())

    shares, bias = unpacked(minimize(loss, [1.0, 0, 0, 0, 0, 0]).x)
    print(f"shares of the reader and the scorer: {shares.round(2)}")
    return {"shares": shares, "blend_bias": bias}


def main() -> None:
    data, context = parser(__doc__).parse_args().data, default_context()
    rarity = scorer.Rarity(context.model, Batch([""], context).tokens)
    pairs, labels = left_open(both_ways(labelled_pairs(data, "train")))
    fitted = fit_network(np.array([scorer.features(pair, rarity) for pair in pairs]), labels)

    reader = load_reader(context.model.store)
    pairs, labels = left_open(both_ways(labelled_pairs(data, "tune")))
    ordered = np.flatnonzero(list(map(in_order, pairs)))
    read = np.array([reader.logits(pairs[at].a.text, pairs[at].b.text) for at in ordered])
    estimated = scorer.logits(np.array([scorer.features(pairs[at], rarity) for at in ordered]), fitted)
    scorer.WEIGHTS.write_bytes(to_bytes(fitted | fit_blend(read, estimated, labels[ordered])))


if __name__ == "__main__":
    main()
