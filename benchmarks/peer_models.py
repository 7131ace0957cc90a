"""The default model in the forms that peers load, so that both sides work with the same vectors."""

import json

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness import peer
from wordmover_engine import strings
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.tokens import tokenise


def keyed_vectors(context, words):
    tokens = tokenise(sorted(set(words)), TextSettings("whitespace"))
    table = KeyedVectors(context.model.manifest.dimensions)
    table.add_vectors(strings.unpack(tokens.spellings), context.model.vectors(tokens))
    table.fill_norms()
    return table


def save_static_model(context, folder):
    store, fingerprint = context.model.store, context.model.fingerprint
    file = context.encoder.folder / "tokenizer.json"
    pieces = [piece for piece, _ in json.loads(file.read_bytes())["model"]["vocab"]]
    keys, table = (np.load(store.folder(fingerprint) / f"{name}.npy") for name in ("keys", "vectors"))
    order = np.argsort(keys)
    found = strings.find(keys[order], strings.keys_of(strings.pack([piece.lower() for piece in pieces])))
    vectors = table[order[found]].astype(np.float32)
    # Pieces that the table lacks, such as digits, must still tell texts apart.
    vectors[found < 0] = np.random.default_rng(0).normal(0, table.std(), (int((found < 0).sum()), table.shape[1]))
    np.save(saved := folder.with_suffix(".npy"), vectors / table.std())
    peer("semhash_model", saved, file, folder)
    return folder
