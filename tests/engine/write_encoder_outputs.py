"""Write what sentence-transformers gives.

After `make .venv/with-bench`: .venv/peers/bin/python -m tests.engine.write_encoder_outputs
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sentence_transformers import SentenceTransformer

from tests.rig.encoders import ENCODERS, SMALL, TEXTS, source_of

with TemporaryDirectory() as folder, Path(__file__).with_name("encoder_outputs.jsonl").open("w") as file:
    for name in ENCODERS:
        # The ONNX repository has the same network, without the step that normalises.
        model = SentenceTransformer(SMALL if name == "onnx" else source_of(name, folder))
        model = SentenceTransformer(modules=list(model)[:2]) if name == "onnx" else model
        for role, encode in (
            ("text", model.encode),
            ("query", model.encode_query),
            ("document", model.encode_document),
        ):
            vectors = encode(TEXTS).astype(float)
            found = {
                "leading": vectors[:, :6].round(5).tolist(),
                "lengths": np.linalg.norm(vectors, axis=1).round(5).tolist(),
            }
            file.write(json.dumps({"encoder": name, "role": role} | found) + "\n")
