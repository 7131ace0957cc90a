"""CORPUS OUTPUT. Texts are cut on all cores."""

import sys
from multiprocessing import Pool

import rjieba
from rensa import RMinHashDeduplicator

from benchmarks.peers.files import read, write


def words(text):
    return text.lower().split() if text.isascii() else rjieba.cut(text)


def kept(cuts):
    index = RMinHashDeduplicator(threshold=0.8, num_perm=128, use_lsh=True)
    return index.add_pairs((str(number), cut) for number, cut in enumerate(cuts))


if __name__ == "__main__":
    rows = read(sys.argv[1])
    words("预热")
    with Pool() as pool:
        keep = kept(pool.imap(words, [row["text"] for row in rows], 2000))
    write(sys.argv[2], (row for row, stays in zip(rows, keep, strict=True) if stays))
