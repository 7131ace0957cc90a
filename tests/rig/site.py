"""One installation of wordmover: its settings, and the commands and workers that run under them."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.rig.servers import free_port, until
from wordmover import Client
from wordmover_engine.encoders.default import REVISION
from wordmover_engine.models.default import build_default
from wordmover_engine.models.store import DEFAULT_MODEL, ModelStore
from wordmover_engine.reader.location import fetch_reader
from wordmover_tasks.settings import Settings

WORDMOVER = [str(Path(sys.executable).with_name("wordmover"))]
HOOKS = {"PYTHONPATH": str(Path(__file__).with_name("hooks"))}


def linked_cache(folder):
    """A cache of its own that shares the machine's default model and reader, which are prepared if need be."""
    shared, own = Settings.from_environment().models, ModelStore(folder)
    fingerprint = build_default(shared)
    (folder / "tables").mkdir(parents=True)
    own.folder(fingerprint).symlink_to(shared.folder(fingerprint))
    own.assign(DEFAULT_MODEL, fingerprint)
    for network in (*shared.root.glob(f"encoder-{REVISION[:8]}"), fetch_reader(shared)):
        (folder / network.name).symlink_to(network)
    return folder


class Process:
    """A process group that this rig started."""

    def __init__(self, command, log, environment, **options):
        self.log = log
        with log.open("ab") as output:
            streams = {"stdout": output, "stderr": output, "stdin": subprocess.DEVNULL} | options
            self.popen = subprocess.Popen(command, env=environment, start_new_session=True, **streams)

    def children(self):
        """The processes that run shards."""
        family = psutil.Process(self.popen.pid).children()
        return [
            child
            for child in family
            if child.status() != "zombie" and "wordmover_workers.sweeper" not in child.cmdline()
        ]

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.popen.wait()


class Site:
    def __init__(self, folder, database_url=None, broker_url="", **variables):
        self.folder, self.processes = Path(folder), []
        self.cache = linked_cache(self.folder / "cache")
        self.database_url = database_url or f"sqlite:///{self.folder / 'wordmover.db'}"
        self.client = Client(self.database_url, broker_url, home=self.folder, cache=self.cache)
        self.environment = os.environ | self.client.settings.as_environment() | variables

    def run(self, *arguments, status=0, stdin=None, **variables):
        command = [*WORDMOVER, *map(str, arguments)]
        done = subprocess.run(
            command,
            env=self.environment | variables,
            cwd=self.folder,
            input=stdin or b"",
            capture_output=True,
            timeout=240,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def start(self, *arguments, program=WORDMOVER, **variables):
        log = self.folder / f"process-{len(self.processes)}.log"
        self.processes.append(
            Process([*program, *map(str, arguments)], log, self.environment | variables, cwd=self.folder)
        )
        return self.processes[-1]

    def worker(self, concurrency=1, wait=True, **variables):
        worker = self.start("worker", "--concurrency", concurrency, **variables)
        if wait:
            self.await_ready(worker)
        return worker

    def await_ready(self, worker):
        until(lambda: " ready." in worker.log.read_text() or worker.popen.poll() is not None, 300)
        assert worker.popen.poll() is None, worker.log.read_text()

    def serve(self, **variables):
        address = f"http://127.0.0.1:{free_port()}"
        self.start("serve", "--port", address.rpartition(":")[2], **variables)
        until(lambda: httpx.get(f"{address}/health", trust_env=False), 120, ignoring=[httpx.TransportError])
        return httpx.Client(base_url=address, trust_env=False, timeout=120)

    def query(self, statement):
        with self.client.database.read() as connection:
            return [tuple(row) for row in connection.exec_driver_sql(statement)]

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for process in self.processes:
            process.kill()
        if "dispatch" in vars(self.client):
            self.client.dispatch.interrupt()
        self.client.close()
