import json
import socket
import sys
from pathlib import Path

import pytest

from tests.rig import samples
from tests.rig.site import Site
from wordmover import DataFile

TOKEN = "a-long-enough-secret"


def finished(http, response):
    assert response.status_code == 202, response.text
    address = response.headers["Location"]
    assert http.get(address, params={"wait": 30}).json()["status"] == "succeeded"
    return address


def test_a_job_is_submitted_paged_exported_and_deleted(http, client):
    pairs = samples.pairs(25)
    body, key = {"rows": pairs, "options": {"metrics": ["wmd", "tf_cosine"]}}, {"Idempotency-Key": "once"}
    job = finished(http, http.post("/v1/score", json=body, headers=key))
    assert http.post("/v1/score", json=body, headers=key).headers["Location"] == job
    first = http.get(f"{job}/results", params={"limit": 20}).json()
    second = http.get(f"{job}/results", params={"after": first["next"]}).json()
    assert (first["rows"] + second["rows"], second["next"]) == (
        list(client.score(pairs, **body["options"]).results()),
        None,
    )
    assert http.get(f"{job}/export", params={"format": "csv", "id": "3"}).text.splitlines()[1].startswith("3,")
    assert http.delete(job).status_code == 204
    assert http.get(job).status_code == 404


def test_an_upload_is_read_as_a_file_is(http):
    upload = {"file": ("../新闻.csv", "编号;标题\n007;图书馆周末开放\n8;图书馆周末开放\n".encode("gb18030"))}
    job = finished(http, http.post("/v1/uploads", files=upload, data={"options": '{"keep": "longest"}'}))
    assert [(cluster["kept_id"], cluster["size"]) for cluster in http.get(f"{job}/clusters").json()] == [("007", 2)]
    assert http.get(f"{job}/export", params={"only": "dropped"}).json() == {"编号": "8", "标题": "图书馆周末开放"}


def test_several_uploads_are_one_corpus_and_come_back_as_they_were(http):
    shards = {"a.jsonl": b'{"text": "one", "n": 1.50}\n', "b.jsonl": b'{"n":null,"text":"two"}\n{"text": "one"}\n'}
    job = finished(http, http.post("/v1/uploads", files=[("file", shard) for shard in shards.items()]))
    assert [row["file"] for row in http.get(f"{job}/results").json()["rows"]] == ["a.jsonl", "b.jsonl", "b.jsonl"]
    assert http.get(f"{job}/export?only=kept").content == shards["a.jsonl"] + b'{"n":null,"text":"two"}\n'
    assert http.get(f"{job}/export?only=dropped&file=b.jsonl").content == b'{"text": "one"}\n'
    assert http.get(f"{job}/export?only=dropped&file=c.jsonl").status_code == 422


def test_an_error_names_fields_and_no_flags(http):
    problems = [
        http.post("/v1/dedup", json={"rows": [{"a": "x", "b": "y"}]}),
        http.post("/v1/dedup", json={"rows": [], "options": {"text_column": "a"}}),
        http.post("/v1/uploads", files={"file": ("a.txt", "图书馆".encode() + b"\xff")}),
        http.post("/v1/uploads", files={"file": ("a.txt", b"a")}, data={"options": '{"window": "3d"}'}),
    ]
    fields = ["rows", "options.text_column", "file", "options"]
    assert [problem.json()["field"] for problem in problems] == fields
    remedies = ["Choose with options.text_columns", "mean text_columns?", "with encoding,", "needs options.time_column"]
    assert [remedy for remedy, problem in zip(remedies, problems, strict=True) if remedy not in problem.text] == []


def test_relations_close_calls_and_a_recut_to_stories(http):
    texts = ["Quake hits coast", "Quake hits coast, 12 hurt"]
    job = finished(http, http.post("/v1/dedup", json={"rows": texts}))
    [pair] = http.get(f"{job}/results", params={"only": "spared"}).json()["rows"]
    assert (pair["relation"], pair["other_text"]) == ("covered", texts[0])
    rows = http.get(f"{finished(http, http.post(f'{job}/recut', json={'match': 'story'}))}/results").json()["rows"]
    assert [(row["relation"], row["duplicates"]) for row in rows] == [("covered", None), (None, 1)]
    body = {"text_a": texts[0], "text_b": texts[1], "options": {"match": "story", "fast": True}}
    assert http.post("/v1/compare", json=body).json()["verdict"]["kind"] == "unread"


def test_one_pair_health_and_metrics(http):
    assert http.post("/v1/compare", json={"text_a": "refund", "text_b": "refund refund"}).json()["scores"] == {"wmd": 0}
    assert http.get("/health").json()["ok"]
    assert "wordmover_up 1.0" in http.get("/metrics").text


def test_a_server_with_a_broker_hands_jobs_to_workers(queued):
    http = queued.serve()
    job = finished(
        http, http.post("/v1/search", json={"rows": ["早安"], "reference": ["谢谢", "早安"], "options": {"k": 1}})
    )
    assert http.get(f"{job}/results").json()["rows"] == [{"query_id": "1", "rank": 1, "id": "2", "distance": 0}]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"rows": ["a"], "options": {"threshold": 9}}, "options.threshold"),
        ({"rows": ["a"], "options": {"model": "absent"}}, "options.model"),
        ({"rows": ["a"], "options": {"user_dict": "words.txt"}}, "options.user_dict"),
        ({"rows": "corpus.csv"}, "rows"),
        ({"rows": [["x", "a"], ["x", "b"]]}, "rows"),
    ],
)
def test_an_error_names_its_field_and_no_field_takes_a_path(http, body, field):
    response = http.post("/v1/dedup", json=body)
    assert (response.status_code, response.json()["field"]) == (422, field)


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
)
def test_foreign_hosts_and_origins_are_refused(http, headers):
    assert http.post("/v1/dedup", json={"rows": []}, headers=headers).status_code == 403


def test_a_body_past_the_limit_gets_413_without_being_sent(http):
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=10) as connection:
        connection.sendall(b"POST /v1/uploads HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"
    undeclared = (b" " * 2**20 for _ in range(65))
    assert http.post("/v1/dedup", content=undeclared, headers={"Content-Type": "application/json"}).status_code == 413


def test_a_token_is_required_off_loopback_and_then_checked(tmp_path):
    with Site(tmp_path) as site:
        assert "WORDMOVER_TOKEN" in site.run("serve", "--host", "0.0.0.0", status=2).stderr
        http = site.serve(WORDMOVER_TOKEN=TOKEN)
        assert [
            http.get("/v1/jobs", headers={"Authorization": f"Bearer {token}"}).status_code for token in (TOKEN, "wrong")
        ] == [200, 401]
        assert [http.get("/", auth=auth).status_code for auth in (("", TOKEN), None)] == [200, 401]


def test_schemathesis_finds_no_crash_and_no_undocumented_answer(served):
    finished(served.http, served.http.post("/v1/dedup", json={"rows": samples.titles(30)}))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--max-examples",
        "12",
        "--seed",
        "1",
        "--phases",
        "fuzzing",
        "--generation-database",
        "none",
    ]
    run = served.start(
        "run",
        f"{served.http.base_url}/openapi.json",
        *options,
        program=[Path(sys.executable).with_name("schemathesis")],
    )
    assert run.popen.wait(240) == 0, run.log.read_text()


def test_a_collection_is_asked_edited_exported_and_deleted(http):
    rows = [{"id": 1, "text": "reset my password", "n": 5}, {"id": 2, "text": "please reset my password", "n": 6}]
    job = http.post("/v1/dedup", json={"rows": rows, "options": {"collection": "asked"}}).json()
    http.get(f"/v1/jobs/{job['id']}?wait=30")

    def post(action, **body):
        return http.post(f"/v1/collections/asked/{action}", json=body).json()

    assert post("lookup", text="Reset my password")["match"]["n"] == 5
    assert [row and row["id"] for row in post("lookup", texts=["早安", "reset my password!"])["matches"]] == [None, "1"]
    assert [row["id"] for row in post("search", text="please reset", k=2)["rows"]] == ["2", "1"]
    assert post("lookup")["error"].endswith("give either text or texts")
    assert post("remove", ids=[1])["summary"] == {"removed": 1, "placed_again": 1, "kept_again": 1}
    assert http.get("/v1/collections/asked/export").json()["keep"]
    assert post("expire", older_than="0s")["summary"]["removed"] == 1
    assert {"name": "asked", "size": 0}.items() <= http.get("/v1/collections").json()[0].items()
    assert http.delete("/v1/collections/asked").status_code == 204
    assert http.post("/v1/collections/asked/lookup", json={"text": "a"}).status_code == 404


def test_leaks_takes_several_uploaded_files_as_its_corpus(http):
    files = [("file", ("test.txt", b"a b c")), ("reference", ("a.txt", b"d")), ("reference", ("b.txt", b"A, b, c."))]
    job = http.post("/v1/uploads", files=files, data={"kind": "leaks"}).json()
    http.get(f"/v1/jobs/{job['id']}?wait=30")
    assert http.get(f"/v1/jobs/{job['id']}/results").json()["rows"][0]["source_file"] == "b.txt"
    assert http.get(f"/v1/jobs/{job['id']}/export?only=kept&format=txt").text == "d\n"


def test_decisions_are_taken_listed_and_undone(http):
    rows = ["reset my password", "please reset my password", "take 5 mg daily", "take 50 mg daily"]
    job = http.post("/v1/dedup", json={"rows": rows, "options": {"fast": True}}).headers["Location"]
    http.get(job, params={"wait": 30})
    [pair] = http.get(f"{job}/spared").json()
    merged = {"action": "is_a_duplicate", "row": pair["row"], "of": pair["other_row"]}
    decision = http.post(f"{job}/decisions", json=merged).json()
    assert http.post(f"{job}/not-a-duplicate", json={"row": 2}).status_code == 204
    assert [row["keep"] for row in http.get(f"{job}/rows").json()] == [True, True, True, False]
    assert http.get(f"{job}/clusters/3").json()["duplicates"][0]["decision"] == decision
    assert [http.delete(f"{job}/decisions/{decision['number']}").status_code for _ in range(2)] == [204, 404]
    assert [each["row"] for each in http.get(f"{job}/decisions").json()] == [2]


def test_a_preview_and_a_listing_are_the_clients(http, served, tmp_path):
    (file := tmp_path / "pairs.csv").write_text("late,early\nlate,late\n")
    form, files = {"kind": "score", "header_row": 0}, {"file": (file.name, file.read_bytes())}
    preview = http.post("/v1/previews", data=form, files=files).json()
    assert (preview["columns"], len(preview["rows"])) == (["column 1", "column 2"], 2)
    assert "options.text_columns" in preview["problem"]
    own = served.client.preview(DataFile(file, header_row=0), "score", text_columns=preview["columns"])
    assert (own.rows, own.text_columns, own.problem) == (preview["rows"], preview["columns"], None)

    form["options"] = json.dumps({"text_columns": preview["columns"]})
    job = served.client.job(http.post("/v1/uploads", data=form, files=files).json()["id"]).wait()
    listed = http.get(f"/v1/jobs/{job.id}/listing", params={"order": "alike"}).json()
    assert (
        [row["texts"] for row in listed]
        == [row.texts for row in job.listing("alike")]
        == [["late"] * 2, ["late", "early"]]
    )
