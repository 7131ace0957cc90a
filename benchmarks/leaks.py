"""How well and how fast `leaks` finds test items in a corpus."""

import random
import re
import statistics
import sys

import rjieba

from benchmarks.data import parser, read_texts
from benchmarks.generated import write_corpus
from benchmarks.growth import seconds_by_stage
from benchmarks.harness import command, installation, row, run_parts, write_jsonl
from tests.rig.site import WORDMOVER
from wordmover_engine.text.splitting import split

ITEMS = 1000
_FOOTER = "This message and its attachments are confidential, and are meant only for the people whom it names above."


def _sentences(texts, draw):
    """From 15 words or 30 Chinese characters."""
    found = (" ".join(text[start:stop].split()) for text in texts for start, stop in split(text, "sentence"))
    long = [
        each for each in found if max(len(re.findall("[A-Za-z]{2,}", each)), len(re.findall("[一-鿿]", each)) / 2) >= 15
    ]
    return draw.sample(long, min(ITEMS, len(long)))


def _edited(sentence, draw, others):
    glue, words = (" ", sentence.split()) if sentence.isascii() else ("", rjieba.cut(sentence))
    words[draw.randrange(len(words))] = draw.choice(others)
    return glue.join(words)


def _restyled(sentence):
    return re.sub(r"[^\w\s]", "", sentence).upper().replace(" ", "  ") + " !"


def _unrelated(sentences, corpus):
    """Held-out texts may be reprints. These share no half of theirs with the corpus."""
    whole = re.sub(r"\W", "", " ".join(corpus).lower())
    letters = (re.sub(r"\W", "", each.lower()) for each in sentences)
    halves = ((each[: len(each) // 2], each[len(each) // 2 :]) for each in letters)
    return [each for each, both in zip(sentences, halves, strict=True) if not any(half in whole for half in both)]


def quality(data, names=("bbcsport", "en-wire", "en-forum", "zh-crawl", "en-articles", "zh-articles")):
    """corpus | flagged: verbatim | word dropped | changed | restyled | held-out | unrelated | with a common footer"""
    with installation() as site:
        for name in names:
            draw, texts = random.Random(1), read_texts(data, name)
            draw.shuffle(texts)
            cut = len(texts) * 4 // 5
            corpus, own, held_out = texts[:cut], _sentences(texts[:cut], draw), _sentences(texts[cut:], draw)
            words = [word for each in held_out[:50] for word in rjieba.cut(each) if word.isalpha()]
            unrelated = _unrelated(held_out, corpus)
            checks = [
                (own, corpus),
                ([_edited(each, draw, [""]) for each in own], corpus),
                ([_edited(each, draw, words) for each in own], corpus),
                (list(map(_restyled, own)), corpus),
                (held_out, corpus),
                (unrelated, corpus),
                ([f"{each[:20]} {_FOOTER}" for each in unrelated[:20]], [f"{text}\n{_FOOTER}" for text in corpus]),
            ]
            flagged = (statistics.mean(each.leaked for each in site.client.leaks(*check).results()) for check in checks)
            row(name, *(f"{share:.1%}" for share in flagged))


def speed(data):
    """generated | MB | whole command | largest process | seconds by stage | 8-gram set | ratio: whole; workers' part"""
    for name, size in (("en-articles", 30_000), ("en-articles", 300_000), ("zh-articles", 100_000)):
        with installation() as site:
            texts, corpus, output = read_texts(data, name), site.folder / "corpus.jsonl", site.folder / "out.jsonl"
            write_corpus(corpus, texts, size)
            test = write_jsonl(
                site.folder / "test.jsonl", ({"text": text} for text in _sentences(texts, random.Random(0)))
            )
            with seconds_by_stage(site) as seconds:
                ours = command(*WORDMOVER, "leaks", test, "--corpus", corpus, "-o", output, site=site)
            theirs = command(sys.executable, "-m", "benchmarks.peers.ngram_leaks", test, corpus, output)
            stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in seconds.items())
            ratios = f"{theirs.seconds / ours.seconds:.1f}x; {theirs.seconds / (ours.seconds - seconds['submit']):.1f}x"
            row(
                f"{size:,} of {name}",
                corpus.stat().st_size // 10**6,
                ours,
                f"{ours.largest:.0f} MB",
                stages,
                theirs,
                ratios,
            )


if __name__ == "__main__":
    run_parts([quality, speed], parser(__doc__))
