"""PAIRS OUTPUT. Texts are cut on all cores."""

import sys
from multiprocessing import Pool

import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.peers.files import read, write


def cut(text):
    return " ".join(rjieba.cut(text))


if __name__ == "__main__":
    texts = [row[side] for row in read(sys.argv[1]) for side in ("text_a", "text_b")]
    with Pool() as pool:
        matrix = TfidfVectorizer(analyzer=str.split).fit_transform(pool.imap(cut, texts, 2000))
    write(sys.argv[2], ({"tfidf_cosine": value} for value in matrix[::2].multiply(matrix[1::2]).sum(axis=1).A1))
