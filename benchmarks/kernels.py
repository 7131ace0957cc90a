"""The engine against POT and gensim, in one process on one core."""

import logging
import resource
import tempfile
from pathlib import Path

import numba
import numpy as np
from gensim.similarities import WmdSimilarity
from ot.lp.emd_wrap import emd_c
from threadpoolctl import threadpool_limits

from benchmarks.data import parser, read_pairs, read_texts
from benchmarks.harness import best_of, default_context, row, run_parts
from benchmarks.peer_models import keyed_vectors
from wordmover_engine import strings
from wordmover_engine.bags import bag_tokens
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.table import WMD
from wordmover_engine.models.importing import import_file
from wordmover_engine.models.model import load_model
from wordmover_engine.models.store import ModelStore
from wordmover_engine.search import nearest
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.tokens import number_tokens, tokenise
from wordmover_engine.transport.simplex import new_basis, solve
from wordmover_engine.transport.wmd import wmd

AS_GENSIM = TextSettings("whitespace", "count")


@numba.njit
def _solve_all(basis, costs, supplies, demands):
    values, n = np.empty(len(costs)), costs.shape[1]
    for problem in range(len(costs)):
        basis.flow[:n], basis.flow[n : 2 * n] = supplies[problem], demands[problem]
        values[problem] = solve(basis, costs[problem].ravel(), n, n)[0]
    return values


def solver(data):
    """words | ours | POT's core | ratio | largest difference"""
    bags, draw = Batch(read_texts(data, "en-articles"), default_context()).bags, np.random.default_rng(0)
    for n, count in ((10, 5000), (30, 1000), (200, 60)):
        texts = draw.choice(np.flatnonzero(np.diff(bags.starts) >= n), 2 * count)
        entries = np.array([draw.choice(np.arange(*bags.starts[text : text + 2]), n, replace=False) for text in texts])
        mass, vectors = (
            bags.mass[entries] / bags.mass[entries].sum(axis=1, keepdims=True),
            bags.vectors[bags.words[entries]],
        )
        costs = np.sqrt((2 - 2 * vectors[:count] @ vectors[count:].transpose(0, 2, 1)).clip(0))
        _report_solver(costs, mass[:count], mass[count:])


def _report_solver(costs, supplies, demands):
    count, n = supplies.shape
    doubles, basis = costs.astype(np.float64), new_basis(2 * n, n * n)

    def theirs():
        return [emd_c(*problem, 10**7, 1)[1] for problem in zip(supplies, demands, doubles, strict=True)]

    error = abs(_solve_all(basis, costs, supplies, demands) - theirs()).max()
    ours, pot = best_of(lambda: _solve_all(basis, costs, supplies, demands)) / count, best_of(theirs) / count
    row(n, f"{ours * 1e6:.1f} µs", f"{pot * 1e6:.1f} µs", f"{pot / ours:.1f}x", f"{error:.0e}")


def _same_words_and_vectors(texts, folder):
    """Token lists, gensim's table for them, and that table imported."""
    tokens = tokenise(texts, TextSettings())
    spellings = strings.unpack(tokens.spellings)
    cuts = [[spellings[word] for word in text] for text in np.split(tokens.words, tokens.starts[1:-1])]
    table, store = keyed_vectors(default_context(), spellings), ModelStore(Path(folder))
    table.save_word2vec_format(f"{folder}/vectors.bin", binary=True)
    fingerprint = import_file(store, Path(folder) / "vectors.bin", "same", "auto", None).fingerprint
    return cuts, table, load_model(store, fingerprint)


def pairs(data):
    """input | ours from bags | ours from token lists | gensim | ratios | largest difference"""
    inputs = {
        name: [text for pair in read_pairs(data, name) for text in pair[:2]] for name in ("lcqmc-dev", "quora-dev")
    }
    for name, texts in (
        inputs | {name: read_texts(data, name)[:1000] for name in ("en-articles", "zh-articles")}
    ).items():
        with tempfile.TemporaryDirectory() as folder:
            _report_pairs(name, *_same_words_and_vectors(texts, folder))


def _report_pairs(name, cuts, table, model):
    left, expected = np.arange(0, len(cuts), 2), []

    def bagged():
        return bag_tokens(number_tokens(cuts, AS_GENSIM, model.knows), model, AS_GENSIM)

    bags = bagged()
    gensim = best_of(lambda: expected.extend(table.wmdistance(cuts[a], cuts[a + 1]) for a in left), 1)
    error = np.nanmax(abs(wmd(bags, left, left + 1) - expected))
    times = best_of(lambda: wmd(bags, left, left + 1)), best_of(lambda: wmd(bagged(), left, left + 1))
    ratios = "; ".join(f"{gensim / ours:.1f}x" for ours in times)
    row(name, *(f"{seconds / len(left) * 1e6:,.1f} µs" for seconds in (*times, gensim)), ratios, f"{error:.0e}")


def search(data):
    """corpus | ours a query | WmdSimilarity a query | ratio | same ten distances"""
    for name, texts in (
        ("zh-titles, every tenth", read_texts(data, "zh-titles")[::10]),
        ("r8", read_texts(data, "r8")[:5535]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            _report_search(name, *_same_words_and_vectors(texts, folder))


def _report_search(name, cuts, table, model):
    size = len(cuts) - 50
    batch = Batch([" ".join(words) for words in cuts], Context(model, AS_GENSIM))
    index, queries, theirs = WmdSimilarity(cuts[:size], table, num_best=10), np.arange(size, size + 50), []
    found = nearest(batch, WMD, queries, range(size), 10)
    gensim = best_of(lambda: theirs.extend(index[cuts[query]] for query in queries[:3]), 1) / 3
    ours = best_of(lambda: nearest(batch, WMD, queries[:3], range(size), 10)) / 3
    same = all(
        np.allclose([1 / s - 1 for _, s in hits], mine.distances, atol=1e-5)
        for hits, mine in zip(theirs, found, strict=False)
    )
    row(name, f"{ours * 1e3:.1f} ms", f"{gensim:.2f} s", f"{gensim / ours:,.0f}x", same)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    threadpool_limits(1)
    run_parts([solver, pairs, search], parser(__doc__))
    print(f"Peak memory, both sides together: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
