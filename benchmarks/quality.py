"""How well the metrics rank pairs, and how many of the near pairs dedup's index finds."""

import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.data import parser, read_pairs, read_texts
from benchmarks.harness import default_context, installation, row, run_parts
from wordmover_engine.dedup.corpus import Corpus, Settled
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words, radius_for
from wordmover_engine.dedup.matching import near_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.table import METRICS
from wordmover_engine.models.importing import train
from wordmover_engine.models.model import load_model
from wordmover_engine.models.store import ModelStore
from wordmover_engine.prepared import prepare_for_dedup
from wordmover_engine.text.settings import TextSettings

RANKED = ("stsb-zh-dev", "stsb-en-dev", "lcqmc-dev", "bq-dev", "afqmc-dev", "quora-dev")


def _spearman(client, pairs, chosen):
    rows = list(client.score([pair[:2] for pair in pairs], metrics=chosen).results())
    for metric in chosen:
        values = np.array([one[metric] for one in rows], float) * (1 if METRICS[metric].is_similarity else -1)
        yield 100 * spearmanr(np.nan_to_num(values, nan=np.nanmin(values)), [pair.label for pair in pairs])[0]


def metrics(data):
    """metric | Spearman x 100 on stsb-zh, stsb-en, lcqmc, bq, afqmc, quora | mean | seconds for stsb-zh-dev"""
    with installation() as site:
        table = np.array([list(_spearman(site.client, read_pairs(data, name), list(METRICS))) for name in RANKED]).T
        timed = [pair[:2] for pair in read_pairs(data, RANKED[0])]
        for metric, values in zip(METRICS, table, strict=True):
            started = time.perf_counter()
            site.client.score(timed, metrics=metric).wait()
            row(f"`{metric}`", *values.round(1), round(values.mean(), 1), f"{time.perf_counter() - started:.2f}")


def _candidate_recall(texts, context):
    rows = prepare_for_dedup(texts, context)
    for threshold in (0.3, 0.45, 0.6):
        corpus = Corpus(rows, Settled.all_kept(0), Rule(threshold=threshold, guards=False), context)
        bags, total = corpus.batch.bags, len(corpus.first_rows)
        queries = np.arange(0, total, total // (5000 if len(bags.words) < 30 * total else 600))
        if threshold == 0.3:
            proof = ExhaustiveIndex(bags, [close_words(bags.vectors, radius_for(bags.vectors), 0, 1)])
        found, every = len(near_pairs(corpus, queries)[0]), len(near_pairs(corpus, queries, proof)[0])
        yield f"{100 * found / every:.2f}% of {every:,}"


def candidates(data):
    """share of the --exhaustive pairs of 5,000 titles or 600 articles that the default finds, at 0.3 | 0.45 | 0.6"""
    for name in ("zh-articles", "en-articles", "en-titles", "zh-titles"):
        texts = read_texts(data, name)
        row(name, "default", *_candidate_recall(texts, default_context()))
        with tempfile.TemporaryDirectory() as folder:
            store = ModelStore(Path(folder))
            model = load_model(store, train(store, texts, "trained", TextSettings(), 100, 10, 2).fingerprint)
            row(name, "trained", *_candidate_recall(texts, Context(model)))


if __name__ == "__main__":
    run_parts([metrics, candidates], parser(__doc__))
