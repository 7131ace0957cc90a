"""MODEL REVISION: the seconds that the pairs take on one core, at the better of two batch sizes."""

import json
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

torch.set_num_threads(1)
pairs, times = json.load(sys.stdin), []
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1], revision=sys.argv[2])
model = AutoModelForSequenceClassification.from_pretrained(
    sys.argv[1], revision=sys.argv[2], dtype=torch.float32
).eval()
with torch.inference_mode():
    for size in (16, 48):
        started = time.perf_counter()
        for start in range(0, len(pairs), size):
            sides = map(list, zip(*pairs[start : start + size], strict=True))
            model(**tokenizer(*sides, padding=True, return_tensors="pt"))
        times.append(time.perf_counter() - started)
print(min(times))
