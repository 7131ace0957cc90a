"""Every feature through every interface, on small and large inputs: feature | Client | command line | HTTP."""

import json
from itertools import count, pairwise

from benchmarks.data import parser, read_corpus, read_pairs, read_texts
from benchmarks.harness import command, default_context, installation, measure, pair_rows, row, run_parts, write_jsonl
from benchmarks.peer_models import keyed_vectors
from tests.rig.site import WORDMOVER
from wordmover_engine.metrics.table import METRICS
from wordmover_tasks.kinds import kind_named

_names = count()
_READ_BACK = "dedup 40,000 titles"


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
            {"metrics": [name for name, metric in METRICS.items() if not metric.uses_encoder]},
        ),
        "align 100 article pairs": ("align", long[:100], None, {}),
        "dedup 100 titles": ("dedup", titles[:100], None, {}),
        _READ_BACK: ("dedup", titles[::5][:40_000], None, {}),
        "dedup 737 articles": ("dedup", read_corpus(data, "bbcsport"), None, {}),
        "dedup 5,000, exhaustive": ("dedup", english[:5000], None, {"exhaustive": True}),
        "dedup 19,043, tfidf_cosine": ("dedup", english, None, {"metric": "tfidf_cosine"}),
        "dedup 1,000 against 20,000": ("dedup", titles[:1000], titles[1000:21_000], {}),
        "dedup 5,000 into a collection": ("dedup", titles[:5000], None, {"collection": None}),
        "search 100 in 20,000": ("search", titles[:100], titles[1000:21_000], {}),
        "matrix of 300": ("matrix", english[:300], None, {}),
        "score 100 pairs, all encoder metrics": (
            "score",
            short[::80][:100],
            None,
            {"metrics": [name for name, metric in METRICS.items() if metric.uses_encoder]},
        ),
        "dedup 300, combined": ("dedup", english[:300], None, {"metric": "combined"}),
    }


def _fresh(options):
    return options | ({"collection": f"c{next(_names)}"} if "collection" in options else {})


def _by_client(site, _http, kind, file, reference, options):
    def call():
        site.client.submit(kind_named(kind), kind_named(kind).options(**_fresh(options)), file, reference).export(
            site.folder / "out.jsonl"
        )

    return measure(call)


def _by_command(site, _http, kind, file, reference, options):
    flags = [{"dedup": "--against", "search": "--corpus"}[kind], reference] if reference else []
    for name, value in _fresh(options).items():
        if name == "metrics":
            flags += [f"--metric={metric}" for metric in value]
        else:
            flags += [f"--{name}"] + [value] * (value is not True)
    return command(*WORDMOVER, kind, file, *flags, "-o", site.folder / "out.jsonl", site=site)


def _by_http(site, http, kind, file, reference, options):
    files = {name: (path.name, path.read_bytes()) for name, path in (("file", file), ("reference", reference)) if path}
    form = {"kind": kind, "options": json.dumps(_fresh(options))}

    def call():
        job = http.post("/v1/uploads", files=files, data=form).raise_for_status().headers["Location"]
        while not http.get(job, params={"wait": 30}).json()["finished_at"]:
            pass
        http.get(f"{job}/export").raise_for_status()

    return _served(site, call)


def _served(site, call):
    return measure(call, [process.popen.pid for process in site.processes])


def _compare(site, http, interface, texts):
    if interface is _by_command:
        return command(*WORDMOVER, "compare", *texts, site=site)
    if interface is _by_client:
        return measure(lambda: site.client.compare(*texts))
    return _served(
        site, lambda: http.post("/v1/compare", json={"text_a": texts[0], "text_b": texts[1]}).raise_for_status()
    )


def _read(site, http, interface, job, ending):
    """An export in the format with this ending, or else one cluster."""
    output, address = site.folder / f"out.{ending}", f"/v1/jobs/{job.id}"
    if interface is _by_command:
        return command(*WORDMOVER, "results", job.id, *(("-o", output) if ending else ("--cluster", 39_000)), site=site)
    if interface is _by_client:
        return measure(lambda: job.export(output) if ending else job.page(cluster=39_000))
    query = f"{address}/export?format={ending}" if ending else f"{address}/results?cluster=39000"
    return _served(site, lambda: http.get(query).raise_for_status())


def _column(data, workers, interface):
    """Each interface has an installation of its own, so that its memory holds no other's processes."""
    with installation(workers) as site:
        http = site.serve() if interface is _by_http else None
        texts = read_pairs(data, "afqmc-dev")[0][:2]
        file = write_jsonl(site.folder / "in.jsonl", pair_rows([texts]))
        _compare(site, http, interface, texts)
        interface(site, http, "score", file, None, {})
        cells = {"compare": _compare(site, http, interface, texts)}
        for name, (kind, rows, others, options) in _jobs(data).items():
            reference = others and write_jsonl(site.folder / "other.jsonl", others)
            cells[name] = interface(site, http, kind, write_jsonl(file, rows), reference, options)
            if name == _READ_BACK:
                job = site.client.job(site.client.jobs(limit=1)[0].id)
                for ending in ("csv", "xlsx", "parquet", None):
                    cells[f"export it as {ending}" if ending else "query one of its clusters"] = _read(
                        site, http, interface, job, ending
                    )
        return cells


def _table(data, workers):
    columns = [_column(data, workers, interface) for interface in (_by_client, _by_command, _by_http)]
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def embedded(data):
    """on SQLite. The Client's memory includes this script and its data."""
    _table(data, [])


def celery(data):
    """two worker processes on PostgreSQL"""
    _table(data, [2])


def models(_data):
    """importing 200,000 words of 128 dimensions from text, on the command line"""
    with installation() as site:
        words = (f"word{number}" for number in range(200_000))
        keyed_vectors(default_context(), words).save_word2vec_format(str(site.folder / "vectors.txt"))
        row("import", command(*WORDMOVER, "models", "import", site.folder / "vectors.txt", "--name", "x", site=site))


if __name__ == "__main__":
    run_parts([embedded, celery, models], parser(__doc__))
