"""CORPUS OUTPUT MODEL_FOLDER"""

import sys

from model2vec import StaticModel
from semhash import SemHash

from benchmarks.peers.files import read, write

corpus, output, folder = sys.argv[1:]
index = SemHash.from_records([row["text"] for row in read(corpus)], model=StaticModel.from_pretrained(folder))
write(output, index.self_deduplicate().selected)
