"""MODEL_FOLDER: whether each pair, on its own, is merged."""

import json
import sys

from model2vec import StaticModel
from semhash import SemHash

model = StaticModel.from_pretrained(sys.argv[1])
kept = (SemHash.from_records(pair, model=model).self_deduplicate().selected for pair in json.load(sys.stdin))
print(json.dumps([len(each) == 1 for each in kept]))
