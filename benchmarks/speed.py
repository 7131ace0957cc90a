"""Whole commands against peers' scripts, from process start to output file: work | ours | peer | ratio."""

import json
import os
import sys
import time
from itertools import pairwise

import rjieba

from benchmarks.data import parser, read_pairs, read_texts
from benchmarks.harness import (
    answer_of,
    best_of,
    command,
    default_context,
    installation,
    pair_rows,
    peer,
    row,
    run_parts,
    write_jsonl,
)
from benchmarks.peer_models import keyed_vectors, save_static_model
from tests.rig.site import WORDMOVER
from wordmover_engine.encoders.default import REPOSITORY
from wordmover_engine.reader import location
from wordmover_engine.reader.reader import load_reader


def report(work, ours, theirs):
    row(work, ours, theirs, f"{theirs.seconds / ours.seconds:.2f}x")


def dedup(data):
    """corpus | pairs read | default | --fast | semhash | rensa | speed-ups: default over semhash, --fast over both"""
    with installation() as site:
        output, model = site.folder / "out.jsonl", save_static_model(default_context(), site.folder / "static")
        for name in ("zh-titles", "en-questions", "en-articles", "en-wire", "zh-articles", "r8"):
            corpus = data / "corpora" / f"{name}.jsonl.gz"
            semhash, rensa = peer("semhash_dedup", corpus, output, model), peer("rensa_dedup", corpus, output)
            cleaning = (*WORDMOVER, "dedup", corpus, "--only", "kept", "-o", output)
            default, read = command(*cleaning, site=site), site.client.jobs(limit=1)[0].summary["read"]
            fast = command(*cleaning, "--fast", site=site)
            ratios = (semhash.seconds / default.seconds, semhash.seconds / fast.seconds, rensa.seconds / fast.seconds)
            row(name, f"{read:,}", default, fast, semhash, rensa, "; ".join(f"{ratio:.2f}x" for ratio in ratios))
            if name == "zh-titles":
                report("--fast; rjieba + datasketch", fast, peer("minhash_dedup", corpus, output, os.cpu_count()))


def reader(data):
    """milliseconds for a pair of headlines on one core: ours | transformers in float32, at its best batch | ratio"""
    pairs = sorted((pair[:2] for pair in read_pairs(data, "titles-zh-dev")[:192]), key=lambda pair: len("".join(pair)))
    ours = best_of(lambda: load_reader(default_context().model.store).logits(pairs), 2)
    theirs = answer_of("transformers_reader", location.REPOSITORY, location.REVISION, given=pairs)
    row(f"{1e3 * ours / len(pairs):.1f}", f"{1e3 * theirs / len(pairs):.1f}", f"{theirs / ours:.1f}x")


def _title_pairs(data, folder):
    """200,000 pairs of neighbouring titles, and gensim's vectors for their words."""
    titles = read_texts(data, "zh-titles")
    words = {word for title in titles for word in rjieba.cut(title)}
    keyed_vectors(default_context(), words).save(str(folder / "vectors.kv"), sep_limit=0)
    return write_jsonl(folder / "pairs.jsonl", pair_rows(pairwise(titles[:200_001]))), folder / "vectors.kv"


def pairs(data):
    """200,000 pairs through Redis, two warm processes and PostgreSQL, against scripts with no queue or database"""
    with installation(workers=[2]) as site:
        (file, vectors), output = _title_pairs(data, site.folder), site.folder / "out.jsonl"
        ours = command(*WORDMOVER, "score", file, "-o", output, site=site, repeat=3)
        report("wmd; rjieba + gensim", ours, peer("gensim_pairs", file, output, vectors))
        ours = command(*WORDMOVER, "score", file, "--metric", "tfidf_cosine", "-o", output, site=site, repeat=3)
        report("tfidf_cosine; rjieba + scikit-learn", ours, peer("sklearn_pairs", file, output))
        texts = "苹果发布新款手机", "苹果推出智能手机"
        ours = command(*WORDMOVER, "compare", *texts, repeat=5)
        report("compare, cold; rjieba + gensim", ours, peer("gensim_pairs", "--one", *texts, vectors, repeat=5))


def encoder(data):
    """bert_cosine on 3,000 pairs, embedded"""
    with installation() as site:
        chosen = read_pairs(data, "quora-dev")[:1500] + read_pairs(data, "bq-dev")[:1500]
        file, outputs = (
            write_jsonl(site.folder / "pairs.jsonl", pair_rows(chosen)),
            [site.folder / f"{n}.jsonl" for n in "ab"],
        )
        ours = command(*WORDMOVER, "score", file, "--metric", "bert_cosine", "-o", outputs[0], site=site, repeat=3)
        report("sentence-transformers", ours, peer("transformers_pairs", file, outputs[1], REPOSITORY, repeat=3))
        values = ([json.loads(line)["bert_cosine"] for line in output.read_text().splitlines()] for output in outputs)
        errors = sorted(abs(a - b) for a, b in zip(*values, strict=True) if a is not None)
        print(f"Difference from float32: median {errors[len(errors) // 2]:.4f}, largest {errors[-1]:.4f}")


def start_up(_data):
    """against python -c 'import sqlalchemy, celery'; here a ratio of 0.5 is twice its time"""
    for setting, workers in (("SQLite", []), ("PostgreSQL and Redis", [1])):
        with installation(workers) as site:
            file = write_jsonl(site.folder / "pair.jsonl", pair_rows([("a", "b")]))
            for arguments in (["--help"], ["jobs", "list"], ["score", file, "--detach"]):
                turns = []
                for _ in range(9):
                    imports = command(sys.executable, "-c", "import sqlalchemy, celery")
                    turns.append((command(*WORDMOVER, *arguments, site=site, alone=True), imports))
                    time.sleep(2 if file in arguments else 0)  # The detached job would slow the next turn.
                ours, imports = (sorted(side)[4] for side in zip(*turns, strict=True))
                report(f"{' '.join(part for part in arguments if part != file)}; {setting}", ours, imports)


if __name__ == "__main__":
    run_parts([dedup, reader, pairs, encoder, start_up], parser(__doc__))
