"""CORPUS OUTPUT PROCESSES. Signatures are made in that many processes; the index is filled in one."""

import sys
from itertools import chain
from multiprocessing import Pool

import rjieba
from datasketch import LeanMinHash, MinHash, MinHashLSH

from benchmarks.peers.files import read, write


def signatures(texts):
    return list(map(LeanMinHash, MinHash.generator([word.encode() for word in rjieba.cut(text)] for text in texts)))


if __name__ == "__main__":
    rows, index, kept = read(sys.argv[1]), MinHashLSH(threshold=0.8), []
    processes = int(sys.argv[3])
    with Pool(processes) as pool:
        chunks = ([row["text"] for row in rows[start : start + 2000]] for start in range(0, len(rows), 2000))
        signed = (pool.imap if processes > 1 else map)(signatures, chunks)
        for row, signature in zip(rows, chain.from_iterable(signed), strict=True):
            if not index.query(signature):
                index.insert(row["id"], signature)
                kept.append(row)
    write(sys.argv[2], kept)
