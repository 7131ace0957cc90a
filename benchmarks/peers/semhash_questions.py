"""MODEL_FOLDER: the median milliseconds for one question to the stored texts."""

import json
import statistics
import sys
import timeit

from model2vec import StaticModel
from semhash import SemHash

stored, asked = json.load(sys.stdin)
index = SemHash.from_records(stored, model=StaticModel.from_pretrained(sys.argv[1]))
print(1e3 * statistics.median(timeit.timeit(lambda text=text: index.deduplicate([text]), number=1) for text in asked))
