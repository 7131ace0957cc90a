import json
from pathlib import Path

import numpy as np
import pytest

from tests.rig.encoders import ENCODERS, SMALL, TEXTS, changed_copy, source_of
from wordmover import ModelError
from wordmover_engine.encoders.own import load_encoder
from wordmover_engine.encoders.pins import Pin
from wordmover_engine.metrics.contextual import sentence_vectors
from wordmover_engine.models.store import ModelStore

OUTPUTS = list(map(json.loads, Path(__file__).with_name("encoder_outputs.jsonl").read_text().splitlines()))


def encoder_at(source, folder):
    return load_encoder(ModelStore(folder / "cache"), str(Pin.of(str(source))))


@pytest.mark.parametrize("name", ENCODERS)
def test_the_vectors_are_those_of_sentence_transformers(tmp_path, name):
    encoder, expected = encoder_at(source_of(name, tmp_path), tmp_path), [o for o in OUTPUTS if o["encoder"] == name]
    assert len(expected) == 3
    for output in expected:
        vectors = sentence_vectors(TEXTS, encoder, output["role"])
        assert vectors[:, :6] == pytest.approx(np.array(output["leading"]), abs=2e-4)
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(output["lengths"], rel=1e-4)


def test_a_long_text_is_read_in_parts_of_the_models_window(tmp_path):
    changes = {"sentence_bert_config.json": {"max_seq_length": 12}, "tokenizer.json": None}
    encoder = encoder_at(changed_copy(SMALL, changes, tmp_path / "model"), tmp_path)
    assert list(map(len, encoder.parts("word " * 21, "text"))) == [7, 7, 7]
    first, second = sentence_vectors(["word " * 20 + ending for ending in ("cat", "invoice")], encoder)
    assert np.linalg.norm(first) == pytest.approx(1)
    assert first @ second < 0.99


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"config.json": {"model_type": "mpnet"}}, "of the type 'mpnet', and has no onnx/model.onnx"),
        ({"config.json": {"model_type": "bert", "auto_map": {"AutoModel": "own.Model"}}}, "no onnx/model.onnx"),
        ({"model.safetensors": None, "pytorch_model.bin": "a pickle"}, "pickle are never loaded"),
        ({"modules.json": [{"path": "", "type": "own.Transformer"}]}, "module own.Transformer is not supported"),
        ({"modules.json": [{"path": "../x", "type": "sentence_transformers.models.Transformer"}]}, "outside"),
        ({"model.safetensors": "cut short"}, "cannot be used: SafetensorError"),
    ],
)
def test_other_models_are_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(ModelError, match=cause):
        encoder_at(changed_copy(SMALL, changes, tmp_path / "model"), tmp_path)
    assert not list(tmp_path.glob("cache/encoder-*"))


def test_a_folders_revision_follows_its_files_and_not_its_place(tmp_path):
    first, moved = (Pin.of(str(changed_copy(SMALL, {}, tmp_path / name))) for name in "ab")
    (tmp_path / "b" / "config_sentence_transformers.json").unlink()
    assert first.revision == moved.revision != Pin.of(moved.source).revision
