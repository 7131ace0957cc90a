import gzip
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastText, save_facebook_model

from wordmover import ModelError
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.scores import score_pairs
from wordmover_engine.metrics.table import WMD
from wordmover_engine.models.importing import import_file
from wordmover_engine.models.model import load_model
from wordmover_engine.text.settings import TextSettings

AS_GENSIM = TextSettings("whitespace", "count")
WORDS = ["Paris", "paris", "圖書館", "图书馆", "London", ",", "1,000", *(f"w{number}" for number in range(30))]


@pytest.fixture(scope="module")
def vectors():
    table = KeyedVectors(20)
    table.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 20)))
    return table


@pytest.fixture
def load(store, tmp_path):
    def load(content, name="vectors", file_format="auto", limit=None):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_file(store, path, "imported", file_format, limit)

    return load


@pytest.fixture
def wmd(store):
    def wmd(a, b, settings=AS_GENSIM):
        context = Context(load_model(store, store.fingerprint("imported")), settings)
        return score_pairs(Batch([a, b], context), WMD, np.array([0]), np.array([1]))[0]

    return wmd


@pytest.mark.parametrize(
    "form", ["text", "binary", "glove", "text.gz", "binary.gz", "text.bz2", "binary.bz2", "binary.xz", "gensim"]
)
def test_wmd_is_gensims_on_the_same_vectors(vectors, load, wmd, tmp_path, form):
    path = str(tmp_path / form)
    if form == "gensim":
        vectors.save(path)
    else:
        vectors.save_word2vec_format(path, binary="binary" in form, write_header=form != "glove")
    assert load(None, form, "gensim" if form == "gensim" else "auto").words == len(WORDS)
    random = np.random.default_rng(1)
    for _ in range(25):
        a, b = (random.choice(WORDS, random.integers(1, 25)).tolist() for _ in range(2))
        assert wmd(" ".join(a), " ".join(b)) == pytest.approx(vectors.wmdistance(a, b), abs=1e-5)


def test_fasttext(load, wmd, tmp_path):
    model = FastText([["red", "green", "blue"]] * 5, vector_size=8, bucket=50, min_count=1, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    load(None, "model.bin")
    assert wmd("red", "blue green") == pytest.approx(model.wv.wmdistance(["red"], ["blue", "green"]), abs=1e-5)


def test_a_word_is_looked_up_as_written_and_then_folded(load, wmd):
    load("Paris 1 0 0\nparis 0 1 0\n圖書館 0 0 1\nLondon 0 3 4\n")
    default = TextSettings()
    assert wmd("Paris!", "paris", default) == pytest.approx(2**0.5)
    assert wmd("PARIS", "paris", default) == wmd("london", "London", default) == wmd("图书馆", "圖書館", default) == 0


def test_zero_vectors_are_unknown_and_equal_vectors_are_at_zero(load, wmd):
    assert load("void 0 0 0\nsofa 1 2 3\ncouch 1 2 3\nbad nan 1 1\n").skipped == 2
    assert wmd("sofa", "couch") == wmd("void", "void") == 0
    assert 0 < wmd("void", "sofa") <= 2


def test_a_token_may_hold_spaces(load):
    assert load("4 2\nnew york 1 0\n\u3000 0 1\n. . . 1 1\ncat 1 2\n").words == 4
    assert load("new york 1 0\ncat 1 2\n").words == 2


def test_a_token_cut_inside_a_character_is_skipped_and_overwrites_nothing(load, wmd):
    imported = load(b"3 2\n" + "图书".encode()[:-1] + " 1 0\n图 0 1\n书 0 1\n".encode())
    assert (imported.words, imported.skipped, wmd("图", "书")) == (2, 1, 0)


def test_limit_takes_the_first_words(load):
    assert load("3 2\na 1 0\nb 0 1\nc 1 1\n", limit=2).words == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("9 2\na 1 0\nb 0 1\nc 1 1\nd 2 1\n", "promises 9 words, but the file holds 4"),
        (b"2 2\na " + np.float32([1, 0]).tobytes() + b"\nb \0\0", "promises 2 words, but the file holds 1"),
        ("a 1 0\nb 1\n", "line 2"),
        ("", "no usable"),
        (gzip.compress(b"a 1 0\n" * 999)[:-20], "cannot import"),
    ],
)
def test_a_damaged_file_is_refused_and_leaves_nothing(store, load, content, cause):
    before = store.names(), sorted(store.root.glob("tables/*"))
    with pytest.raises(ModelError, match=cause):
        load(content, "vectors.gz" if content[:1] == b"\x1f" else "vectors")
    assert (store.names(), sorted(store.root.glob("tables/*"))) == before
    assert not list(store.root.glob("drafts/[!.]*"))


def test_a_pickle_is_not_loaded_unless_that_format_is_named(load, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(ModelError, match="--format gensim"):
        load(pickle.dumps(Marker()), "model.kv")
    assert not (tmp_path / "ran").exists()
