"""TEST CORPUS OUTPUT, on all cores: a set of the items' 8-grams, of words or of Chinese characters."""

import json
import re
import sys
from multiprocessing import Pool

from benchmarks.peers.files import read, write

WORD = re.compile(r"[a-z0-9]+|[\u4e00-\u9fff]")


def grams(text):
    words = WORD.findall(text.lower())
    return zip(*(words[start:] for start in range(8)), strict=False)


items = [set(grams(row["text"])) for row in read(sys.argv[1])]
wanted = set().union(*items)


def found_in(line):
    return wanted.intersection(grams(json.loads(line)["text"]))


if __name__ == "__main__":
    with Pool() as pool, open(sys.argv[2], encoding="utf-8") as lines:  # noqa: PTH123
        found = set().union(*pool.imap(found_in, lines, 500))
    write(sys.argv[3], ({"share": len(item & found) / max(len(item), 1)} for item in items))
