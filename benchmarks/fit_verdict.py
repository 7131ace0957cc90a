"""Fit the verdict's scorer on model-labelled title pairs, and print its cross-validated quality.

labels/ holds further model-labelled pairs, by corpus id: near pairs in which no rule finds a conflict.
"""

import json
from collections import Counter
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.data import Pair, parser, read_corpus, read_pairs, read_texts, read_tsv
from benchmarks.harness import default_context
from wordmover_engine.dedup.corpus import Corpus, Settled, judge_for
from wordmover_engine.dedup.matching import judged, near_pairs
from wordmover_engine.dedup.rule import DEFAULT_THRESHOLDS, Rule
from wordmover_engine.dedup.siblings import sibling_counts
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.prepared import prepare
from wordmover_engine.transport.wmd import wmd
from wordmover_engine.verdict import scorer
from wordmover_engine.verdict.alignment import Alignment

EVERYDAY, EVERYDAY_WEIGHT = "stsb-train", 0.05


def labelled_sets(data: Path) -> dict[str, list[Pair]]:
    sets = {}
    for language in ("zh", "en"):
        text_of = {row["id"]: row["text"] for row in read_corpus(data, f"{language}-titles")}
        more = read_tsv(Path(__file__).parent / "labels" / f"titles-{language}.tsv")
        sets[f"titles-{language}-dev"] = read_pairs(data, f"titles-{language}-dev")
        sets[f"labels/{language}"] = [
            Pair(text_of[row["id_a"]], text_of[row["id_b"]], float(row["label"])) for row in more
        ]
    # Short everyday sentences, so that the scorer does not learn news titles alone. Unclear scores are left out.
    scored = [pair for language in ("zh", "en") for pair in read_pairs(data, f"stsb-{language}-train")]
    sets[EVERYDAY] = [pair._replace(label=float(pair.label > 4)) for pair in scored if not 3.2 < pair.label < 4.4]
    return sets


def count_siblings(data: Path, context: Context) -> Counter[str]:
    """By the weights in force. They hardly move the counts, so a second fit changes next to nothing."""
    siblings: Counter[str] = Counter()
    for language in ("zh", "en"):
        corpus = Corpus(prepare(read_texts(data, f"{language}-titles"), context), Settled.all_kept(0), Rule(), context)
        matches = judged(corpus, *near_pairs(corpus, np.arange(len(corpus.first_rows)))[:3])
        counts = sibling_counts(matches, corpus.rule.sibling_radius(corpus.spread))
        siblings.update({corpus.batch.texts[text]: count for text, count in counts.items()})
    return siblings


def _other_siblings(siblings: Counter[str], pair: Pair, alignment: Alignment, distance: float) -> int:
    """Dedup counts siblings only for pairs that look like duplicates, so a pair is never its own."""
    own = distance <= DEFAULT_THRESHOLDS["wmd"] and scorer.confidence(alignment, 0) < scorer.SIBLING_CUTOFF
    return max(max(siblings[pair.text_a], siblings[pair.text_b]) - own, 0)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--write", action="store_true", help="replace the weights in the source")
    options = arguments.parse_args()
    sets = labelled_sets(options.data)
    pairs = [pair for labelled in sets.values() for pair in labelled]
    source = np.repeat(list(sets), list(map(len, sets.values())))
    labels = np.array([pair.label for pair in pairs])

    context = default_context()
    siblings = count_siblings(options.data, context)
    texts = [text for pair in pairs for text in pair[:2]]
    batch = Batch(texts, context)
    left = np.arange(0, len(texts), 2)
    distances = wmd(batch.bags, left, left + 1)
    judge = judge_for(batch, Rule())
    examined = [judge.examine(a, a + 1) for a in left.tolist()]
    scored = np.array([isinstance(pair, Alignment) for pair in examined])
    fitting = {"sample_weight": np.where(source == EVERYDAY, EVERYDAY_WEIGHT, 1.0)[scored]}
    features = [
        scorer.features(alignment, _other_siblings(siblings, pair, alignment, distance))
        for alignment, pair, distance in zip(examined, pairs, distances, strict=True)
        if isinstance(alignment, Alignment)
    ]
    matrix = np.array([list(row.values()) for row in features], float)

    regression = LogisticRegression(C=2, fit_intercept=False, max_iter=1000)
    folds = KFold(10, shuffle=True, random_state=0)
    confidence = np.zeros(len(pairs))
    confidence[scored] = cross_val_predict(
        regression, matrix, labels[scored], cv=folds, method="predict_proba", params=fitting
    )[:, 1]
    confidence[distances > DEFAULT_THRESHOLDS["wmd"]] = 0
    for cutoff in sorted({0.6, 0.8, scorer.CUTOFF}):
        print(f"cut-off {cutoff}", end="")
        for name in list(sets)[:-1]:
            truth, merged = labels[source == name] == 1, confidence[source == name] >= cutoff
            print(f"   {name} P {truth[merged].mean():.3f} R {merged[truth].mean():.3f}", end="")
        print()

    fitted = regression.fit(matrix, labels[scored], **fitting).coef_[0].round(2).tolist()
    weights = json.dumps(dict(zip(features[0], fitted, strict=True)), indent=2)
    print(weights)
    if options.write:
        Path(str(files("wordmover_engine.verdict") / "weights.json")).write_text(weights + "\n")


if __name__ == "__main__":
    main()
