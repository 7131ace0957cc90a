"""How well the metrics rank pairs, and how many of the duplicates dedup's keys find."""

import time

import numpy as np
from scipy.stats import spearmanr

from benchmarks.data import parser, read_pairs, read_texts
from benchmarks.harness import installation, row, run_parts
from wordmover_engine.metrics.table import METRICS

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


def candidates(data):
    """corpus | of the rows that --exhaustive drops for a near duplicate, those that go without it: default | --fast"""
    with installation() as site:
        for name, rows in (("zh-titles", 30_000), ("en-titles", 8000), ("en-questions", 1500), ("en-wire", 2000)):
            texts, found = sorted(read_texts(data, name))[-rows:], []
            for fast in (False, True):
                ours, every = (list(site.client.dedup(texts, fast=fast, exhaustive=e).results()) for e in (False, True))
                near = [not one.keep for one, right in zip(ours, every, strict=True) if right.relation == "same"]
                found.append(f"{np.mean(near):.2%} of {len(near):,}")
            row(name, *found)


if __name__ == "__main__":
    run_parts([metrics, candidates], parser(__doc__))
