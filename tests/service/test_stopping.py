"""Work that is no longer wanted stops, even inside compiled code. Nothing is left behind."""

import json
import signal

import psutil
import pytest

from tests.rig import samples
from tests.rig.servers import until
from tests.rig.site import Site
from wordmover import JobError


def holder(site):
    [(name,)] = until(lambda: site.query("SELECT worker FROM shards WHERE NOT done AND lease_until > 1 LIMIT 1"))
    process = psutil.Process(int(name.rpartition("/")[2]))
    started = process.cpu_times().user
    until(lambda: process.cpu_times().user > started + 0.4)
    return process


def is_gone(process):
    return not process.is_running() or process.status() == "zombie"


@pytest.fixture(params=["embedded", "queued"])
def small(request, tmp_path, monkeypatch):
    """An installation with one process."""
    monkeypatch.setenv("WORDMOVER_CONCURRENCY", "1")
    monkeypatch.setenv("WORDMOVER_SHARD_SECONDS", "3" if "overrun" in request.node.name else "3600")
    with Site(tmp_path, broker_url=request.getfixturevalue("redis").url if request.param == "queued" else "") as site:
        if request.param == "queued":
            site.worker()
        yield site


@pytest.mark.parametrize("ending", ["cancel", "delete"])
def test_an_ended_job_frees_its_process(small, ending):
    job = small.client.score(samples.endless_pairs())
    process = holder(small)
    getattr(job, ending)()
    assert next(small.client.score([("a", "a")]).results())["wmd"] == 0
    assert is_gone(process)


def test_an_overrun_fails_the_job_and_frees_its_process(small):
    job = small.client.score(samples.endless_pairs())
    process = holder(small)
    with pytest.raises(JobError, match="ran for more than 3 s; raise WORDMOVER_SHARD_SECONDS"):
        job.wait()
    assert next(small.client.score([("a", "a")]).results())["wmd"] == 0
    assert is_gone(process)


def test_sigterm_to_the_command_stops_its_processes_and_leaves_the_job(tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(samples.endless_pairs()))
    with Site(tmp_path) as site:
        command = site.start("score", "in.json")
        holder(site)
        family = psutil.Process(command.popen.pid).children(recursive=True)
        command.popen.send_signal(signal.SIGTERM)
        assert command.popen.wait() == 130
        until(lambda: all(map(is_gone, family)), 2)  # Python's own helper leaves just after its parent.
        assert [(job.status, job.shards_running) for job in site.client.jobs()] == [("running", 0)]


def test_a_killed_export_leaves_no_file_and_no_folder(tmp_path):
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    for folder in (scratch, out):
        folder.mkdir()
    with Site(tmp_path, TMPDIR=str(scratch)) as site:
        job = site.client.score(samples.pairs(40_000)).wait()
        export = site.start("results", job.id, "-o", out / "rows.xlsx")
        until(lambda: any(scratch.iterdir()) and any(out.iterdir()))
        export.kill()
        until(lambda: not any(scratch.iterdir()) and not any(out.iterdir()), 10)
