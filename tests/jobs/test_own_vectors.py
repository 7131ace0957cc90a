import json
import secrets
import shutil

import numpy as np
import pandas
import pyarrow
import pytest

from tests.rig import samples
from tests.rig.encoders import PROMPTS, SMALL, changed_copy
from tests.rig.servers import until
from tests.rig.site import Site
from wordmover import InputError, ModelError
from wordmover_engine.encoders.own import load_encoder
from wordmover_engine.metrics.contextual import sentence_vectors

TEXTS = ["How do I reset my password?", "I forgot my password", "Do you ship to Canada?"]


def test_a_named_encoder_serves_every_kind_of_job_and_is_pinned(site, tmp_path):
    client = site.client
    folder = changed_copy(SMALL, {"config_sentence_transformers.json": PROMPTS}, tmp_path / "mine")
    job = client.score([TEXTS[:2]], encoder=folder)
    pinned = job.status().options["encoder"]
    assert pinned.startswith(f"{folder}@")
    encoder = load_encoder(client.settings.models, pinned)
    plain, queries, documents = (sentence_vectors(TEXTS, encoder, role) for role in ("text", "query", "document"))
    assert next(job.results()).bert_cosine == pytest.approx(plain[0] @ plain[1], abs=1e-5)
    compared = client.compare(*TEXTS[:2], encoder=folder, metrics=["bert_cosine", "bert_wmd", "combined"], fast=True)
    assert compared.scores["bert_cosine"] == pytest.approx(plain[0] @ plain[1], abs=1e-5)
    expected = pytest.approx(sorted(1 - documents[1:] @ queries[0]), abs=1e-5)
    assert [row.distance for row in client.search(TEXTS[:1], TEXTS[1:], encoder=folder).results()] == expected
    client.dedup(TEXTS[1:], collection=(name := f"c{secrets.token_hex(4)}"), encoder=folder).wait()
    assert [row.distance for row in client.collection(name).search(TEXTS[0])] == expected
    (folder / "config_sentence_transformers.json").write_text("{}")
    assert not next(client.dedup(TEXTS[1:2], collection=name).results()).keep
    with pytest.raises(InputError, match="was created with encoder="):
        client.dedup(TEXTS, collection=name, encoder=folder)


def test_a_worker_fetches_a_repository_and_leaves_a_folder_to_one_that_has_it(tmp_path, redis):
    with Site(tmp_path, broker_url=redis.url) as site:
        folder = changed_copy(SMALL, {}, tmp_path / "mine")
        job = site.client.score([TEXTS[:2]], encoder=folder)
        shutil.move(folder, tmp_path / "elsewhere")
        site.worker()
        until(lambda: "the encoder mine" in (job.status().waiting_for or ""))
        [from_the_hub] = site.client.score([TEXTS[:2]], encoder=SMALL).results()
        site.run("models", "prepare", "--encoder", tmp_path / "elsewhere")
        assert next(job.wait(60).results()).bert_cosine == from_the_hub.bert_cosine


def test_only_prepared_encoders_can_be_named_from_outside(tmp_path, redis):
    from celery import Celery

    with Site(tmp_path, broker_url=redis.url) as site, Celery(broker=redis.url) as producer:
        folder, api = changed_copy(SMALL, {}, tmp_path / "mine"), site.serve()
        site.worker()

        def outcomes(encoder):
            options, pair, task = {"encoder": encoder}, {"text_a": "a", "text_b": "b"}, secrets.token_hex(8)
            message = {"kind": "score", "rows": [pair], "options": options}
            producer.send_task("wordmover.submit", queue="wordmover.intake", task_id=task, kwargs=message)
            upload = {"files": {"file": ("a.txt", b"a")}, "data": {"options": json.dumps(options)}}
            answers = [
                api.post("/v1/score", json={"rows": [pair], "options": options}),
                api.post("/v1/compare", json=pair | {"options": options}),
                api.post("/v1/uploads", **upload),
            ]
            status = until(lambda: (found := api.get(f"/v1/jobs/{task}").json()).get("finished_at") and found)
            return [answer.status_code for answer in answers] + [status["status"]]

        assert outcomes("mine") == outcomes(SMALL) == outcomes(str(folder)) == [422, 422, 422, "failed"]
        assert not list(site.cache.glob(f"encoder-{'?' * 40}"))
        site.run("models", "prepare", "--encoder", folder)
        assert outcomes("mine") == [202, 200, 202, "succeeded"]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"encoder": SMALL, "metric": "wmd"}, InputError, "encoder applies to the metrics bert_"),
        ({"encoder": "./no such folder"}, ModelError, "is no folder"),
        ({"vector_column": "v", "encoder": SMALL}, InputError, "either"),
        ({"vector_column": "v", "guards": False}, InputError, "choose a threshold"),
        ({"vector_column": "w"}, InputError, "no column 'w'"),
    ],
)
def test_options_that_would_be_ignored_are_refused(client, options, error, cause):
    with pytest.raises(error, match=cause):
        client.dedup([{"text": "a", "v": [1]}], **options)


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize(
    ("vector", "cause"),
    [([1.0], "has 1 numbers; the others have 2"), (None, "has no vector"), ([1.0, float("nan")], "finite numbers")],
)
def test_a_bad_vector_is_named_by_its_row(client, vector, cause, as_table):
    rows = [{"text": "a", "v": [1.0, 2.0]}, {"text": "", "v": None}, {"text": "b", "v": vector}]
    with pytest.raises(InputError, match=f"row 3: 'v' .*{cause}"):
        client.dedup(pyarrow.Table.from_pylist(rows) if as_table else rows, vector_column="v")


def test_own_vectors_serve_score_search_and_matrix(site):
    vectors = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)
    units, client = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), site.client
    frame = pandas.DataFrame({"text": [f"text {n}" for n in range(12)], "v": list(vectors)})
    pairs = [{"text_a": f"a{n}", "text_b": f"b{n}", "x": vectors[n], "y": vectors[n + 6]} for n in range(6)]
    scored = list(client.score(pairs, vector_column=["x", "y"], metrics=["bert_cosine", "bert_seuclidean"]).results())
    assert [row.bert_cosine for row in scored] == pytest.approx((units[:6] * units[6:]).sum(axis=1), abs=1e-6)
    scaled = (vectors[:6] - vectors[6:]) / vectors.std(axis=0, ddof=1)
    assert [row.bert_seuclidean for row in scored] == pytest.approx(np.linalg.norm(scaled, axis=1), abs=1e-5)
    found = client.search(frame[:1], frame, vector_column="v", k=12).results()
    assert [int(row.id) - 1 for row in found] == np.argsort(-units @ units[0]).tolist()
    first = next(client.matrix(frame, vector_column="v").results())
    assert list(first.values())[1:] == pytest.approx(units @ units[0], abs=1e-6)


def test_dedup_finds_near_vectors_across_cells_in_any_shards(site, tmp_path):
    draw, count = np.random.default_rng(0), 11_000
    vectors = draw.normal(size=(count, 48)).astype(np.float32)
    vectors[-500:] = vectors[:500] + draw.normal(scale=0.25, size=(500, 48))
    frame = pandas.DataFrame({"id": range(count), "text": [f"w{n}x" for n in range(count)], "v": list(vectors)})
    frame.to_parquet(file := tmp_path / "rows.parquet")
    options = {"vector_column": "v", "guards": False, "threshold": 0.85}
    job = site.client.dedup(file, **options)
    dropped = {int(row.id): int(row.duplicate_of) for row in job.results(min=0) if not row.keep}
    assert dropped.items() <= {(count - 500 + n, n) for n in range(500)}
    assert len(dropped) >= 495
    with samples.small_shards(0.03):
        again = site.client.dedup(frame, **options)
    assert again.cleaned().id.tolist() == [row for row in range(count) if row not in dropped]
    assert np.array_equal(np.stack(site.client.job(again.id).to_pandas(only="dropped").v), vectors[list(dropped)])
