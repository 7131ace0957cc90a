"""Every feature through every interface, on small and large inputs: feature | Client | command line | HTTP."""

import json
from functools import partial
from itertools import count, pairwise

from benchmarks.data import parser, read_corpus, read_pairs, read_texts
from benchmarks.harness import command, default_context, installation, measure, pair_rows, row, run_parts, write_jsonl
from benchmarks.peer_models import keyed_vectors
from tests.rig.site import WORDMOVER
from wordmover_engine.metrics.names import METRICS, uses_encoder
from wordmover_tasks.options import JOB_KINDS

_names = count()


def _jobs(data):
    """name: kind, rows, reference, options"""
    titles, english = read_corpus(data, "zh-titles"), read_corpus(data, "en-titles")
    short = list(pair_rows(read_pairs(data, "afqmc-dev") + read_pairs(data, "mrpc-train")))
    sport = read_texts(data, "bbcsport")
    long = list(pair_rows(pairwise(sport)))
    return {
        "score 1 pair": ("score", short[:1], None, {}),
        f"score {len(short):,} short pairs": ("score", short, None, {}),
        f"score {len(long)} article pairs": ("score", long, None, {}),
        "score 400 pairs, all metrics without the encoder": (
            "score",
            short[::20][:400],
            None,
            {"metrics": [m for m in METRICS if not uses_encoder(m)]},
        ),
        "score 100 pairs, all encoder metrics": (
            "score",
            short[::80][:100],
            None,
            {"metrics": list(filter(uses_encoder, METRICS))},
        ),
        "align 100 article pairs": ("align", long[:100], None, {}),
        "dedup 100 titles": ("dedup", titles[:100], None, {}),
        "dedup 40,000 titles": ("dedup", titles[::5][:40_000], None, {}),
        "dedup 7,674 articles (r8)": ("dedup", read_corpus(data, "r8"), None, {}),
        "dedup 5,000, exhaustive": ("dedup", english[:5000], None, {"exhaustive": True}),
        "dedup 19,043, tfidf_cosine": ("dedup", english, None, {"metric": "tfidf_cosine"}),
        "dedup 300, combined": ("dedup", english[:300], None, {"metric": "combined"}),
        "dedup 1,000 against 20,000": ("dedup", titles[:1000], titles[1000:21_000], {}),
        "dedup 5,000 into a collection": ("dedup", titles[:5000], None, {"collection": None}),
        "search 100 in 20,000": ("search", titles[:100], titles[1000:21_000], {}),
        "matrix of 300": ("matrix", english[:300], None, {}),
    }


def _fresh(options):
    return options | ({"collection": f"c{next(_names)}"} if "collection" in options else {})


def _by_client(site, kind, file, reference, options):
    site.client.submit(JOB_KINDS[kind](**_fresh(options)), file, reference).export(site.folder / "out.jsonl")


def _by_command(site, kind, file, reference, options):
    flags = [{"dedup": "--against", "search": "--corpus"}[kind], reference] if reference else []
    for name, value in _fresh(options).items():
        flags += (
            [f"--metric={metric}" for metric in value]
            if name == "metrics"
            else [f"--{name}"] + [value] * (value is not True)
        )
    return command(*WORDMOVER, kind, file, *flags, "-o", site.folder / "out.jsonl", site=site)


def _by_http(http, kind, file, reference, options):
    files = {name: (path.name, path.read_bytes()) for name, path in (("file", file), ("reference", reference)) if path}
    form = {"kind": kind, "options": json.dumps(_fresh(options))}
    job = http.post("/v1/uploads", files=files, data=form).raise_for_status().headers["Location"]
    while not http.get(job, params={"wait": 30}).json()["finished_at"]:
        pass
    http.get(f"{job}/export").raise_for_status()


def _time_all(data, site):
    http = site.serve()
    texts = read_pairs(data, "afqmc-dev")[0][:2]
    ask = partial(http.post, "/v1/compare", json={"text_a": texts[0], "text_b": texts[1]})
    file = write_jsonl(site.folder / "in.jsonl", pair_rows([texts]))
    for warm_up in (
        ask,
        partial(site.client.compare, *texts),
        partial(_by_client, site, "score", file, None, {}),
        partial(_by_http, http, "score", file, None, {}),
    ):
        warm_up()
    row(
        "compare",
        measure(partial(site.client.compare, *texts)),
        command(*WORDMOVER, "compare", *texts, site=site),
        measure(ask),
    )
    for name, (kind, rows, others, options) in _jobs(data).items():
        job = kind, write_jsonl(file, rows), others and write_jsonl(site.folder / "other.jsonl", others), options
        row(
            name,
            measure(partial(_by_client, site, *job)),
            _by_command(site, *job),
            measure(partial(_by_http, http, *job)),
        )

    job = site.client.dedup(read_corpus(data, "zh-titles")[::5][:40_000]).wait()
    for ending in ("csv", "xlsx", "parquet"):
        output = site.folder / f"out.{ending}"
        by_http = measure(partial(http.get, f"/v1/jobs/{job.id}/export", params={"format": ending}))
        row(
            f"export 40,000 as {ending}",
            measure(partial(job.export, output)),
            command(*WORDMOVER, "results", job.id, "-o", output, site=site),
            by_http,
        )
    by_http = measure(partial(http.get, f"/v1/jobs/{job.id}/results", params={"cluster": 39_000}))
    row(
        "query one cluster",
        measure(partial(job.page, cluster=39_000)),
        command(*WORDMOVER, "results", job.id, "--cluster", 39_000, site=site),
        by_http,
    )


def embedded(data):
    """on SQLite. Memory is that of everything running, this script included, except for the command line."""
    with installation() as site:
        _time_all(data, site)
        words = (f"word{number}" for number in range(200_000))
        keyed_vectors(default_context(), words).save_word2vec_format(str(site.folder / "vectors.txt"))
        row(
            "import 200,000 words, text",
            "",
            command(*WORDMOVER, "models", "import", site.folder / "vectors.txt", "--name", "x", site=site),
            "",
        )


def celery(data):
    """two worker processes on PostgreSQL"""
    with installation(workers=[2]) as site:
        _time_all(data, site)


if __name__ == "__main__":
    run_parts([embedded, celery], parser(__doc__))
