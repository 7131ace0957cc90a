"""CORPUS OUTPUT. Signatures are made on all cores; the index is filled in one process."""

import sys
from multiprocessing import Pool

import jieba
from datasketch import LeanMinHash, MinHash, MinHashLSH

from benchmarks.peers.files import read, write


def signatures(texts):
    return list(map(LeanMinHash, MinHash.generator([word.encode() for word in jieba.cut(text)] for text in texts)))


if __name__ == "__main__":
    rows, index, kept = read(sys.argv[1]), MinHashLSH(threshold=0.8), []
    jieba.initialize()
    with Pool() as pool:
        chunks = ([row["text"] for row in rows[start : start + 2000]] for start in range(0, len(rows), 2000))
        for row, signature in zip(rows, (one for chunk in pool.imap(signatures, chunks) for one in chunk), strict=True):
            if not index.query(signature):
                index.insert(row["id"], signature)
                kept.append(row)
    write(sys.argv[2], kept)
