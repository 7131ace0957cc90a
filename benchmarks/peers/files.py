import gzip
import json


def read(path):
    with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as lines:  # noqa: PTH123
        return list(map(json.loads, lines))


def write(path, rows):
    with open(path, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
