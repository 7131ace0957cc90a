"""PAIRS OUTPUT VECTORS, on all cores; or --one TEXT_A TEXT_B VECTORS."""

import sys
from multiprocessing import Pool

import rjieba
from gensim.models import KeyedVectors

from benchmarks.peers.files import read, write

vectors = KeyedVectors.load(sys.argv[-1], mmap="r")


def distance(row):
    return {"wmd": vectors.wmdistance(rjieba.cut(row["text_a"]), rjieba.cut(row["text_b"]))}


if __name__ == "__main__" and sys.argv[1] == "--one":
    print(distance({"text_a": sys.argv[2], "text_b": sys.argv[3]}))
elif __name__ == "__main__":
    with Pool() as pool:
        write(sys.argv[2], pool.imap(distance, read(sys.argv[1]), 500))
