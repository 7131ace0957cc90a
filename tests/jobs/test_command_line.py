import json

import pytest

from tests.rig import samples
from tests.rig.site import Site

PNG = b"\x89PNG"


def lines(text):
    return list(map(json.loads, text.splitlines()))


def test_compare_shows_the_flow_and_the_verdict(embedded, need, tmp_path):
    printed = embedded.run("compare", "red car", "red bus").stdout
    assert ["car", "bus"] in [line.split()[:2] for line in printed.splitlines()]
    assert "not duplicates" in printed
    need("chromium")  # The Chinese font is installed with it.
    found = json.loads(
        embedded.run("compare", "红色的车 $x^$", "red bus", "--json", "--plot", tmp_path / "flow.png").stdout
    )
    assert sum(move["cost"] for move in found["flow"]) == pytest.approx(found["wmd"])
    assert (tmp_path / "flow.png").read_bytes().startswith(PNG)


def test_two_long_articles_compare_passage_by_passage(embedded, tmp_path):
    sentences = [f"{title}，编号{number}。" for number, title in enumerate(samples.titles(1400))]
    (tmp_path / "a.txt").write_text("".join(sentences))
    (tmp_path / "b.txt").write_text("".join(reversed(sentences)), "gb18030")
    found = json.loads(
        embedded.run(
            "compare", tmp_path / "a.txt", tmp_path / "b.txt", "--files", "--passages", "sentence", "--json"
        ).stdout
    )
    assert len("".join(sentences)) > 50_000
    assert found["wmd"] == 0
    assert [(row["text"], row["match_text"]) for row in found["passages"][:1400]] == list(
        zip(sentences, sentences, strict=True)
    )


def test_a_detached_job_is_waited_for_queried_and_deleted(site, tmp_path):
    (tmp_path / "pairs.csv").write_text("Question1,Question2\nrefund,refund\nred,blue\n")
    submitted = site.run("score", tmp_path / "pairs.csv", "--metric", "wmd", "--metric", "tf_cosine", "--detach")
    job = submitted.stdout.strip()
    assert "'Question1' and 'Question2'" in submitted.stderr
    site.run("jobs", "wait", job)
    assert lines(site.run("results", job, "--max", "0.1").stdout) == [
        {"id": "1", "wmd": 0, "tf_cosine": 1, "reason": None}
    ]
    assert job in site.run("jobs", "list").stdout
    assert "is an input of this job" in site.run("results", job, "-o", tmp_path / "pairs.csv", status=2).stderr
    site.run("jobs", "delete", job)
    assert "there is no job" in site.run("jobs", "show", job, status=1).stderr


def test_dedup_reads_a_pipe_and_writes_the_cleaned_file(embedded, tmp_path):
    done = embedded.run(
        "dedup", "-", "--only", "kept", "-o", tmp_path / "kept.txt", stdin="早安\n谢谢\n早安\n".encode()
    )
    assert (tmp_path / "kept.txt").read_text() == "早安\n谢谢\n"
    assert "3 rows, 2 kept, 1 identical" in done.stderr


def test_a_table_in_the_terminal_passes_on_no_escape_sequence(embedded):
    printed = embedded.run("dedup", "-", "--print", "table", stdin=b"\x1b[2Jhello\n" * 2).stdout
    assert "hello" in printed
    assert "\x1b" not in printed


def test_search_matrix_and_calibrate(embedded, need, tmp_path):
    need("chromium")
    (tmp_path / "corpus.txt").write_text("图书馆开门\n苹果手机\n")
    (tmp_path / "labels.tsv").write_text("text_a\ttext_b\tlabel\nreset it\treset it please\t1\n5 mg\t6 mg\t0\n")
    hits = lines(
        embedded.run("search", "-", "--corpus", tmp_path / "corpus.txt", "-k", "1", stdin="手机".encode()).stdout
    )
    assert [hit["id"] for hit in hits] == ["2"]
    assert lines(embedded.run("matrix", tmp_path / "corpus.txt", "--plot", tmp_path / "map.png").stdout)[1]["2"] == 0
    assert (
        "Recommended: --metric wmd"
        in embedded.run("calibrate", tmp_path / "labels.tsv", "--plot", tmp_path / "curves.png").stdout
    )
    assert (tmp_path / "map.png").read_bytes()[:4] == (tmp_path / "curves.png").read_bytes()[:4] == PNG


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dedup", "missing.csv"], "cannot read missing.csv: No such file"),
        (["dedup", "in.csv", "--text-column", "body"], "there is no column 'body'"),
        (["dedup", "in.csv", "--threshold", "7"], "--threshold: "),
        (["dedup", "in.csv", "--window", "3d"], "--window needs --time-column"),
        (["score", "in.csv"], "Name the two with --text-column"),
        (["dedup", "in.csv", "in.csv"], "in.csv is given twice"),
        (["dedup", "in.csv", "-o", "."], "is an input of this job"),
        (["dedup", "in.csv", "-o", "in.csv"], "is an input of this job"),
        (["dedup", "in.csv", "-o", "out.doc"], "cannot tell a format"),
        (["dedup", "in.csv", "--segmenter", "spacy"], "--segmenter"),
        (["dedup", "in.csv", "--stopwords", "missing.txt"], "cannot read missing.txt"),
    ],
)
def test_a_mistake_is_one_line(embedded, arguments, cause):
    (embedded.folder / "in.csv").write_text("text\nhello\n")
    [line] = embedded.run(*arguments, status=2).stderr.splitlines()
    assert cause in line


def test_a_trained_model_serves_jobs(embedded, tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(samples.titles(300)))
    (tmp_path / "terms.txt").write_text("售票系统 10 n\n")
    embedded.run(
        "models",
        "train",
        tmp_path / "corpus.txt",
        "--name",
        "own",
        "--dimensions",
        "16",
        "--user-dict",
        tmp_path / "terms.txt",
    )
    assert "own" in embedded.run("models", "list").stdout
    [own], [default] = (
        embedded.client.score([("北京图书馆", "上海博物馆")], model=name).results() for name in ("own", "default")
    )
    assert 0 < own["wmd"] != default["wmd"]
    assert (
        "售票系统" in embedded.client.compare("新售票系统", "a", model="own", user_dict=tmp_path / "terms.txt").words_a
    )


def test_offline_and_without_a_model_the_error_says_what_to_do(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "WORDMOVER_CACHE": str(tmp_path / "empty")}
    with Site(tmp_path, **offline) as site:
        [line] = site.run("compare", "a", "b", status=1).stderr.splitlines()
    assert "wordmover models prepare" in line
    assert not list(tmp_path.glob("empty/tables/*"))
