"""The compose file and the wheel. No image is built, since that needs a Docker engine."""

import json
import subprocess
import sys

import yaml

from tests.rig.servers import ROOT, free_port, until
from tests.rig.site import Site


def test_the_compose_file_is_valid_and_its_commands_run(tmp_path, need, postgres, redis):
    config = subprocess.check_output([need("docker-compose"), "--file", ROOT / "docker-compose.yml", "config"])
    services = yaml.safe_load(config)["services"]
    assert all("127.0.0.1" in str(port) for service in services.values() for port in service.get("ports", []))
    assert {"--appendonly", "noeviction"} < set(services["redis"]["command"])

    with Site(tmp_path, postgres.new_database(), redis.url, WORDMOVER_TOKEN="a-long-enough-secret") as site:
        site.run(*services["setup"]["command"][1:])
        health_check = services["worker"]["healthcheck"]["test"][2:]
        site.worker(WORDMOVER_WORKER_NAME="elsewhere-1234")
        until(lambda: site.client.status().ok)
        assert "no worker is alive on this machine" in site.run(*health_check, status=1).stderr
        for worker in [site.start(*services["worker"]["command"][1:]) for _ in range(2)]:
            site.await_ready(worker)
        until(lambda: len(site.client.status().workers) == 3)
        site.run(*health_check)
        api = site.start(*services["api"]["command"][1:], "--host", "127.0.0.1", "--port", free_port())
        until(lambda: "running on" in api.log.read_text())
        site.run("dedup", ROOT / "examples" / "news.csv")
        assert site.client.jobs()[0].summary["kept"] == 3


def test_the_wheel_holds_everything_that_dedup_and_the_page_need(tmp_path):
    target = tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, ROOT], check=True
    )
    with Site(tmp_path, PYTHONPATH=str(target)) as site:
        where = [sys.executable, "-c", "import wordmover_engine as engine; print(engine.__file__)"]
        assert subprocess.check_output(where, env=site.environment, text=True).startswith(str(target))
        rows = site.run("dedup", "-", stdin="早安\n早安\n".encode()).stdout.splitlines()
        assert [json.loads(row)["keep"] for row in rows] == [True, False]
        http = site.serve()
        assert [http.get(path).status_code for path in ("/", "/static/review.js")] == [200, 200]
