"""Record what the published model answers, in transformers and float32: python -m tests.engine.write_reader_outputs"""

import json
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.engine.test_verdict import OTHER_NEWS, OTHER_THINGS, REWORDED
from tests.rig.samples import SENTENCES
from wordmover_engine.reader.location import REPOSITORY, REVISION

# The last pair is long enough for the model to group its distances.
PAIRS = [*(REWORDED + OTHER_NEWS + OTHER_THINGS)[::2], (" ".join(SENTENCES[:4]), " ".join(SENTENCES[2:5]))]

tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
model = AutoModelForSequenceClassification.from_pretrained(REPOSITORY, revision=REVISION, dtype=torch.float32).eval()
with torch.no_grad():
    logits = [model(**tokenizer(a, b, return_tensors="pt")).logits[0].tolist() for a, b in PAIRS]
lines = ([*pair, [round(value, 3) for value in values]] for pair, values in zip(PAIRS, logits, strict=True))
Path(__file__).with_name("reader_outputs.jsonl").write_text(
    "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
)
