import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tests.rig import samples
from wordmover_engine.reader.conversion import convert
from wordmover_engine.reader.reader import Reader, load_reader


def test_without_adapters_the_int8_graph_answers_as_the_published_model_does(tmp_path):
    convert(tmp_path, None)
    reader = Reader(tmp_path)
    recorded = list(map(json.loads, Path(__file__).with_name("reader_outputs.jsonl").read_text().splitlines()))
    ours, theirs = np.array(reader.logits([line[:2] for line in recorded])), np.array([line[2] for line in recorded])
    errors = np.abs(softmax(ours, axis=1) - softmax(theirs, axis=1)).max(axis=1)
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() >= 0.95
    assert np.median(errors) < 0.01
    assert errors[-1] < 0.05
    for file in tmp_path.iterdir():
        file.unlink()


def test_texts_past_the_window_are_not_cut_short_but_left_unread(store):
    assert load_reader(store).logits([("word " * 200, "word " * 200 + "not")]) == [None]


def test_an_answer_does_not_depend_on_its_batch(store):
    reader, pairs = load_reader(store), samples.pairs(40)
    assert np.array_equal(reader.logits(pairs), [reader.logits([pair])[0] for pair in pairs])


def test_the_reader_loads_only_for_a_close_call_and_needs_no_pytorch(embedded):
    script = """if True:
        import sys
        from wordmover import Client
        for other in ("please change my password", "change my pasword"):
            Client().compare("change my password", other)
            print(sorted({"onnxruntime", "torch", "transformers"} & set(sys.modules)))
    """
    done = subprocess.run([sys.executable, "-c", script], env=embedded.environment, capture_output=True, text=True)
    assert done.stdout.split() == ["[]", "['onnxruntime']"], done.stderr
