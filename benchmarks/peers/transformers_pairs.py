"""PAIRS OUTPUT MODEL"""

import sys

from sentence_transformers import SentenceTransformer

from benchmarks.peers.files import read, write

model = SentenceTransformer(sys.argv[3], device="cpu")
vectors = model.encode([row[side] for row in read(sys.argv[1]) for side in ("text_a", "text_b")])
write(
    sys.argv[2], ({"bert_cosine": value} for value in model.similarity_pairwise(vectors[::2], vectors[1::2]).tolist())
)
