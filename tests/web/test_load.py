import json
import socket
from contextlib import ExitStack

from tests.rig.servers import until
from tests.rig.site import Site


def connect(stack, http, request):
    connection = stack.enter_context(socket.create_connection((http.base_url.host, http.base_url.port), 60))
    connection.sendall(request.encode())
    return connection


def has_answer(connection):
    connection.setblocking(False)
    try:
        return bool(connection.recv(1, socket.MSG_PEEK))
    except BlockingIOError:
        return False
    finally:
        connection.settimeout(60)


def test_waiting_requests_hold_up_no_other(tmp_path, redis):
    with Site(tmp_path, broker_url=redis.url, WEB_CONCURRENCY="4") as site, ExitStack() as stack:
        http, job = site.serve(), site.client.score([("a", "a")])
        request = f"GET /v1/jobs/{job.id}?wait=30 HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
        waiting = [connect(stack, http, request) for _ in range(300)]
        assert http.get("/health").json()["database"] == "ok"
        assert http.get("/v1/jobs/none?wait=30").status_code == 404
        assert not any(map(has_answer, waiting))
        http.post(f"/v1/jobs/{job.id}/cancel")
        answers = [json.loads(each.makefile("rb").read().partition(b"\r\n\r\n")[2]) for each in waiting]
        assert {answer["status"] for answer in answers} == {"cancelled"}


def test_large_comparisons_take_turns_and_small_ones_pass(http):
    body = json.dumps({"text_a": "word " * 9000, "text_b": "word"})
    head = (
        f"POST /v1/compare HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    )
    with ExitStack() as stack:
        first = connect(stack, http, f"{head}\r\nExpect: 100-continue\r\n\r\n")
        assert b"100 Continue" in first.recv(100)
        second = connect(stack, http, f"{head}\r\n\r\n{body}")
        for _ in range(20):
            assert http.post("/v1/compare", json={"text_a": "a", "text_b": "a"}).status_code == 200
        assert not has_answer(second)
        first.sendall(body.encode())
        assert [each.recv(12) for each in (first, second)] == [b"HTTP/1.1 200"] * 2


def test_a_job_with_an_unknown_model_keeps_no_other_from_resuming(tmp_path, redis):
    with Site(tmp_path, broker_url=redis.url) as site:
        jobs = [site.client.score([("a", "a")], model=model) for model in ("absent", "default", "absent")]
        site.serve(WORDMOVER_BROKER_URL="")
        until(lambda: jobs[1].status().status == "succeeded")
