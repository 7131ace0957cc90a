"""Record what the published model answers for the pairs in reader_outputs.jsonl, in transformers and float32.

After `make .venv/with-bench`: PYTHONPATH=engine .venv/peers/bin/python -m tests.engine.write_reader_outputs
"""

import json
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from wordmover_engine.reader.location import REPOSITORY, REVISION

# The last pair is long enough for the model to group its distances.
FILE = Path(__file__).with_name("reader_outputs.jsonl")
PAIRS = [json.loads(line)[:2] for line in FILE.read_text().splitlines()]

tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
model = AutoModelForSequenceClassification.from_pretrained(REPOSITORY, revision=REVISION, dtype=torch.float32).eval()
with torch.no_grad():
    logits = [model(**tokenizer(a, b, return_tensors="pt")).logits[0].tolist() for a, b in PAIRS]
lines = ([*pair, [round(value, 3) for value in values]] for pair, values in zip(PAIRS, logits, strict=True))
FILE.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))
