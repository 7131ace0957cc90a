"""Throwaway Redis, PostgreSQL and PgBouncer servers."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

ROOT = Path(__file__).parents[2]


def find_program(name):
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        ROOT / ".servers" / "bin",
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1],
    ]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def free_port():
    """Below the range that the system hands to clients, so it stays free while its server restarts."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


def until(condition, seconds=60, ignoring=()):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.01)
    raise TimeoutError(f"still waiting after {seconds} s")


class _Server:
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="wordmover-")), free_port()

    def kill(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.kill()
        shutil.rmtree(self.folder)


class Redis(_Server):
    password = "hunter2-redis"

    def __init__(self):
        super().__init__()
        self._options, self._trust = ["--port", str(self.port)], {}

    @property
    def url(self):
        return f"redis{'s' * bool(self._trust)}://:{self.password}@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--dir", self.folder, "--requirepass", self.password, *self._options]
        durable = ["--appendonly", "yes", "--maxmemory-policy", "noeviction", "--save", ""]
        self.process = subprocess.Popen([find_program("redis-server"), *options, *durable], stdout=subprocess.DEVNULL)
        self.connection = redis.Redis.from_url(self.url, socket_timeout=5, **self._trust)
        until(self.connection.ping, ignoring=[redis.RedisError])


class TlsRedis(Redis):
    """Its certificate is self-signed, and names 127.0.0.1 alone."""

    def __init__(self):
        super().__init__()
        self.certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        request = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            "/CN=test",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]
        subprocess.run([*request, "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
        self._options = ["--port", "0", "--tls-port", str(self.port), *files]
        self._trust = {"ssl_ca_certs": str(self.certificate)}


class Postgres(_Server):
    password = "hunter2-postgres"
    # An immediate shutdown, which leaves the data as a crash would.
    stop_signal = signal.SIGQUIT

    def __init__(self):
        super().__init__()
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(self.password)
        options = [
            "-U",
            "wordmover",
            "--pwfile",
            self.folder / "password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
        ]
        command = [find_program("initdb"), "-D", self.folder / "data", "--no-sync", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)

    def url(self, database="postgres"):
        return f"postgresql://wordmover:{self.password}@127.0.0.1:{self.port}/{database}"

    def start(self):
        program = Path(find_program("initdb")).resolve().with_name("postgres")
        options = ["-D", self.folder / "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]
        self.process = subprocess.Popen([program, *options], stderr=subprocess.DEVNULL, **self._as)
        until(lambda: self.execute("SELECT 1") or True, ignoring=[psycopg.OperationalError])

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class PgBouncer(_Server):
    """In transaction mode, with one session for all its clients."""

    def __init__(self, postgres):
        super().__init__()
        self._postgres, name = postgres, postgres.new_database().rpartition("/")[2]
        self.url = postgres.url(name).replace(f":{postgres.port}/", f":{self.port}/")
        self.folder.chmod(0o755)
        (self.folder / "users").write_text(f'"wordmover" "{postgres.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {self.folder / 'users'}\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )

    def start(self):
        command = [find_program("pgbouncer"), self.folder / "pgbouncer.ini"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._postgres._as)
        until(lambda: psycopg.connect(self.url).close() or True, ignoring=[psycopg.OperationalError])
