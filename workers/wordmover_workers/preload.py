"""Loading models, dictionaries and compiled code once, before the fork, so that children share them."""

import gc
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from wordmover_engine.dedup.components import components_of
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.in_memory import duplicates_among
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.table import WMD
from wordmover_engine.models.model import load_model
from wordmover_engine.models.store import ModelStore
from wordmover_engine.prepared import prepare_for_dedup
from wordmover_tasks.kinds import all_kinds

# Job kinds import these only when a stage runs, so that producers do without them.
_STAGE_MODULES = (
    "wordmover_engine.passages",
    "wordmover_tasks.collection.asking",
    "wordmover_tasks.stages.leaks",
    "wordmover_tasks.stages.statistics",
    "wordmover_tasks.stages.dedup.recall",
    "wordmover_tasks.stages.dedup.keep",
    "wordmover_tasks.stages.dedup.finish",
)
_SAMPLE = ("图书馆九点开门", "图书馆九点开门吧", "the library opens at nine")


def preload(store: ModelStore, fingerprints: list[str]) -> None:
    """A tiny dedup run touches nearly everything that a job will."""
    threadpool_limits(1)
    for module in _STAGE_MODULES:
        import_module(module)
    all_kinds()
    for fingerprint in fingerprints:
        context = Context(load_model(store, fingerprint))
        corpus = Corpus(prepare_for_dedup(_SAMPLE, context), Rule(fast=True), context)
        duplicates_among(corpus)
    components_of(1, *np.zeros((2, 1), np.int32))
    # The collector would otherwise write to the pages that children share, and rescan them for every shard.
    gc.freeze()
    gc.set_threshold(100_000)


def compile_the_rest(store: ModelStore, fingerprint: str) -> None:
    """The kernels of searches and leak checks, which a worker loads only when a job needs them."""
    from wordmover_engine.leaks.boilerplate import sightings_of
    from wordmover_engine.leaks.items import Items, Rows
    from wordmover_engine.passages import match_passages

    text = " ".join(_SAMPLE * 3)
    match_passages(text, text, "sentence", WMD, Context(load_model(store, fingerprint)))
    rows = Rows([text])
    sightings_of(Items([text]).runs_in(rows), rows.letters)
