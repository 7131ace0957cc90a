"""How right dedup is. No pair here was trained or tuned on, unless a part says so."""

import re
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.data import parser, read_corpus, read_pairs, read_tsv
from benchmarks.harness import answer_of, default_context, installation, row, run_parts
from benchmarks.peer_models import save_static_model
from training.pairs import CLASSES, labelled_pairs
from wordmover_engine.metrics.table import METRICS

SETTINGS = {"default": {}, "--fast": {"fast": True}, "--match story": {"match": "story"}}
_UNIT = re.compile(r"[\u4e00-\u9fff]|[a-z\d]+")
# A shingle is five words or Han characters. One that this many texts have is boilerplate.
_SHINGLE, _BOILERPLATE_TEXTS = 5, 5


def merges(client, pairs, **options):
    """Whether dedup drops a row of each pair. Groups keep each pair on its own."""
    rows = [{"text": text, "pair": number} for number, pair in enumerate(pairs) for text in pair[:2]]
    kept = np.array([one["keep"] for one in client.dedup(rows, group_by="pair", **options).results()])
    return ~kept.reshape(-1, 2).all(axis=1)


def _peers(pairs, folder):
    import rjieba
    from datasketch import MinHash

    from benchmarks.peers import rensa_dedup

    model = save_static_model(default_context(), folder / "static")
    yield "semhash", np.array(answer_of("semhash_pairs", model, given=[pair[:2] for pair in pairs]))
    words = (
        [word.encode() for word in rjieba.cut(text.lower()) if word.strip()] for pair in pairs for text in pair[:2]
    )
    signed = MinHash.bulk(words)
    yield "MinHash at 0.8", np.array([a.jaccard(b) >= 0.8 for a, b in zip(signed[::2], signed[1::2], strict=True)])
    yield "rensa at 0.8", np.array([not all(rensa_dedup.kept(map(rensa_dedup.words, pair))) for pair in pairs])


def _report(name, merged, labels):
    different, same = labels[merged] == "different", labels == "same"
    shares = different, ~different & ~same[merged], merged[same]
    row(name, merged.sum(), *(f"{share.mean():.1%}" if len(share) else "-" for share in shares))


def relations(data):
    """relations-dev: judge | merges | of them different | of them with detail on a side | same pairs found"""
    listed = read_tsv(data / "pairs" / "relations-dev.tsv")
    pairs = [(one["text_a"], one["text_b"]) for one in listed]
    labels, kinds = (np.array([one[column] for one in listed]) for column in ("label", "domain"))
    with installation() as site:
        found = {name: merges(site.client, pairs, **options) for name, options in SETTINGS.items()}
        for name, merged in (found | dict(_peers(pairs, site.folder))).items():
            _report(name, merged, labels)
        for kind in np.unique(kinds):
            _report(f"default, {kind}", found["default"][kinds == kind], labels[kinds == kind])


def minimal_pairs(data):
    """the model-written test pairs, with the columns of `relations`"""
    listed = labelled_pairs(data, "test")
    labels = np.array([CLASSES[pair.label] for pair in listed])
    with installation() as site:
        for name, options in SETTINGS.items():
            _report(name, merges(site.client, [pair[1:3] for pair in listed], **options), labels)


def _precision_and_recall(merged, labels):
    merged, labels = np.array(merged), np.array(labels) == 1
    return f"{labels[merged].mean():.3f}, {merged[labels].mean():.3f}"


def _clusters(job):
    return {one["id"]: one["cluster"] for one in job.results()}


def titles(data):
    """whole corpus: set | setting | precision, recall of the pairs that share a cluster. labels/ was tuned on"""
    trained = {text for pair in labelled_pairs(data, "train") for text in pair[1:3]}
    with installation() as site:
        for language in ("zh", "en"):
            files = (
                data / "pairs" / f"titles-{language}-dev.tsv",
                Path(__file__).parent / f"labels/titles-{language}.tsv",
            )
            for name in ("default", "--match story"):
                job = site.client.dedup(data / "corpora" / f"{language}-titles.jsonl.gz", **SETTINGS[name])
                cluster, summary = _clusters(job), job.status().summary
                for file in files:
                    pairs = [
                        one for one in read_tsv(file) if trained.isdisjoint((one.get("text_a"), one.get("text_b")))
                    ]
                    merged = [cluster[pair["id_a"]] == cluster[pair["id_b"]] for pair in pairs]
                    row(file.stem, name, _precision_and_recall(merged, [int(pair["label"]) for pair in pairs]))
                row(language, name, *(f"{key} {summary.get(key)}" for key in ("near", "story_would_drop", "read")))


def _shingles(text):
    units = _UNIT.findall(text.lower())
    return {hash(tuple(units[at : at + _SHINGLE])) for at in range(len(units) - _SHINGLE + 1)}


def _reprints(shingles):
    holders = defaultdict(list)
    for row_id, own in shingles.items():
        for shingle in own:
            holders[shingle].append(row_id)
    pairs = {pair for ids in holders.values() if len(ids) < 50 for pair in combinations(ids, 2)}
    return [(a, b) for a, b in pairs if len(shingles[a] & shingles[b]) >= 0.8 * len(shingles[a] | shingles[b])]


def long_texts(data):
    """tuned on: corpus | setting | reprints found | without boilerplate | near drops | that lose over a fifth"""
    with installation() as site:
        for corpus in ("en-wire", "en-articles", "zh-crawl", "en-forum"):
            rows = read_corpus(data, corpus)
            shingles = {one["id"]: _shingles(one["text"]) for one in rows}
            counts = Counter(shingle for own in shingles.values() for shingle in own)
            own = {key: {one for one in found if counts[one] < _BOILERPLATE_TEXTS} for key, found in shingles.items()}
            reprints = _reprints(shingles), _reprints(own)
            for name, options in SETTINGS.items():
                job = site.client.dedup(rows, **options)
                cluster = _clusters(job)
                found = [
                    f"{np.mean([cluster[a] == cluster[b] for a, b in pairs]):.1%} of {len(pairs)}" for pairs in reprints
                ]
                near = [one for one in job.results() if one["relation"] not in (None, "identical")]
                lossy = [5 * len(own[one["id"]] - shingles[one["duplicate_of"]]) > len(own[one["id"]]) for one in near]
                row(corpus, name, *found, len(near), sum(lossy))


def public_pairs(data):
    """400 pairs, each on its own: set | precision, recall by each metric. Texts of the first two were trained on"""
    metrics = [name for name, metric in METRICS.items() if metric.dedup]
    row("set", *metrics)
    with installation() as site:
        for name in ("lcqmc-dev", "quora-dev", "mrpc-train", "pawsx-zh-dev"):
            listed = read_pairs(data, name)
            pairs = listed[:: len(listed) // 400][:400]
            found = (merges(site.client, pairs, metric=metric) for metric in metrics)
            row(name, *(_precision_and_recall(merged, [pair.label for pair in pairs]) for merged in found))


if __name__ == "__main__":
    run_parts([relations, minimal_pairs, titles, long_texts, public_pairs], parser(__doc__))
